"""A library in which one question takes three hops, and a script for a model that answers it."""

import re

from tests.support.providers import Says

QUESTION = "Where was the mother of the designer of the Larkspur Bridge born?"
DOCUMENTS = [
    {"id": name.lower().replace(" ", "-"), "title": name, "text": text}
    for name, text in {
        "Larkspur Bridge": "The Larkspur Bridge opened in 1931. It was designed by Ilse Varga.",
        "Ilse Varga": "Ilse Varga was a civil engineer. Her mother was the painter Runa Holt.",
        "Runa Holt": "Runa Holt was a painter of harbours. She was born in Tromsø in 1860.",
        "Quince Bakery": "The Quince Bakery sells rye bread. It was founded by Omar Reyes.",
    }.items()
]
STEPS = ["Who designed the Larkspur Bridge?", "Who was the mother of #1?", "Where was #2 born?"]
_ANSWERS = {
    "designed": "Ilse Varga",
    "mother of Ilse Varga": "Runa Holt",
    "Runa Holt born": "Tromsø",
    "founded": "Omar Reyes",
}
_SENTENCES = [
    "It was designed by Ilse Varga",
    "Her mother was the painter Runa Holt",
    "She was born in Tromsø in 1860",
    "It was founded by Omar Reyes",
]


def plan(*steps, intent="multi_part", **more):
    numbered = [{"id": number, "text": text} for number, text in enumerate(steps, 1)]
    form = {"reasoning": "Each link names the next.", "intent": intent, "confidence": 0.9}
    return form | {"steps": numbered} | more


def number_of(words, call):
    """That of the first passage in the prompt that holds these words."""
    found = re.search(rf"^\[(\d+)\] .*{re.escape(words)}", call.request, re.M)
    return found and int(found[1])


def findings(call):
    form = {}
    for key, question in re.findall(r"^(q\d+): (.*)", call.request, re.M):
        answer = next((a for cue, a in _ANSWERS.items() if cue in question), "(unknown)")
        sentence = next((s for s in _SENTENCES if answer in s), answer)
        number = number_of(sentence, call)
        form[key] = {
            "reasoning": f"The passage names {answer}." if number else "No passage says.",
            "passages": [number] if number else [],
            "answer": answer if number else None,
            "missing": None if number else "the fact itself",
        }
    return form


def answer(call):
    """It cites its sources out of the order in which it was given them."""
    lead, said = ("Omar Reyes", _SENTENCES[3:])
    if "Larkspur" in call.request.rpartition("Question:")[2]:
        lead, said = "Tromsø", _SENTENCES[2::-1]
    cited = [f"{s} [{number_of(s, call)}]." for s in said if number_of(s, call)]
    return f"**{lead}**\n\n{' '.join(cited)}"


def invents(call):
    """Until it is told what was wrong."""
    poor = "**Ada Quill**\n\nIt was founded by Ada Quill in 1999 [1]."
    return Says(answer(call) if "Ada Quill" in call.request else poor)


def capable(call):
    match call.task:
        case "plan":
            return Says(plan(*STEPS))
        case "judge":
            return Says(findings(call))
        case "replan":
            remedy = {"reasoning": "The words may differ.", "strategy": "rewrite", "query": "loaf"}
            return Says(dict.fromkeys(call.schema["required"], remedy))
        case "write":
            return Says(answer(call))
    return Says()


def but(**changes):
    """The capable model, but for these tasks. A change is what it Says, or a script."""

    def script(call):
        change = changes.get(call.task, capable)
        return change(call) if callable(change) else change

    return script

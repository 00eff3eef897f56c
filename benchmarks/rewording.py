"""Rules that reword a sentence and keep it true, and rules that make it false.

Each returns None where it does not apply. None of them shares code with the verifier.
"""

import calendar
import re
from functools import partial
from random import Random

MONTHS = list(calendar.month_name)[1:]
MONTH = "|".join(MONTHS)
NUMBER_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
NAME = re.compile(rf"(?<=[a-z,] )(?!(?:{MONTH}|The)\b)[A-Z][a-z]{{2,}}(?: [A-Z][a-z]+)*\b(?![-'’])")
YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
NUMBER = re.compile(
    rf"(?<![\w.,])(?!{YEAR.pattern})\d+(?:[,.]\d+)*\b|\b(?:{'|'.join(NUMBER_WORDS)})\b"
)
AUXILIARY = "is|are|was|were|has|have|had|can|could|will|would"
SYNONYMS = dict(
    pair.split("=")
    for pair in """film=movie;located=situated;known=recognised;began=started;released=issued;\
founded=established;wrote=authored;written=authored;died=passed away;large=big;said=stated;\
about=roughly;approximately=about;received=got;included=took in;including=such as;used=employed;\
built=constructed;city=municipality;town=settlement;song=track;album=record;became=turned into;\
many=numerous;several=a number of;also=in addition;famous=renowned;made=created;show=programme;\
company=firm;team=side;won=took;former=one-time;served=worked;played=performed;people=persons;\
starring=featuring;stars=features;main=principal;small=little;part=portion;area=zone;but=yet;\
because=since;called=termed;new=fresh;game=match;help=assist;often=frequently;\
based=founded;produced=made;directed=helmed;member=part;later=subsequently""".split(";")  # noqa: SIM905
)


def shortened(sentence: str) -> str | None:
    """Without its brackets, its relative clauses and its last clause."""
    short = re.sub(r" \([^()]*\)|, (?:which|who|where) [^,]*,", "", sentence)
    short = re.sub(r"(?:;|, (?:and|but|which|who|while|where|with|\w+ing)) .*", ".", short)
    return short if 5 <= len(short.split()) <= len(sentence.split()) - 3 else None


def brief(sentence: str) -> str | None:
    """One of its facts in a few words, which leaves a checker little context to go by."""
    who_or_when = rf"[A-Z][a-z]+(?: [A-Z][a-z]+)*(?= [a-z]|[,.]$)|(?:(?:{MONTH}) )?{YEAR.pattern}"
    fact = re.search(rf"\b[a-z]{{3,}}ed (?:by|in|at) (?:{who_or_when})", sentence)
    return f"It was {fact[0]}." if fact and not re.search(r"\b(?:not|never)\b", sentence) else None


def reworded(sentence: str, title: str) -> str | None:
    """With synonyms, and at least one change to its order, its subject, a date or a number."""
    subject = re.sub(r" \(.*", "", title).replace("\\", "")
    changes = [
        (r"^((?:In|On|At|After|During|From|Since) [^,]+), (.+)\.$", _opening_last),
        (
            r"^(.{20,}) ((?:in|on) (?:\w+ ){0,2}\d{4})\.$",
            lambda m: f"{m[2][0].upper()}{m[2][1:]}, {m[1]}.",
        ),
        (r"^(.+?) was (\w+ed) by ([A-Z]\w+(?: [A-Z]\w+)*)\.$", r"\3 \2 \1."),
        (r"^(?:He|She|It|The film)\b", subject if 0 < len(subject.split()) < 5 else r"\g<0>"),
        (rf"\b(\d\d?) ({MONTH}) (\d{{4}})|\b({MONTH}) (\d\d?), (\d{{4}})", _other_date_order),
        (rf"\b({'|'.join(NUMBER_WORDS)})\b", lambda m: str(NUMBER_WORDS.index(m[1]) + 2)),
        (r"(?<=\d)%", " per cent"),
        (r"\b(is|was|did|does|were|has) not\b", r"\1n't"),
    ]
    changed = sentence
    for pattern, replacement in changes:
        changed = re.sub(pattern, replacement, changed)
    other_words = re.sub(r"\b[a-z]+\b", lambda word: SYNONYMS.get(word[0], word[0]), changed)
    return other_words if sentence != changed != other_words else None


def restated(question: str, answer: str) -> str | None:
    """A question and its answer as one statement: the wording is that of whoever asked."""
    asked = question.strip(" ?.")
    if match := re.fullmatch(r"(?:Who|What) (is|was|are|were) (the .+)", asked):
        said = f"{match[2]} {match[1]} {answer}"
    elif match := re.fullmatch(r"(?:Who|What) (\w+ed .+)", asked):
        said = f"{answer} {match[1]}"
    elif match := re.fullmatch(r"(?:When|Where|In wh\w+ year) (was|were|is) (.+) (\w+)", asked):
        said = f"{match[2]} {match[1]} {match[3]} in {answer.removeprefix('in ')}"
    elif match := re.fullmatch(r"(?:When|Where|In wh\w+ year) did (.+)", asked):
        said = f"{match[1]} in {answer.removeprefix('in ')}"
    elif match := re.fullmatch(r"How many (\w+) (?:did|does|do) (.+)", asked):
        said = f"{match[2]} {answer} {match[1]}"
    elif match := re.fullmatch(r"(?:What|Who)(?: \w+){0,3}? (?:did|does|do) (.+)", asked):
        said = f"{match[1]} {answer}"
    else:
        return None
    return f"{said[0].upper()}{said[1:]}."


def _opening_last(match: re.Match[str]) -> str:
    return f"{match[2][0].upper()}{match[2][1:]} {match[1][0].lower()}{match[1][1:]}."


def _other_date_order(date: re.Match[str]) -> str:
    return f"{date[2]} {date[1]}, {date[3]}" if date[1] else f"{date[5]} {date[4]} {date[6]}"


def _swapped(
    kinds: list[re.Pattern[str]], sentence: str, own: str, other: str, chance: Random, *, near: bool
) -> str | None:
    """One of its names or numbers for another, from the same paragraph or an unrelated one."""
    kind = chance.choice(kinds)
    held = set(re.findall(r"\w+", sentence.lower()))
    held |= {word for value, word in enumerate(NUMBER_WORDS, 2) if str(value) in held}
    held |= {str(value) for value, word in enumerate(NUMBER_WORDS, 2) if word in held}
    offered = [
        found
        for found in kind.findall(own if near else other)
        if held.isdisjoint(re.findall(r"\w+", found.lower())) and (near or found not in own)
    ]
    if not (offered and (places := list(kind.finditer(sentence)))):
        return None
    place = chance.choice(places)
    return sentence[: place.start()] + chance.choice(offered) + sentence[place.end() :]


def _negated(sentence: str, own: str, other: str, chance: Random) -> str | None:
    if re.search(r"\b(?:not|never|no)\b|n['’]t", sentence):
        return None
    negation = chance.choice([r"\1 not ", r"\1 not ", r"\1 never "])
    changed = re.sub(rf"\b({AUXILIARY}) ", negation, sentence, count=1)
    return changed if changed != sentence else None


def _affirmed(sentence: str, own: str, other: str, chance: Random) -> str | None:
    changed = re.sub(r" (?:not|never)\b(?! only| just)|(?<=[sde])n['’]t", "", sentence, count=1)
    return changed if changed != sentence else None


_DATES = [YEAR, re.compile(rf"\b(?:{MONTH})\b")]
ALTERATIONS = {
    "a name from elsewhere": partial(_swapped, [NAME], near=False),
    "a name from the same paragraph": partial(_swapped, [NAME], near=True),
    "a number from elsewhere": partial(_swapped, [NUMBER], near=False),
    "a number from the same paragraph": partial(_swapped, [NUMBER], near=True),
    "a year or month from elsewhere": partial(_swapped, _DATES, near=False),
    "a year or month from the same paragraph": partial(_swapped, _DATES, near=True),
    "a negation added": _negated,
    "a negation removed": _affirmed,
}

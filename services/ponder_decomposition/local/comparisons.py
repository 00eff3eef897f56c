"""Plans a comparison: the same look-ups for each side, and what would decide between them."""

import re
from dataclasses import dataclass

from ponder.text import terms
from ponder.v1 import plan_pb2 as pb
from ponder_decomposition.grammar.english import (
    AUXILIARIES,
    PREPOSITIONS,
    any_of,
    is_past,
    is_person,
)
from ponder_decomposition.grammar.masking import NAME, Masked
from ponder_decomposition.local.chains import add_chain
from ponder_decomposition.local.steps import Steps

_AUXILIARY = any_of(AUXILIARIES)
_SIDE = rf"(?:\d\S* )?{NAME}(?: \d\S*)?"
_PAIR = re.compile(
    rf"(?:the )?(?P<first>(?:{NAME}, )*{_SIDE})(?: [a-z]+)??,? (?P<joint>and|or) "
    rf"(?:the )?(?:[a-z]+ of )?(?:the )?(?:[a-z]+ )??(?P<second>{_SIDE})"
)
_CHOICE = re.compile(
    rf"[,:] (?P<first>(?:{NAME}, )*[^,:]{{1,60}}?),? (?P<joint>or) (?P<second>[^,:]{{1,60}})$"
)
_CONTRAST = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:differences?|distinctions?|similarities|trade-?offs?) between (?P<sides>.+ and .+)",
        r"^(?:compare|contrast)(?: and contrast)? (?P<sides>.+ (?:and|with|to|against|vs\.?) .+)",
        r"^how (?:does|do|is|are) (?P<sides>.+ (?:differ(?:ent)? from|compared? (?:to|with)) .+)",
        r"^how (?:do|are) (?P<sides>.+ and .+?) (?:differ|different|compare)$",
        r"^(?:when )?should (?:I|we|you) (?:use|choose|pick) (?P<sides>.+ (?:or|instead of) .+)",
        r"^(?:when to use )?(?P<sides>(?:\S+ ){1,4}(?:vs\.?|versus)(?: \S+){1,4})$",
    )
]
_BETWEEN_SIDES = re.compile(
    r",? (?:and|or|vs\.?|versus|instead of|differ(?:ent)? from|compared? (?:to|with)) |, "
)
# "The first composer to..." orders nothing; "born first" and "has the older director" do.
_ORDERS = (
    r"\b(?:has|have|had|with) (?:the|an?) (?:{0}) "
    r"|\b(?:{0})(?=$| ?[,:{{]| (?:than|out|between|of|date)\b)"
)
_EARLIER = re.compile(_ORDERS.format("first|earlier|earliest|older|oldest|sooner"))
_LATER = re.compile(
    _ORDERS.format("last|later|latest|younger|youngest|newer|newest|recent|recently")
)
_DURATION = re.compile(
    r"\b(?:lived?|last(?:ed)?|ran|run) (?:to an? )?(longer|shorter|older|greater)\b"
)
_COUNT = re.compile(
    r"\b(more|most|fewer|fewest|less|least|(?:larger|higher|greater|bigger|smaller|lower)"
    r"(?: (?:number|amount) of)?) (?!of\b|than\b)(\w+(?: (?!than\b)[a-z]+s\b)?)"
)
_MEASURES = {
    "tall": ("taller", "tallest"),
    "high": ("higher", "highest", "lower", "lowest"),
    "long": ("longer", "longest", "shorter", "shortest"),
    "large": ("larger", "largest", "bigger", "biggest", "smaller", "smallest"),
    "fast": ("faster", "fastest", "slower", "slowest"),
    "heavy": ("heavier", "heaviest", "lighter", "lightest"),
    "expensive": ("dearer", "cheaper", "cheapest"),
}
_LESSER = re.compile(r"few|less|least|small|low|short|slow|light|cheap")
_SAME = re.compile(r"\b(same|different) ((?:(?:type|kind) of )?\w+)")
_COMMON = re.compile(r"\b(?:what|which) (?!one\b)((?:(?:type|kind) of )?\w+)")


@dataclass(frozen=True)
class Comparison:
    sides: list[str]
    criterion: pb.Criterion.ValueType
    # What to ask of each side, which stands at `{}`.
    question: str


def find_contrast(text: str) -> list[str]:
    """The sides of a request to explain how things differ."""
    for pattern in _CONTRAST:
        if match := pattern.search(text):
            sides = _BETWEEN_SIDES.split(match["sides"])
            if len(sides) < 2:
                sides = re.split(r" (?:with|to|against) ", match["sides"], maxsplit=1)
            # In "sync and async clients", the noun belongs to both.
            if len(sides) == 2 and re.fullmatch(r"[a-z-]+\|[a-z-]+ [a-z]+s", "|".join(sides)):
                sides[0] += "" if sides[0].endswith("s") else f" {sides[1].split()[1]}"
            if all(len(side.split()) <= 8 for side in sides):
                return sides
    return []


def find_comparison(text: str) -> Comparison | None:
    """A question that facts about a few named things would settle."""
    pairs = sorted(_PAIR.finditer(text), key=lambda pair: pair["joint"] != "or")
    # What follows the last comma is the whole choice, even where a side has "and" in its name.
    pair = _CHOICE.search(text) or (pairs[0] if pairs else None)
    if pair is None:
        return None
    before, after = text[: pair.start()], text[pair.end() :]
    rest = f"{before}{{}}{after}"
    polar = re.match(rf"{_AUXILIARY}\b", text) is not None
    choice = pair["joint"] == "or" or re.search(r"\b(?:between|out of|among) $|^of $", before)
    asks = re.search(r"\b(?:which|who|whose|what)\b", rest) and not polar
    if choice and (polar or asks):
        criterion, question = _choice(rest)
    elif polar and (same := _SAME.search(rest)):
        criterion = pb.CRITERION_SAME if same[1] == "same" else pb.CRITERION_DIFFERENT
        question = _attribute(same[2], rest)
    elif re.search(r"\b(?:in common|shared?|both|mutual)\b", rest) and asks:
        noun = _COMMON.search(rest)
        criterion = pb.CRITERION_COMMON
        question = _attribute(noun[1], rest) if noun and terms(noun[1]) else "what is {}"
    elif not asks and re.fullmatch(rf"(?:{_AUXILIARY} (?:\w+ ){{0,3}})|both ", before):
        criterion, question = pb.CRITERION_BOTH, _statement(rest)
    else:
        return None
    return Comparison([*pair["first"].split(", "), pair["second"]], criterion, question)


def add_comparison(comparison: Comparison, masked: Masked, steps: Steps) -> None:
    share = steps.room // len(comparison.sides)
    for side in map(masked.as_one_name, comparison.sides):
        question = comparison.question.replace("{}", side)
        if comparison.criterion in (pb.CRITERION_BOTH, pb.CRITERION_WHICH):
            steps.add(question, topic=side)
        else:
            add_chain(question, steps, topic=side, reserve=steps.room - share)


def _choice(rest: str) -> tuple[pb.Criterion.ValueType, str]:
    subject = _subject(rest)
    if duration := _DURATION.search(rest):
        criterion = pb.CRITERION_SHORTER if duration[1] == "shorter" else pb.CRITERION_LONGER
        return criterion, f"when did {subject} {'live' if 'live' in duration[0] else 'take place'}"
    if (earlier := _EARLIER.search(rest)) or _LATER.search(rest):
        return pb.CRITERION_EARLIER if earlier else pb.CRITERION_LATER, _when(rest, subject)
    for measure, forms in _MEASURES.items():
        if (form := re.search(rf"\b(?:is|was) (?:the )?({'|'.join(forms)})\b", rest)) is not None:
            return _direction(form[1]), f"how {measure} is {subject}"
    count = _COUNT.search(rest)
    if count and (count[2].endswith("s") or not count[1].startswith(("m", "le"))):
        countable = count[2].endswith("s")
        asked = f"how many {count[2]} does {subject} have" if countable else ""
        return _direction(count[1]), asked or f"what is the {count[2]} of {subject}"
    return pb.CRITERION_WHICH, _statement(rest)


def _direction(comparative: str) -> pb.Criterion.ValueType:
    return pb.CRITERION_LESS if _LESSER.match(comparative) else pb.CRITERION_MORE


def _subject(rest: str) -> str:
    """In "which book has the older author", it is each side's author that is compared."""
    owned = r"\b(?:whose|(?:has|have|had)(?: the| an?| their)?(?: \w+er)??|\w+'s) (\w+?)s?\b"
    for match in re.finditer(rf"{owned}|\b(\w+?)s? of (?:both )?(?:the )?(?:\w+ )?\{{\}}", rest):
        role = match[1] or match[2]
        if is_person(role) and not _COUNT.search(match[0]) and role not in ("one", "member"):
            return f"the {role} of {{}}"
    return "{}"


def _when(rest: str, subject: str) -> str:
    if re.search(r"\b(?:died?|death|passed away)\b", rest):
        return f"when did {subject} die"
    if re.search(r"\bc[ao]me out\b", rest):
        return f"when was {subject} released"
    if re.search(r"\b(?:happen|occur|took place|take place)", rest):
        return f"when did {subject} take place"
    events = [word for word in rest.split() if is_past(word) and word != "came"]
    if events:
        return f"when was {subject} {events[-1]}"
    noun = re.search(r"\bwhich (?:\w+ )*?(\w+) (?:is|was)\b", rest)
    alive = subject != "{}" or re.search(r"\b(?:who|young\w+)\b", rest)
    return f"when was {subject} {'born' if alive or (noun and is_person(noun[1])) else 'created'}"


def _attribute(noun: str, rest: str) -> str:
    subject = _subject(rest)
    if noun in ("country", "nationality", "nation"):
        placed = "located" in rest
        return f"what country is {subject} in" if placed else f"what nationality is {subject}"
    if re.search(r"\b(?:located|situated|based) in\b", rest):
        return f"in which {noun} is {subject} located"
    event = re.search(r"\b(\w+) (in|on|by|at) (?:the same|different)", rest)
    if event and is_past(event[1]):
        return f"{event[2]} which {noun} was {subject} {event[1]}"
    return f"what {noun} is {subject}" if " of " in noun else f"what is the {noun} of {subject}"


def _statement(rest: str) -> str:
    """What is claimed of a side, as words to search for beside its name."""
    claim = re.sub(
        r"\b(?:both|either|each|also|in between|between|out of)\b|\{\}|,", " ", rest
    ).strip()
    asking = rf"^(?:(?:which|what|who|whose)(?: one| of \w+)?|{_AUXILIARY})\b"
    return "{} " + re.sub(rf"{asking}| {any_of(PREPOSITIONS)}$", "", claim)

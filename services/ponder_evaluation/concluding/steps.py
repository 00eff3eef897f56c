"""Chooses what to quote for a how-to: a section as it is written, with its code."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ponder.text import nearest_heading, terms
from ponder_evaluation.structure.units import Unit, section_of

_OPENING_CHARACTERS = 800


def steps_in(
    units: Sequence[Unit], asked: str, evidence: Mapping[str, float], most: int
) -> list[Unit]:
    """The best section, and the next too if both are short and it is headed as aptly."""
    sections: dict[tuple[str, ...], list[Unit]] = {}
    for unit in units:
        sections.setdefault(section_of(unit.passage), []).append(unit)
    ranked = sorted(sections.values(), key=lambda own: -_worth(own, asked, evidence))
    chosen: list[Unit] = []
    for section in ranked[:2]:
        section.sort(key=lambda unit: unit.passage.start + unit.start)
        steps = _without_tables(list(_in_tabs_for(asked, section)))
        if chosen and (len(chosen) > most // 2 or len(chosen) + len(steps) > most):
            break
        if any(map(_shows, chosen)) and _headed(section[0], asked) < max(
            1, _headed(chosen[0], asked)
        ):
            break
        chosen += _stretch(steps, next(iter(evidence)), most)
        while chosen[1:] and chosen[-1].introduces:
            chosen.pop()
    return chosen


def _worth(units: list[Unit], asked: str, evidence: Mapping[str, float]) -> float:
    """Of sections that are about as good, one that shows how beats one that only talks of it."""
    score = min(max(evidence[unit.passage.id] for unit in units), 0.999)
    passage = units[0].passage
    # A page that is about just this begins with the usual way, and goes on to special cases.
    on_page = set(terms(passage.title)) <= set(terms(asked))
    usual = bool(passage.title) and on_page and passage.start < _OPENING_CHARACTERS
    return math.log(score / (1 - score)) + any(map(_shows, units)) + 2 * usual


def _headed(unit: Unit, asked: str) -> int:
    """How many of the question's terms its heading has."""
    return len(set(terms(nearest_heading(unit.passage))) & set(terms(asked)))


def _shows(unit: Unit) -> bool:
    return unit.is_code or unit.text[0].isdigit()


def _stretch(units: list[Unit], best_id: str, most: int) -> list[Unit]:
    """A long section is entered where it comes to the point, and no list of steps is cut."""
    entry = next((at for at, unit in enumerate(units) if unit.passage.id == best_id), 0)
    first = max(0, min(entry, len(units) - most))
    last = first + most
    while first and (units[first].is_item or units[first].is_code or units[first - 1].introduces):
        first -= 1
    while last < len(units) and (units[last].is_item or units[last].is_code):
        last += 1
    return units[first:last]


def _without_tables(units: list[Unit]) -> list[Unit]:
    """Beside steps, a table is reference, unless the text leads into it."""
    if not any(map(_shows, units)):
        return units
    kept: list[Unit] = []
    led_into = False
    for unit in units:
        if led_into or not unit.is_row:
            kept.append(unit)
        led_into = led_into if unit.is_row else unit.introduces
    return kept


def _in_tabs_for(asked: str, units: list[Unit]) -> Iterator[Unit]:
    """Where the question names one of several tabs, such as a platform, the others are left out."""
    wanted = set(terms(asked))
    named = {unit.tab for unit in units if wanted & set(terms(unit.tab))}
    skipped_margin = None
    for unit in units:
        if skipped_margin is not None and unit.start and _margin(unit) <= skipped_margin:
            skipped_margin = None
        if unit.tab:
            skipped_margin = _margin(unit) if named and unit.tab not in named else None
        if skipped_margin is None:
            yield unit


def _margin(unit: Unit) -> int:
    """The indentation of the line that it starts on."""
    text = unit.passage.text
    line = text[text.rfind("\n", 0, unit.start) + 1 : unit.end]
    return len(line) - len(line.lstrip(" "))

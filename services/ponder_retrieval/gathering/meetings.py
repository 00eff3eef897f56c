"""Learns from the library which speakers and dates a question names."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from ponder.conventions.meetings import is_mail, is_of_meeting
from ponder.conventions.speakers import MOST_NAME_WORDS, is_called, speakers_of
from ponder.text import STOP_WORDS, contains, words
from ponder.v1.evidence_pb2 import NamedPeriod, Vocabulary
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.gathering.mishearing import SHORTEST_MISHEARD, sounds_like
from ponder_retrieval.library.occasions import newest, speakers_called
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.querying.periods import Period, periods_in
from ponder_retrieval.searching.candidates import Candidate
from ponder_retrieval.tables.dates import date_of

_DECIDING = 5  # The best passages, which say what kind of documents a question is about.
_FAINT = 0.01  # Lets meaning decide where no word is shared, and words where there is no vector.
_RECENT = 24
_SHORTEST_NICKNAME, _LONGEST_NICKNAME = 3, 5
_YEARS_BACK = 3
_MOST_PERIODS = 4
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


async def note_meetings(
    shelf: Shelf,
    conditions: Filter,
    texts: Sequence[str],
    matching: Sequence[Candidate],
    found: Vocabulary,
) -> None:
    """`matching` are the passages that match the question, the best first."""
    heard = list(dict.fromkeys(name for each in matching for name in speakers_of(each.passage)))
    best = matching[:_DECIDING]
    meetings = [each for each in best if is_of_meeting(each.passage)]
    found.of_meetings = 3 * _closeness(meetings) > _closeness(best)
    found.of_dated = 2 * sum(bool(each.passage.date) for each in best) > len(best)
    undated = {each.passage.document_id for each in meetings if not each.passage.date}
    found.of_several_undated = len(undated) > 1
    if recent := await newest(shelf, conditions, _RECENT):
        recent += await newest(shelf, conditions, _RECENT, only_meetings=True)
    for each in sorted(dict.fromkeys(recent), key=lambda each: each.date, reverse=True):
        known = found.recent.add(date=each.date, title=each.title, document_id=each.document_id)
        known.is_meeting, known.is_mail = each.is_meeting, is_mail(each.document_id)
    if meetings or any(each.is_meeting for each in recent):
        await _note_speakers(shelf, conditions, texts, heard, found)
    if recent:
        latest = date.fromisoformat(recent[0].date)
        for said, period in _periods(texts)[:_MOST_PERIODS]:
            found.periods.append(await _placed(shelf, conditions, said, period, latest))
        found.periods.extend(_weekdays(texts, [each.date for each in found.recent]))


def _closeness(some: Sequence[Candidate]) -> float:
    """Not by rank: in a small library, a passage that shares one word may come second."""
    return sum((each.hit.similarity + _FAINT) * (each.hit.keyword + _FAINT) for each in some)


async def _note_speakers(
    shelf: Shelf, conditions: Filter, texts: Sequence[str], heard: Sequence[str], found: Vocabulary
) -> None:
    """`heard` speak in the best passages, and are also known by a short or a misspelled name."""
    for typed in map(words, texts):
        # An owner is often typed without an apostrophe.
        bare = [word.removesuffix("s") for word in typed if len(word) > 3]
        speakers = [*await speakers_called(shelf, conditions, [*typed, *bare]), *heard]
        for start in range(len(typed)):
            for end in range(start + 1, min(start + MOST_NAME_WORDS, len(typed)) + 1):
                run = " ".join(typed[start:end])
                name = run if _called(speakers, run) else run.removesuffix("s")
                if name not in STOP_WORDS and (called := _called(speakers, name)):
                    for spelled in (run, name):
                        found.speakers[spelled.replace(" ", "")].values[:] = dict.fromkeys(called)


def _called(speakers: Sequence[str], name: str) -> list[str]:
    """Two words of a longer name will do: "Kirsty Williams" for "Kirsty Williams AM"."""
    run = name.split()
    return [
        s
        for s in speakers
        if is_called(s, name) or (run[1:] and contains(words(s), run)) or _resembles(s, name)
    ]


def _resembles(speaker: str, name: str) -> bool:
    """As "Kev" does "Kevin", and "Sebastien" "Sebastian"."""
    first = "".join(words(speaker)[:1])
    if len(name) < _SHORTEST_NICKNAME or not name.isalpha() or not first.isalpha():
        return False
    is_short_for = first.startswith(name) and len(name) <= _LONGEST_NICKNAME
    return is_short_for or (len(name) > SHORTEST_MISHEARD and sounds_like(first, name, is_odd=True))


def _periods(texts: Sequence[str]) -> list[tuple[str, Period]]:
    """One that can be read both ways round, as 3/4/2026 can, is no filter."""
    readings: dict[str, set[Period]] = {}
    for text in map(str.lower, texts):
        for (start, end), period in periods_in(text, date.today()):
            readings.setdefault(text[start:end], set()).add(period)
    return [(said, ways.pop()) for said, ways in readings.items() if len(ways) == 1]


def _weekdays(texts: Sequence[str], days: Sequence[str]) -> Iterator[NamedPeriod]:
    """ "Monday" is the last one that has a document, of `days`, which has the newest first."""
    typed = {word.removesuffix("s") for text in texts for word in words(text)}
    for number, name in enumerate(_WEEKDAYS):
        if name in typed:
            own = [day for day in days if date.fromisoformat(day).weekday() == number]
            passed = date.today() - timedelta((date.today().weekday() - number) % 7)
            day = own[0] if own else passed.isoformat()
            yield NamedPeriod(words=name, first=day, last=day, has_documents=bool(own))


async def _placed(
    shelf: Shelf, conditions: Filter, said: str, period: Period, latest: date
) -> NamedPeriod:
    days = date_of(period.start), date_of(period.end - 1)
    years = [days[0].year] if period.has_year else range(latest.year, latest.year - _YEARS_BACK, -1)
    tried = []
    for year in years:
        first, last = (day if period.has_year else _in_year(day, year) for day in days)
        named = NamedPeriod(words=said, first=first.isoformat(), last=last.isoformat())
        if await newest(shelf, conditions, 1, after=named.first, before=named.last):
            named.has_documents = True
            return named
        tried.append((abs(first - latest), named))
    return min(tried, key=lambda pair: pair[0])[1]


def _in_year(day: date, year: int) -> date:
    try:
        return day.replace(year=year)
    except ValueError:  # 29 February
        return day.replace(year=year, day=28)

"""What each server is asked to do, again and again."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from benchmarks.scale.documents import Fields, Sources, facets_of

ADMIN, READER = "admin", "reader"
KEYS = f"{ADMIN}:default:ada:admin,{READER}:default:bo:read:g0"
_COMMON = "film american born new first known also city state year school released united".split()  # noqa: SIM905
_UNUSED_NUMBERS = 10**9


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: Fields | None = None
    key: str = ADMIN


@dataclass(frozen=True)
class Limit:
    """A filter, and whose search it is."""

    fields: Fields
    key: str = ADMIN

    def passes(self, facets: Fields) -> bool:
        return (
            self.fields.get("after", "") <= facets["date"] <= self.fields.get("before", "9")
            and self.fields.get("metadata", {}).items() <= facets["metadata"].items()
            and (self.key == ADMIN or facets.get("readers", ["group:g0"]) == ["group:g0"])
        )


def _years(turn: int) -> Limit:
    first = date(2016, 1, 1) + timedelta(turn * 17 % 1800)
    return Limit({"after": str(first), "before": str(first + timedelta(1826))})


# Each gives the filter of a turn. No range of days is asked for twice.
LIMITS: dict[str, Callable[[int], Limit]] = {
    "no filter": lambda turn: Limit({}),
    "five years (50%)": _years,
    "a team (10%)": lambda turn: Limit({"metadata": {"team": f"t{turn % 10}"}}),
    "a project (0.1%)": lambda turn: Limit({"metadata": {"project": f"p{turn % 1000}"}}),
    "a reader (81%)": lambda turn: Limit({}, READER),
}


def search(query: str, mode: str, limit: Limit) -> Request:
    return Request("POST", "/api/search", {"query": query, "mode": mode, **limit.fields}, limit.key)


def tasks(sources: Sources, searches: int) -> dict[str, list[Request]]:
    """In an order that leaves each library with the documents that it had."""
    queries, anyone = iter(sources.queries), Limit({})
    many, some, few = (range(max(2, searches // share)) for share in (1, 10, 33))

    def sent(turn: int, text_of: int) -> Request:
        number = _UNUSED_NUMBERS + turn
        document = {**sources.fields(number, *sources.drawn(text_of)), **facets_of(1)}
        return Request("POST", "/api/documents", {"documents": [{**document, "id": f"new{turn}"}]})

    def listed(path: str, key: str = ADMIN) -> list[Request]:
        return [Request("GET", f"/api/{path}", key=key) for _ in some]

    common = (" ".join((_COMMON * 2)[turn % len(_COMMON) :][:4]) for turn in some)
    return {
        **{
            f"Search, {mode}": [search(next(queries), mode, anyone) for _ in many]
            for mode in ("hybrid", "standard", "keyword")
        },
        **{
            f"Hybrid, {name}": [search(next(queries), "hybrid", limit(n)) for n in many[::2]]
            for name, limit in list(LIMITS.items())[1:]
        },
        "Keyword, four common words": [search(words, "keyword", anyone) for words in common],
        "Search, agentic": [search(next(queries), "agentic", anyone) for _ in few],
        "Answer": [Request("POST", "/api/chat", {"query": next(queries)}) for _ in few],
        "Count documents": listed("collections"),
        "Count documents, as a reader": listed("collections", READER),
        "List documents": listed("documents"),
        "List the newest": listed("documents?order=newest"),
        "List by a word of the title": listed("documents?order=title&search=river"),
        "Add a document": [sent(turn, _UNUSED_NUMBERS + turn) for turn in some],
        "Replace it": [sent(turn, 2 * _UNUSED_NUMBERS + turn) for turn in some],
        "Delete it": [Request("DELETE", f"/api/documents/new{turn}") for turn in some],
    }

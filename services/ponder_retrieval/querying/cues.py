"""The closed classes of English that ask for an operation. What each is worth is fitted."""

from functools import lru_cache

from lemminflect import getAllLemmas

from ponder.text import stem
from ponder.text.dictionary import dictionary

_PHRASES = {
    "count": "how many|number of|count|how often|no of|headcount|tally|amount of|times",
    "sum": "total|totals|sum|combined|altogether|overall|in all|add up|adds up|together|how much",
    "mean": "average|avg|mean|typical|typically|usually",
    "high": "most|max|maximum|highest|greatest|top|best|peak|leading|led|main|majority|record"
    "|biggest|largest",
    "low": "least|min|minimum|lowest|smallest|bottom|worst|fewest",
    "first": "first|earliest|1st|initial|debut",
    "last": "last|latest|final|most recent|most recently|recent|recently|newest|current|lastly",
    "after": "after|next|following|followed|follows|below|behind|later|succeeded|under",
    "before": "before|previous|previously|prior|above|preceded|preceding|earlier|ahead",
    "over": "more|over|above|exceed|exceeds|exceeded|exceeding|after|later|past|beyond|better"
    "|higher|greater",
    "under": "less|fewer|lower|under|below|before|earlier|prior|within|worse",
    "from": "at least|or more|or higher|or above|or over|or greater|or later|or older|or better"
    "|since|no less than|and up|and over|onwards|minimum of",
    "to": "at most|or less|or fewer|or under|or lower|or below|or earlier|or younger|or worse"
    "|up to|until|no more than|maximum of",
    "between": "between|from",
    "not": "not|no|non|never|without|none|nobody|excluding|except|besides|other than|outside"
    "|didnt|doesnt|dont|hasnt|havent|isnt|arent|wasnt|werent|hadnt|aside from|apart from|out of",
    "empty": "missing|blank|empty|unknown|yet|still|lack|lacks|lacking|zero",
    "difference": "difference|diff|gap|minus|apart|change|changed|increase|decrease|range|grow"
    "|compared|how many more|how much more|how many less|how much less|how many fewer|margin",
    "same": "same|equal|as many|as much|tied|also",
    "than": "than",
    "or": "or|vs|versus|compare",
    "each": "by|per|each|every|breakdown|broken down|split|monthly|yearly|annual|trend|over time",
    "distinct": "different|distinct|unique|kinds|types",
    "other": "other|another|else",
    "only": "only",
    # No query computes these, so they count against every reading.
    "unable": "percent|percentage|share|ratio|proportion|median|consecutive|streak|fraction"
    "|correlation|forecast|predict|alphabetically",
    "frame": "chart|table|list|listed|lists|sheet|spreadsheet|file|data|dataset|row|rows|column"
    "|entry|entries|records|show|shown|tell|give|get|got|find|please|pls|name|named|called|any"
    "|appear|appears|according|whats|whos|wheres|whens|hows|much|many|ever|know|need|want|one"
    "|just|thing|things|far|right|now|again|made|make|came|come|comes|go|went|take|took|ok|hey"
    "|thanks|us|ones|anyone|anything|someone|everything|everyone|currently|exactly|held|put"
    "|figure|figures|across",
}
EXTREMES = ("high", "low", "first", "last")
CUES: dict[str, frozenset[str]] = {}
for _cue, _phrases in _PHRASES.items():
    for _phrase in _phrases.split("|"):
        CUES[_phrase] = CUES.get(_phrase, frozenset()) | {_cue}


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


MONEY = _stems(
    """price cost amount revenue sales spend spent pay paid payment charge fee bill salary wage
    income earnings earn earner earners budget expense money worth value expensive cheap cheaper
    cheapest priciest pricey payroll turnover dollars fare"""
)
# Words that people use for one another when they do not know what a column is called.
KIN = (
    MONEY,
    _stems("quantity qty units items stock left sold"),
    _stems("people attendance attendees population headcount size visitors"),
    _stems("boss manager manages supervisor reports lead head"),
    _stems("employee staff rep agent owner assignee assigned handled person"),
    _stems("customer client account buyer company"),
    _stems("kind type category sort class group"),
    _stems("age old older oldest young younger youngest born birth"),
)

_LOW = frozenset(
    """cheap close early fast few light little low near narrow poor quick shallow short small thin
    tiny weak young cold bad""".split()  # noqa: SIM905
)
# On a date, a rank or a time, these point the other way.
REVERSIBLE = frozenset(
    "better worse older younger faster slower quicker higher lower above below".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def respelt(word: str) -> str:
    """The cue that it is a slip for, as `avarage` is, or else itself."""
    if len(word) < 5 or not word.isalpha() or word in dictionary():
        return word
    meant = [
        each for each in dictionary().candidates(word) or () if each in CUES or degree_of(each)
    ]
    return min(meant, default=word)


@lru_cache(maxsize=4096)
def denied_by(word: str) -> str | None:
    """What it is the opposite of, as `unpaid` is of `paid`."""
    rests = (word.removeprefix(prefix) for prefix in ("un", "non", "in", "dis"))
    for rest in (rest for rest in rests if rest != word and len(rest) > 3):
        lemmas = getAllLemmas(rest)
        is_participle = rest not in lemmas.get("VERB", (rest,)) and not rest.endswith(("s", "ing"))
        if "ADJ" in lemmas or (is_participle and word.startswith("un")):
            return rest
    return None


@lru_cache(maxsize=4096)
def nounness(word: str) -> float:
    """A verb may only join a question's words. A noun names something that it is about."""
    kinds = getAllLemmas(word).keys() or {"NOUN"}
    return ("NOUN" in kinds) / len(kinds)


@lru_cache(maxsize=4096)
def degree_of(word: str) -> frozenset[str]:
    """The cues of an adjective such as `cheapest` or `taller`, which also names what it ranks."""
    if not word.endswith(("est", "er")):
        return frozenset()
    lemmas = getAllLemmas(word)
    plain = next((lemma for lemma in lemmas.get("ADJ", ()) if lemma != word), None)
    if plain is None and word.endswith("iest") and not lemmas:
        plain = word
    if plain is None or (word.endswith("er") and word in lemmas.get("NOUN", ())):
        return frozenset()
    low, high = ("low", "high") if word.endswith("est") else ("under", "over")
    return frozenset({low if plain in _LOW else high})

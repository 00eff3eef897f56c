"""Learns from the corpus which of a question's words are names, and which are slips of the keys.

How the question is capitalised plays no part, since people type as they please.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from ponder.conventions.formats import format_of, path_of
from ponder.conventions.scores import UNSEEN
from ponder.text import (
    STOP_WORDS,
    WORD,
    contains,
    fold,
    letters,
    names,
    stem,
    stems,
    with_heading,
    words,
)
from ponder.text.dictionary import dictionary
from ponder.text.languages import is_foreign_query
from ponder.text.speech import is_spoken
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import Hit, Vocabulary
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID, SEARCH_MODE_STANDARD, Filter, Usage
from ponder_retrieval.gathering.links import specificity
from ponder_retrieval.gathering.meetings import note_meetings
from ponder_retrieval.gathering.mishearing import SHORTEST_MISHEARD, misheard
from ponder_retrieval.index import Scope, Vector
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.library.subjects import keys_in, names_of
from ponder_retrieval.searching.candidates import Candidate, candidates
from ponder_retrieval.searching.relevance import query_vectors

_SURVEYED = 12
_LISTENED_TO = 40
_SHORTEST_SLIP = 5
_LIKENESS = 0.8
_LEAST_SPECIFIC = 0.4
_MOST_FILES = _MOST_GUESSES = 4
# A shorter unknown word is as likely to be a name as a slip, so it is not hunted for.
_LONGEST_NAME = 7
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.\w+")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:|#>*\n-])\W*$")


async def vocabulary_of(
    shelf: Shelf, conditions: Filter, texts: Sequence[str], usage: Usage
) -> Vocabulary:
    """Only the first text is checked for spelling."""
    scope = await shelf.scope(conditions, shelf.collections_for(conditions))
    plain = [" ".join(words(text)) for text in texts]
    vectors = await query_vectors(shelf.embedder, plain, usage)
    surveys = await asyncio.gather(
        *(_survey(shelf, scope, *pair) for pair in zip(plain, vectors, strict=True))
    )
    passages = list({each.passage.id: each.passage for found in surveys for each in found}.values())
    mentioned = _mentioned(plain, passages)
    asked = stems(" ".join([plain[0], *mentioned]))
    rarity = await shelf.rarity(asked)

    vocabulary = Vocabulary(names=_proper(mentioned, passages, rarity))
    for file_name in _FILE_NAME.findall(texts[0])[:_MOST_FILES]:
        if format_of(file_name) and (ids := await _documents_called(shelf, scope, file_name)):
            vocabulary.files[letters(file_name)].values.extend(ids)
    for passage in passages:
        for title in filter(None, (passage.title, path_of(passage.document_id).stem)):
            if contains(plain[0].split(), words(title)):
                titled = vocabulary.titles[letters(title)].values
                titled[:] = dict.fromkeys([*titled, passage.document_id])
    best = sorted(surveys[0], key=lambda each: -each.passage.score)
    await note_meetings(shelf, conditions, texts, best, vocabulary)
    vocabulary.names.extend(_first_names(vocabulary, passages))
    if not is_foreign_query(texts[0]):
        if any(is_spoken(each.passage) for each in best):
            await _listen(shelf, scope, plain, vocabulary, usage)
        _spell(plain[0], passages, rarity, vocabulary)
        await _spell_again(shelf, scope, rarity, vocabulary, usage)
    if vocabulary.spellings:
        meant = " ".join(letters(vocabulary.spellings.get(w, w)) for w in plain[0].split())
        mentioned = [name for name in _mentioned([meant], passages) if name not in mentioned]
        vocabulary.names.extend(_proper(mentioned, passages, {}))
    return vocabulary


async def _survey(shelf: Shelf, scope: Scope, text: str, vector: Vector) -> list[Candidate]:
    """The passages about anything that it may name, and those that match it best."""
    about, matching = await asyncio.gather(
        shelf.index.about(scope, keys_in(text), stems(text), 1),
        candidates(shelf, scope, text, vector, SEARCH_MODE_HYBRID, _SURVEYED),
    )
    ids = [passage_id for found in about.values() for passage_id in found]
    subjects = await shelf.passages(ids)
    return [*(Candidate(passage, Hit()) for passage in subjects.values()), *matching]


async def _listen(
    shelf: Shelf, scope: Scope, texts: Sequence[str], found: Vocabulary, usage: Usage
) -> None:
    """What is misheard has few of its letters right, so it is looked for by vector, and widely."""
    typed = dict.fromkeys(" ".join(texts).split())
    long = (word for word in typed if word.isalpha() and len(word) >= SHORTEST_MISHEARD)
    if not (
        odd := [w for w in long if not _is_real(w) and w not in found.speakers][:_MOST_GUESSES]
    ):
        return
    asked, passages = [texts[0], *odd], dict[str, Passage]()
    for text, vector in zip(asked, await query_vectors(shelf.embedder, asked, usage), strict=True):
        nearby = await candidates(shelf, scope, text, vector, SEARCH_MODE_STANDARD, _LISTENED_TO)
        passages |= {each.passage.id: each.passage for each in nearby}
    found.misheard.update(misheard(odd, list(passages.values()), dictionary().__contains__))


async def _spell_again(
    shelf: Shelf, scope: Scope, rarity: Mapping[str, float], found: Vocabulary, usage: Usage
) -> None:
    """A slip in the word that matters leads the survey astray, so look for what it may be."""
    long = [word for word in found.unknown if len(word) > _LONGEST_NAME]
    guesses = sorted(dictionary().known(slip for word in long for slip in _slips(word)))
    if text := " ".join(guesses[:_MOST_GUESSES]):
        [vector] = await query_vectors(shelf.embedder, [text], usage)
        found.unknown[:] = [word for word in found.unknown if word not in long]
        surveyed = [each.passage for each in await _survey(shelf, scope, text, vector)]
        _spell(" ".join(long), surveyed, rarity, found)


async def _documents_called(shelf: Shelf, scope: Scope, file_name: str) -> list[str]:
    """Those that the caller's filter lets through."""
    found: list[str] = []
    for held in await shelf.called(scope.collections, [file_name]):
        if len(found) == _MOST_FILES:
            break
        if await shelf.some_in(await shelf.among(scope, [held.id]), 1):
            found.append(shelf.id_of(held))
    return found


def _first_names(found: Vocabulary, passages: Sequence[Passage]) -> list[str]:
    """Of the speakers that it names, unless the passages have them as words too, as "will"."""
    first = {name.split()[0] for names in found.speakers.values() for name in names.values}
    own = sorted(name for name in first if name.istitle() and letters(name) in found.speakers)
    ordinary = {word for passage in passages for word in WORD.findall(passage.text)} if own else ()
    return [name for name in own if name.lower() not in ordinary and name not in found.names]


def _mentioned(texts: Sequence[str], passages: Sequence[Passage]) -> list[str]:
    """What the passages capitalise and a text has, give or take spaces, marks and a last "s"."""
    runs = {
        "".join(said[first:last])
        for said in map(str.split, texts)
        for first in range(len(said))
        for last in range(first + 1, min(first + 16, len(said)) + 1)
    }
    runs |= {run.removesuffix("s") for run in runs}
    found: dict[str, str] = {}
    subjects = (name for passage in passages for name in names_of(passage))
    for name in (*subjects, *(name for p in passages for name in _capitalised(p.text))):
        if letters(name) in runs:
            found.setdefault(letters(name), name)
    return list(found.values())


def _capitalised(text: str) -> Iterator[str]:
    """A lone word may have its capital only for opening a sentence."""
    for start, end in names(text):
        name = text[start:end]
        if name[1:] != name[1:].lower() or not _OPENS_SENTENCE.search(text[:start][-6:]):
            yield name


def _proper(
    mentioned: Sequence[str], passages: Sequence[Passage], rarity: Mapping[str, float]
) -> list[str]:
    """Those that are unlikely to be met by chance, and that the text keeps in capitals."""
    text = "\n".join(passage.text for passage in passages)
    tiny = len(passages) < _SURVEYED  # In so small a library, no word is rare.

    def is_name(name: str) -> bool:
        meant = [word for word in WORD.findall(name) if fold(word) not in STOP_WORDS]
        edges = [word for word in meant[:1] + meant[-1:] if not name.endswith(f"{word})")]
        if not meant or any(word.islower() and word in dictionary() for word in edges):
            return False
        ordinary = len(re.findall(rf"\b{re.escape(name.lower())}\b", text))
        if len(meant) == 1 and meant[0] in dictionary() and ordinary:
            return False
        specific = specificity(stems(name), rarity) >= _LEAST_SPECIFIC
        return ordinary <= text.count(name) and (specific or meant[0] not in dictionary() or tiny)

    return list(filter(is_name, mentioned))


def _spell(
    question: str, passages: Sequence[Passage], rarity: Mapping[str, float], found: Vocabulary
) -> None:
    """A real word that no document has is left alone: it is the asker's word for something."""
    texts = [words(with_heading(passage)) for passage in passages]
    used = Counter(word for text in texts for word in text)
    named = letters(
        " ".join([*found.names, *found.files, *found.speakers, *found.misheard.values()])
    )
    for word in dict.fromkeys(question.split()):
        unseen = word.isalpha() and rarity.get(stem(word), 0) >= UNSEEN
        if not unseen or word.removesuffix("s") in named or _is_real(word):
            continue
        slips = _slips(word)
        close = _apart(word, texts) or [w for w, _ in used.most_common() if w in slips]
        # The documents may have only another form of the word: "designed" for "designer".
        roots = {other[: _SHORTEST_SLIP + 1] for other in used if len(other) > _SHORTEST_SLIP}
        close = close or sorted(
            dictionary().known(s for s in slips if s[: _SHORTEST_SLIP + 1] in roots)
        )
        if not close and len(word) > 2 * _SHORTEST_SLIP - 2:
            close = get_close_matches(word, used, 1, _LIKENESS)
        if close:
            found.spellings[word] = close[0]
        else:
            found.unknown.append(word)


def _apart(word: str, texts: Sequence[Sequence[str]]) -> list[str]:
    """A compound that was typed as one word, where the passages part it: "parttime"."""
    parted = re.compile(rf"\b{' ?'.join(word)}\b")
    found = (parted.search(" ".join(text)) for text in texts)
    return [each[0].replace(" ", "-") for each in found if each]


def _slips(word: str) -> set[str]:
    """People seldom mistype a first letter: a "cname" is not a "name"."""
    near = dictionary().edit_distance_1(word) if len(word) >= _SHORTEST_SLIP else ()
    return {other for other in near if other[0] == word[0] or other[1::-1] == word[:2]}


def _is_real(word: str) -> bool:
    """In either spelling of English, and with or without its apostrophe."""
    american = word.replace("our", "or").replace("is", "iz").replace("tre", "ter")
    forms = [word, american, *(f"{word[:at]}'{word[at:]}" for at in (-1, -2))]
    return bool(dictionary().known(forms))

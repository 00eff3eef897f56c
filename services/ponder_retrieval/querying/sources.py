"""The tables that a caller's question may be about, ready to be linked to."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from ponder.conventions.paths import folder_of
from ponder.text import words
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID, Filter, Usage
from ponder_retrieval.catalogue.records import Held
from ponder_retrieval.index import Scope, Vector
from ponder_retrieval.library.filters import lets_through
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.querying.descriptions import descriptions_in
from ponder_retrieval.querying.fields import Source
from ponder_retrieval.querying.links import Links, texts_of_question, texts_of_view
from ponder_retrieval.querying.question import Question
from ponder_retrieval.querying.ranker import Ranker
from ponder_retrieval.querying.views import View, is_dictionary
from ponder_retrieval.searching.candidates import candidates
from ponder_retrieval.searching.relevance import query_vectors
from ponder_retrieval.tables.finding import Found, sheet_of, tables_for
from ponder_retrieval.tables.sheet import Sheet

_HITS = 10
# A table in a text counts only if it is among the first of them.
_HITS_IN_TEXTS = 4
_MOST_TABLES, _MOST_LINKED = 24, 5
_DICTIONARY = re.compile("read.?me|dictionar|codebook|schema|column|field|datapackage|legend", re.I)
_LISTED, _MOST_DICTIONARIES = 200, 4
_LONGEST_DICTIONARY = 60  # In passages.
_WIDEST_DATA = 80


@dataclass
class Tables:
    shelf: Shelf
    usage: Usage
    hits: list[Passage]
    found: dict[Source, Found]
    views: list[View]

    async def links(self, question: Question, views: Sequence[View] = ()) -> list[Links]:
        """To those that spelling alone shows to be the likeliest, since meanings take a model."""

        def likeliest() -> list[View]:
            ranked = sorted(self.views, key=lambda view: -Links(question, view, {}).fit)
            question.linked.clear()
            return ranked[:_MOST_LINKED]

        views = views or self.views
        views = await asyncio.to_thread(likeliest) if views[_MOST_LINKED:] else views
        meanings = await self._meanings(texts_of_question(question), {})
        for view in views:
            texts = await asyncio.to_thread(list, texts_of_view(view))
            meanings |= await self._meanings(texts, view.sheet.derived.setdefault("meanings", {}))
        return await asyncio.to_thread(lambda: [Links(question, view, meanings) for view in views])

    def data_document_ids(self) -> set[str]:
        """Of the spreadsheets that have no column of prose, which a quotation could answer from."""
        by_id = [(each.document.id, _is_data(each)) for each in self.found.values()]
        return {name for name, _ in by_id} - {name for name, is_data in by_id if not is_data}

    async def _meanings(self, texts: Iterable[str], known: dict[str, Vector]) -> dict[str, Vector]:
        embedder, wanted = self.shelf.embedder, set(filter(None, texts))
        if embedder.name != Ranker.load().embedder:
            return {}
        if new := sorted(wanted - known.keys()):
            known.update(zip(new, await embedder.embed(new, self.usage), strict=True))
        return {text: known[text] for text in wanted}


async def tables_near(shelf: Shelf, conditions: Filter, text: str, usage: Usage) -> Tables | None:
    collections = shelf.collections_for(conditions)
    kept = shelf.library.catalogue.tables(shelf.organisation)
    if not await kept.collections_with_any(collections):
        return None
    scope, plain = await shelf.scope(conditions, collections), " ".join(words(text))
    [vector] = await query_vectors(shelf.embedder, [plain], usage)
    hits = [
        each.passage
        for each in await candidates(shelf, scope, plain, vector, SEARCH_MODE_HYBRID, _HITS)
    ]
    found = {}
    for each in await tables_for(shelf, scope, conditions, hits, _MOST_TABLES):
        if each.table.is_sheet or any(_lies_in(hit, each) for hit in hits[:_HITS_IN_TEXTS]):
            source = source_of(each.document, await sheet_of(shelf, each))
            source.is_hit, found[source] = each.hit, each
    if not found:
        return None
    await _describe(shelf, scope, found)
    return Tables(shelf, usage, hits, found, await asyncio.to_thread(_views_of, found))


def source_of(document: Document, sheet: Sheet) -> Source:
    table = sheet.table
    nearest = table.section.rpartition(" > ")[2]
    is_numbered = nearest.lower().rstrip("0123456789 ") in ("", "sheet", "table", "slide")
    name = document.title if is_numbered else nearest
    return Source(name, " ".join([document.title, table.section, table.caption]), sheet)


def _views_of(found: dict[Source, Found]) -> list[View]:
    """An id leads only to a table beside its own."""
    ordered = sorted(found, key=lambda source: _place(found[source].document))
    beside = (list(own) for _, own in groupby(ordered, lambda s: _place(found[s].document)))
    views = {
        source: View(source, own)
        for own in beside
        for source in own
        if not is_dictionary(source, own)
    }
    return [views[source] for source in found if source in views]


async def _describe(shelf: Shelf, scope: Scope, found: dict[Source, Found]) -> None:
    """From a readme or a dictionary beside each sheet, if the caller may read that."""
    beside: dict[tuple[str, str], list[Held]] = {}
    for source, each in found.items():
        if not each.table.is_sheet:
            continue
        if (place := _place(each.document)) not in beside:
            beside[place] = await _dictionaries(shelf, scope, place[0], folder_of(each.held_id))
        told = [held for held in beside[place] if held.id != each.held_id or each.table.section]
        derived, key = source.sheet.derived, tuple((held.id, held.version) for held in told)
        if key not in derived:
            read = shelf.library.catalogue.document
            documents = [await read(shelf.organisation, place[0], held.id) for held in told]
            texts = [document.text for document in documents if document]
            derived[key] = descriptions_in(texts, [column.name for column in each.table.columns])
        source.descriptions = derived[key]


async def _dictionaries(shelf: Shelf, scope: Scope, collection: str, folder: str) -> list[Held]:
    """The short documents of a folder, those named like one first."""
    listed = await shelf.library.catalogue.in_folder(
        shelf.organisation, collection, folder, _LISTED
    )
    short = [
        held
        for held in listed
        if held.document.passage_count <= _LONGEST_DICTIONARY and shelf.may_read(collection, held)
        if lets_through(scope.tag_groups, held.document, held.id)
    ]
    named = [held for held in short if _DICTIONARY.search(held.id.removeprefix(folder))]
    return (named or short)[:_MOST_DICTIONARIES]


def _place(document: Document) -> tuple[str, str]:
    return document.collection, folder_of(document.id)


def _lies_in(hit: Passage, found: Found) -> bool:
    overlaps = hit.start < found.table.end and found.table.start < hit.end
    return overlaps and hit.document_id == found.document.id


def _is_data(found: Found) -> bool:
    return found.table.is_sheet and all(c.width <= _WIDEST_DATA for c in found.table.columns)

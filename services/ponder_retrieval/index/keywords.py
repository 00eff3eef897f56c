"""One organisation's keyword index, in tantivy. Queries are built as objects, never parsed."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from ponder.errors import FailedPrecondition
from ponder_retrieval.index import (
    OPENING_BONUS,
    PHRASE_SHARE,
    Clearance,
    Entry,
    Scope,
    Scored,
    rarity_of,
)

_COUNTS_REMEMBERED = 20_000


def _schema() -> tantivy.Schema:
    """Everything is stored, so that the index can be written afresh from itself."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("stems", stored=True, tokenizer_name="whitespace")
    builder.add_text_field("subjects", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("tags", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_boolean_field("opens", stored=True, indexed=True)
    return builder.build()


def _is_usable(folder: Path, schema: tantivy.Schema) -> bool:
    try:
        return tantivy.Index.is_compatible(str(folder)) and (
            tantivy.Index.open(str(folder)).schema == schema
        )
    except ValueError as error:
        if "FileDoesNotExist" in str(error):  # As when its deletion was cut off.
            return False
        # The cause may pass, and a rebuild embeds every passage again.
        raise FailedPrecondition(
            f"Cannot open the keyword index in {folder} ({error}). If it is damaged, delete that "
            "folder, and Ponder builds it again."
        ) from error


class Keywords:
    def __init__(self, folder: Path) -> None:
        self._schema = _schema()
        if (folder / "meta.json").exists() and not _is_usable(folder, self._schema):
            shutil.rmtree(folder)  # It is rebuilt, as a lost one is.
        folder.mkdir(parents=True, exist_ok=True)
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader("manual")
        self._count_cleared = self._counting()

    def __len__(self) -> int:
        return self._index.searcher().num_docs

    def write(self, removed: Sequence[str], added: Sequence[Entry] = ()) -> None:
        with self._writer() as writer:
            for passage_id in removed:
                writer.delete_documents_by_term("id", passage_id)
            for entry in added:
                fields = {
                    "id": entry.passage_id,
                    "stems": " ".join(entry.stems),
                    "subjects": entry.subjects,
                    "tags": entry.tags,
                    "opens": entry.opens_document,
                }
                writer.add_document(tantivy.Document.from_dict(fields, self._schema))

    def rewrite(self) -> None:
        """A segment only marks what is deleted, and tantivy cannot be told to merge one."""
        searcher = self._index.searcher()
        hits = searcher.search(Query.all_query(), max(1, searcher.num_docs), count=False).hits
        with self._writer() as writer:
            writer.delete_all_documents()
            for address in sorted((a for _, a in hits), key=lambda a: (a.segment_ord, a.doc)):
                writer.add_document(searcher.doc(address))
        del searcher
        with self._writer():
            pass  # It clears away the old segments, which no searcher holds now.

    def passage_ids(self) -> set[str]:
        return {found for found, _ in self._search(Query.all_query(), max(1, len(self)))}

    def matching(
        self, scope: Scope, terms: Sequence[str], limit: int, phrases: Sequence[list[str]]
    ) -> Scored:
        clauses = [*self._within(scope), (Occur.Must, self._any_term(terms))]
        if phrases:
            rarest = Query.disjunction_max_query([self._phrase(words) for words in phrases])
            clauses.append((Occur.Must, Query.boost_query(rarest, PHRASE_SHARE)))
        return self._search(Query.boolean_query(clauses), limit)

    def about(
        self, scope: Scope, subjects: Sequence[str], terms: Sequence[str], limit: int
    ) -> dict[str, list[str]]:
        searcher = self._index.searcher()
        opening = Query.term_query(self._schema, "opens", True, "basic")
        clauses = [
            *self._within(scope),
            (Occur.Should, self._any_term(terms)),
            (Occur.Should, Query.const_score_query(opening, OPENING_BONUS)),
        ]
        found = {}
        for subject in subjects:
            if searcher.doc_freq("subjects", subject):
                named = Query.term_query(self._schema, "subjects", subject, "basic")
                hits = self._search(Query.boolean_query([*clauses, (Occur.Must, named)]), limit)
                if hits:
                    found[subject] = [passage_id for passage_id, _ in hits]
        return found

    def rarity(self, terms: Sequence[str], clearance: Clearance | None) -> dict[str, float]:
        searcher = self._index.searcher()
        if clearance is None:
            return {t: rarity_of(searcher.doc_freq("stems", t), searcher.num_docs) for t in terms}
        count = self._count_cleared
        entries = count(clearance, None)
        return {term: rarity_of(count(clearance, term), entries) for term in terms}

    def _counting(self) -> Callable[[Clearance, str | None], int]:
        """Counts the cleared entries that hold a term, or all. It is good until the next write."""

        @lru_cache(maxsize=_COUNTS_REMEMBERED)
        def count(clearance: Clearance, term: str | None) -> int:
            holding = Query.all_query() if term is None else self._phrase([term])
            query = Query.boolean_query([(Occur.Must, holding), *self._cleared(clearance)])
            found = self._index.searcher().search(query, 1, count=True)
            return int(found.count)  # type: ignore[attr-defined]

        return count

    @contextmanager
    def _writer(self) -> Iterator[tantivy.IndexWriter]:
        """All that is written with it commits together, or not at all."""
        writer = self._index.writer(heap_size=32_000_000, num_threads=1)
        try:
            # A commit that was cut off leaves files, under names that its retry will need.
            writer.garbage_collect_files()
            yield writer
            writer.commit()
        finally:
            writer.wait_merging_threads()
        self._index.reload()
        self._count_cleared = self._counting()

    def _search(self, query: Query, limit: int) -> Scored:
        searcher = self._index.searcher()
        hits = searcher.search(query, limit, count=False).hits
        return [(searcher.doc(address)["id"][0], score) for score, address in hits]

    def _within(self, scope: Scope) -> list[tuple[Occur, Query]]:
        groups = map(self._any_tag, scope.tag_groups)
        within = [(Occur.Must, Query.const_score_query(group, 0)) for group in groups]
        return [*within, *(self._cleared(scope.clearance) if scope.clearance else [])]

    def _cleared(self, clearance: Clearance) -> list[tuple[Occur, Query]]:
        keys = [(Occur.MustNot, self._any_tag([key])) for key in clearance.keys]
        locked = Query.boolean_query([(Occur.Must, self._any_tag([clearance.lock])), *keys])
        closed = [self._any_tag([tag]) for tag in clearance.closed]
        return [(Occur.MustNot, hidden) for hidden in (locked, *closed)]

    def _any_tag(self, tags: Sequence[str]) -> Query:
        if len(tags) == 1:  # A set is first spelled out over the whole index, and one term is not.
            return Query.term_query(self._schema, "tags", tags[0], "basic")
        return Query.term_set_query(self._schema, "tags", tags)

    def _any_term(self, terms: Sequence[str]) -> Query:
        return Query.boolean_query([(Occur.Should, self._phrase([term])) for term in terms])

    def _phrase(self, words: list[str]) -> Query:
        if len(words) == 1:
            return Query.term_query(self._schema, "stems", words[0], "freq")
        return Query.phrase_query(self._schema, "stems", list(words))

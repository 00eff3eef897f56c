"""One organisation's keyword index, in tantivy. Queries are built as objects, never parsed."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from ponder.errors import FailedPrecondition
from ponder_retrieval.index import Clearance, Entry, Scope, Scored
from ponder_retrieval.index.protocol import OPENING_BONUS, PHRASE_SHARE, rarity_of

Clauses = list[tuple[Occur, Query]]

_GLANCED_AT = 8
# A filter that passes this share of the entries is first tried on the best of them all.
_MOST, _SPARE_HITS = 0.5, 4
# In a smaller index, scoring every match costs less than reading the spare hits.
_LARGE = 20_000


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
        _, every = self._best([(Occur.Must, Query.all_query())], max(1, len(self)))
        return {entry["id"][0] for entry, _ in every}

    def matching(
        self, scope: Scope, terms: Sequence[str], limit: int, phrases: Sequence[list[str]]
    ) -> Scored:
        clauses = [(Occur.Must, self._any_term(terms))]
        if phrases:
            rarest = Query.disjunction_max_query([self._phrase(words) for words in phrases])
            clauses.append((Occur.Must, Query.boost_query(rarest, PHRASE_SHARE)))
        return self._search(scope, clauses, limit)

    def about(
        self, scope: Scope, subjects: Sequence[str], terms: Sequence[str], limit: int
    ) -> dict[str, list[str]]:
        searcher = self._index.searcher()
        opening = Query.term_query(self._schema, "opens", True, "basic")
        clauses = [
            (Occur.Should, self._any_term(terms)),
            (Occur.Should, Query.const_score_query(opening, OPENING_BONUS)),
        ]
        found = {}
        for subject in subjects:
            if searcher.doc_freq("subjects", subject):
                named = Query.term_query(self._schema, "subjects", subject, "basic")
                hits = self._search(scope, [*clauses, (Occur.Must, named)], limit)
                if hits:
                    found[subject] = [passage_id for passage_id, _ in hits]
        return found

    def rarity(self, terms: Sequence[str], clearance: Clearance | None) -> dict[str, float]:
        searcher = self._index.searcher()
        holders = {term: searcher.doc_freq("stems", term) for term in terms}
        for term, count in holders.items():
            if count and clearance and not self._is_in_sight(term, clearance):
                holders[term] = 0
        return {term: rarity_of(count, searcher.num_docs) for term, count in holders.items()}

    def _is_in_sight(self, term: str, clearance: Clearance) -> bool:
        """A filtered query reads on past its first match, so a few entries are looked at first."""
        holding = (Occur.Must, self._phrase([term]))
        count, best = self._best([holding], _GLANCED_AT)
        if any(clearance.passes(entry["tags"]) for entry, _ in best):
            return True
        return count == _GLANCED_AT and bool(self._best([holding, *self._cleared(clearance)], 1)[0])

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

    def _search(self, scope: Scope, clauses: Clauses, limit: int) -> Scored:
        """Both ways of applying a filter give the same. Its clauses cost more the more pass."""
        groups, clearance, is_large = scope.tag_groups, scope.clearance, len(self) > _LARGE
        narrow = [tags for tags in groups if not is_large or self._share_having(tags) < _MOST]
        cleared = self._cleared(clearance) if clearance else []
        is_wide = clearance is not None and self._share_passing(clearance) >= _MOST
        if is_wide or len(narrow) < len(groups):
            depth, kept = _SPARE_HITS * limit, [] if is_wide else cleared
            count, best = self._best([*self._within(narrow), *clauses, *kept], depth)
            passing = ((e["id"][0], score) for e, score in best if scope.passes(e["tags"]))
            if len(found := list(islice(passing, limit))) == limit or count < depth:
                return found
        _, best = self._best([*self._within(groups), *clauses, *cleared], limit)
        return [(entry["id"][0], score) for entry, score in best]

    def _best(
        self, clauses: Clauses, limit: int
    ) -> tuple[int, Iterator[tuple[tantivy.Document, float]]]:
        """How many were found, and each with its score. They are read only as they are wanted."""
        searcher = self._index.searcher()
        # Only for terms with nothing around them does tantivy skip what cannot be among the best.
        query = clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)
        hits = searcher.search(query, limit, count=False).hits
        return len(hits), ((searcher.doc(address), score) for score, address in hits)

    def _within(self, groups: Sequence[Sequence[str]]) -> Clauses:
        return [(Occur.Must, Query.const_score_query(self._any_tag(tags), 0)) for tags in groups]

    def _share_having(self, tags: Sequence[str]) -> float:
        """Roughly, since an entry may have several of them."""
        searcher = self._index.searcher()
        return sum(searcher.doc_freq("tags", tag) for tag in tags) / max(1, searcher.num_docs)

    def _share_passing(self, clearance: Clearance) -> float:
        shut = self._share_having([clearance.lock, *clearance.closed])
        return 1 + self._share_having(clearance.keys) - shut

    def _cleared(self, clearance: Clearance) -> Clauses:
        """As what may be seen. Tantivy is many times slower at leaving out what has no key."""
        lock = self._any_tag([clearance.lock])
        unlocked = Query.boolean_query([(Occur.Must, Query.all_query()), (Occur.MustNot, lock)])
        ways_in = [unlocked, *(self._any_tag([key]) for key in clearance.keys)]
        passing = Query.boolean_query([(Occur.Should, way) for way in ways_in])
        closed = [(Occur.MustNot, self._any_tag([tag])) for tag in clearance.closed]
        return [(Occur.Must, Query.const_score_query(passing, 0)), *closed]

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

"""Chooses the names under which files and their lines are kept, so that none displaces another.

A running job *claims* the names that it has been given, since it has yet to write them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from ponder.calls import Call
from ponder.conventions.formats import path_of
from ponder.conventions.paths import is_absolute
from ponder.conventions.readers import admits
from ponder_retrieval.catalogue import custody, jobs
from ponder_retrieval.catalogue.records import Arrival, is_source, source_owner
from ponder_retrieval.catalogue.transaction import COLLECTION, Transaction, key_of

_CLAIMS = """FROM claims JOIN jobs ON jobs.id = job_id
             WHERE claims.organisation = $1 AND collection = $2 AND ended_at IS NULL"""
_CLAIM = "INSERT INTO claims VALUES ($1, $2, $3, $4, $5, $6)"
_MOST_COPIES = 1_000_000


@dataclass(frozen=True)
class _Namesake:
    """A file that came under the same name, and is held or on its way."""

    file: str
    owner: str
    fingerprint: str | None
    readable: bool


async def place_files(
    db: Transaction, job_id: str, call: Call, arrivals: Sequence[Arrival], *, replace: bool
) -> list[str]:
    collection, _ = await jobs.running(db.run, job_id)
    await jobs.check_lease(db, call)
    placed: dict[tuple[str, str], str] = {}
    given: set[str] = set()
    for arrival in arrivals:
        if (arrival.name, arrival.fingerprint) in placed:
            continue
        name = await _earlier_version(db, collection, call, arrival, replace)
        if name is None or name in given:
            name = await _free_name(db, collection, arrival.name, given)
        await db.run(_CLAIM, job_id, name, name, arrival.name, arrival.fingerprint)
        placed[arrival.name, arrival.fingerprint] = name
        given.add(name)
    return [placed[arrival.name, arrival.fingerprint] for arrival in arrivals]


async def place_lines(
    db: Transaction,
    job_id: str,
    files: Sequence[str],
    ids: Sequence[str],
) -> dict[str, str]:
    collection, _ = await jobs.running(db.run, job_id)
    own = set(map(key_of, files))
    held = await custody.by_id(db.run, collection, ids)
    sql = f"SELECT id FROM documents WHERE {COLLECTION} AND file = ANY($3)"
    kept = set(await db.column(sql, collection, list(files)))
    sql = f"SELECT name {_CLAIMS} AND name = ANY($3) AND file != $4"
    claimed = set(await db.column(sql, collection, list(ids), files[0]))

    def is_taken(line: str) -> bool:
        if key_of(line) in claimed or any(key_of(line_id(file, line)) in kept for file in files):
            return True
        return line in held and held[line].file not in own

    placed = {line: line_id(files[0], line) if is_taken(line) else line for line in ids}
    await db.run_each(_CLAIM, [(job_id, name, files[0], None, None) for name in placed.values()])
    return placed


def line_id(file: str, own_id: str) -> str:
    return f"{file}#id={own_id}"


async def _earlier_version(
    db: Transaction, collection: str, call: Call, arrival: Arrival, replace: bool
) -> str | None:
    """A bare name says nothing of which file it is, but a person's absolute path does."""
    name, user = arrival.name, key_of(call.user)
    namesakes = await _namesakes(db, collection, call, name)
    own = [each for each in namesakes if each.owner == user]
    if is_source(user):
        taken = own or [each for each in namesakes if await _is_taken_over(db, user, each, arrival)]
        return _spelled_out(taken[0].file, name) if taken else None
    if is_absolute(name) and not own:
        # To whoever added a folder, a path in it is that folder's file.
        own = [each for each in namesakes if await _added_by(db, each.owner) == user]
    unowned = [each for each in namesakes if not each.owner and each.readable]
    if is_absolute(name) and (own or unowned):
        return _spelled_out((own or unowned)[0].file, name)
    if replace and await _may_replace(db, collection, call, name):
        return name
    for each in namesakes:
        shared = each.readable and not arrival.sets_readers
        if each.fingerprint == arrival.fingerprint and (each.owner == user or shared):
            return _spelled_out(each.file, name)
    # Where a colleague's hidden file has the name, the user's own goes by another.
    return _spelled_out(own[0].file, name) if replace and own else None


async def _is_taken_over(db: Transaction, source: str, sent: _Namesake, arrival: Arrival) -> bool:
    """Whether a file that somebody sent is the very one that a source now brings."""
    if is_source(sent.owner):
        return False
    if sent.fingerprint == arrival.fingerprint:
        return True
    return is_absolute(arrival.name) and sent.owner in ("", await _added_by(db, source))


async def _added_by(db: Transaction, owner: str) -> str | None:
    """The user who added the source, if this owner is one."""
    sql = "SELECT id, added_by FROM sources WHERE organisation = $1"
    rows = await db.run(sql) if is_source(owner) else []
    return next((user for source_id, user in rows if source_owner(source_id) == owner), None)


async def _namesakes(db: Transaction, collection: str, call: Call, name: str) -> list[_Namesake]:
    held = await db.run(
        "SELECT DISTINCT file, owner, fingerprint, readers "
        "FROM custody JOIN documents USING (organisation, collection, id) "
        f"WHERE {COLLECTION} AND source = $3 AND file IS NOT NULL ORDER BY file",
        collection,
        name,
    )
    sql = f"SELECT file, owner, fingerprint {_CLAIMS} AND source = $3"
    return [
        *(
            _Namesake(file, owner, fingerprint, admits(custody.readers_in(readers), call))
            for file, owner, fingerprint, readers in held
        ),
        # Who may read these is not known yet.
        *(
            _Namesake(file, owner, fingerprint, owner == key_of(call.user))
            for file, owner, fingerprint in await db.run(sql, collection, name)
        ),
    ]


async def _may_replace(db: Transaction, collection: str, call: Call, name: str) -> bool:
    held = await custody.held(db.run, collection, "file = $3", name)
    held += (await custody.by_id(db.run, collection, [name])).values()
    return all(each.yields_to(call, name) for each in held)


async def _free_name(db: Transaction, collection: str, name: str, given: set[str]) -> str:
    sql = f"""SELECT 1 FROM documents WHERE {COLLECTION} AND id = $3
              UNION ALL SELECT 1 FROM documents WHERE {COLLECTION} AND file = $3
              UNION ALL SELECT 1 {_CLAIMS} AND name = $3 LIMIT 1"""
    names = (each for each in _copies(name) if each not in given)
    while await db.run(sql, collection, free := next(names)):
        pass
    return free


def _spelled_out(key: str, name: str) -> str:
    """A very long name is stored in short."""
    return next((each for each in islice(_copies(name), _MOST_COPIES) if key_of(each) == key), name)


def _copies(name: str) -> Iterator[str]:
    yield name
    suffix = path_of(name).suffix
    for number in count(2):
        yield f"{name.removesuffix(suffix)} ({number}){suffix}"

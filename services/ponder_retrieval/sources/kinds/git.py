"""A branch of a git repository.

A sync asks which commit the branch is at. If that is a new one, it fetches its tree without history
and then only the files that have changed. No clone is kept, so a force-push is like any other.
"""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ponder.errors import NotFound
from ponder.folders.rules import IGNORE_FILES
from ponder.threads import in_the_background
from ponder_retrieval.sources import forges
from ponder_retrieval.sources.addresses import Location, is_local
from ponder_retrieval.sources.connector import Item, Known, Listing, Unwanted, Visit, Write
from ponder_retrieval.sources.kinds.git_command import Git
from ponder_retrieval.sources.kinds.trees import Entry, walk

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_FILE_MODES = ("100644", "100755")


@asynccontextmanager
async def connect(visit: Visit) -> AsyncIterator["Repository"]:
    with TemporaryDirectory(prefix="ponder-git-") as scratch:
        repository = Repository(visit, await in_the_background(lambda: Git(visit, Path(scratch))))
        await repository.find_the_branch()
        yield repository


class Repository:
    def __init__(self, visit: Visit, git: Git) -> None:
        self.mark = ""
        self._source, self._git = visit.source, git
        self._ref = self._top = self._commit = ""
        self._folders: defaultdict[str, dict[str, Entry]] = defaultdict(dict)

    async def find_the_branch(self) -> None:
        """In a page's address nothing says where its name ends, and the folder's begins."""
        branch, steps = self._source.branch, [*filter(None, self._source.folder.split("/"))]
        tops = {"HEAD": steps} if not branch else {
            f"refs/{kind}/{'/'.join([branch, *steps[:at]])}": steps[at:]
            for kind in ("heads", "tags")
            for at in range(len(steps) + 1)
        }  # fmt: skip
        lines = (await self._git.output("ls-remote", "origin", *tops)).decode(errors="replace")
        commits = {ref: commit for commit, ref in re.findall(r"(?m)^([0-9a-f]+)\t(.*)$", lines)}
        if not (ref := next((ref for ref in tops if ref in commits), None)):
            what = f"branch or tag named {branch!r}" if branch else "commit on its default branch"
            raise NotFound(f"The repository has no {what}.", field="branch")
        self._ref, self.mark = ref, commits[ref]
        self._top = "".join(f"{step}/" for step in tops[ref])

    async def list(self, known: Known) -> Listing:
        hashes = "sha256" if len(self.mark) == 64 else "sha1"
        await self._git.output("init", "--bare", "--template=", f"--object-format={hashes}")
        await self._git.output(*_FETCH, "--depth=1", "origin", self._ref)
        # A tag with a message has a name of its own, which is what the next sync is told.
        names = await self._git.output("rev-parse", "FETCH_HEAD", "FETCH_HEAD^{commit}")
        self.mark, self._commit = names.decode().split()
        tree = await self._git.output("ls-tree", "-r", "-t", "-z", self._commit)
        for line in filter(None, tree.decode(errors="backslashreplace").split("\0")):
            (mode, kind, name), path = line.partition("\t")[0].split(), line.partition("\t")[2]
            folder = path[: path.rfind("/") + 1]
            entry = Entry("folder" if kind == "tree" else "link")
            self._folders[folder][path.removeprefix(folder)] = (
                Entry("file", name) if mode in _FILE_MODES else entry
            )
        if self._top and self._top not in self._folders and not known:
            raise NotFound(f"The branch has no folder {self._top!r}.", field="folder")
        inside = self._folders.values()
        await self._bring(
            each[name].version for each in inside for name in IGNORE_FILES if name in each
        )
        listing = await walk(self, self._source.exclude, self._top)
        await self._bring(
            item.version
            for item in listing.items
            if item.path not in known or known[item.path].version != item.version
        )
        return listing

    async def fetch(self, item: Item, write: Write) -> None:
        def checked(part: bytes) -> None:
            if part.startswith(_LFS_POINTER):
                raise Unwanted("It is kept in Git LFS, which Ponder does not fetch.")
            write(part)

        await self.read(self._top + item.path, checked)

    async def entries(self, folder: str) -> Mapping[str, Entry]:
        return self._folders[folder]

    async def read(self, path: str, write: Write) -> None:
        folder = path[: path.rfind("/") + 1]
        blob = self._folders[folder][path.removeprefix(folder)].version
        await self._git.run("cat-file", "blob", blob, write=write)

    def url_of(self, path: str) -> str:
        if is_local(self._source):
            return ""
        at = Location.of(self._source.address)
        site = f"{at.scheme}://{at.place}" if at.scheme.startswith("http") else f"https://{at.host}"
        return forges.file_page(site, at.path, self._commit, path)

    async def _bring(self, blobs: Iterable[str]) -> None:
        """In one request, where git would make one for each as it was read."""
        if wanted := "\n".join(set(filter(None, blobs))):
            unhaggled = ("-c", "fetch.negotiationAlgorithm=noop")
            await self._git.output(*unhaggled, *_FETCH, "--stdin", "origin", given=wanted.encode())

"""The pages of GitHub and its like: which repository one shows, and which one shows a file."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from ponder.errors import InvalidInput

_PUBLIC = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
# By a word in a host's name, what stands between a repository and a commit in a file's address.
_FILE_PAGES = {
    "github": "blob",
    "gitlab": "-/blob",
    "bitbucket.org": "src",
    **dict.fromkeys(("codeberg", "gitea", "forgejo"), "src/commit"),
}
_FOLDER_PAGE = re.compile(r"(?:tree|src/branch|src/tag|src)/([^/]+)/?(.*)")


class Page(NamedTuple):
    repository: str
    # A branch's name may have slashes, and then the folder begins with the rest of it.
    branch: str = ""
    folder: str = ""


def is_repository(host: str, path: str) -> bool:
    return _is_public(host) or path.rstrip("/").endswith(".git") or "/-/tree/" in path


def page_at(host: str, path: str) -> Page:
    path = path.rstrip("/")
    repository, marked, rest = path.partition("/-/")
    if not marked and (_is_public(host) or "github" in host) and "gitlab" not in host:
        steps = path.split("/")
        repository, rest = "/".join(steps[:3]), "/".join(steps[3:])
    if not (marked or rest or _is_public(host)):
        return Page(path or "/")
    name = repository.removesuffix(".git")
    if name.count("/") >= 2:
        if not rest or rest in ("wiki", "wikis", "wikis/home"):
            return Page(f"{name}.wiki.git" if rest else f"{name}.git")
        if folder := _FOLDER_PAGE.fullmatch(rest):
            return Page(f"{name}.git", unquote(folder[1]), unquote(folder[2]))
    raise InvalidInput(
        "That page is not of a repository or of a folder in one. Give one that is or, to read the "
        "pages themselves, set the kind to website.",
        field="address",
    )


def file_page(site: str, repository: str, commit: str, path: str) -> str:
    """Empty where the site's name does not say which forge it is."""
    between = next((page for word, page in _FILE_PAGES.items() if word in site), None)
    name = repository.strip("/").removesuffix(".git")
    if not between or name.endswith(".wiki"):
        return ""
    return f"{site}/{name}/{between}/{commit}/{quote(path)}"


def _is_public(host: str) -> bool:
    return host.removeprefix("www.") in _PUBLIC

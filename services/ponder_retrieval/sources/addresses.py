"""Makes a source of whatever address was pasted. No message repeats it, as it may be secret."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from ponder.codec import word_for
from ponder.errors import InvalidInput
from ponder.v1 import sources_pb2 as pb
from ponder_retrieval.sources import forges

_MAX_CHARACTERS = 2000
_PORTS = {"http": 80, "https": 443, "ssh": 22, "sftp": 22, "git": 9418}
# By how an address begins: the kind that this says it is, and the scheme that reaches it.
_SCHEMES = {
    **dict.fromkeys(("ssh", "git+ssh"), (pb.SOURCE_KIND_GIT, "ssh")),
    **dict.fromkeys(("dav", "webdav"), (pb.SOURCE_KIND_WEBDAV, "http")),
    **dict.fromkeys(("davs", "webdavs"), (pb.SOURCE_KIND_WEBDAV, "https")),
    "git": (pb.SOURCE_KIND_GIT, "git"),
    "git+https": (pb.SOURCE_KIND_GIT, "https"),
    "s3": (pb.SOURCE_KIND_S3, "s3"),
    "sftp": (pb.SOURCE_KIND_SFTP, "sftp"),
}
_HOST = re.compile(r"\w[\w.-]*|[0-9a-f:]+", re.ASCII)
_SSH_USER = re.compile(r"(?:\w[\w.-]*)?", re.ASCII)
_SCP = re.compile(r"(?:(\w[\w.-]*)@)?(\w[\w.-]*):(?!//)([^-:].*)", re.ASCII)
_BARE_SITE = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#]|$)")
_AMAZON = re.compile(r"(?:(.+)\.)?s3(?:[.-][\w-]+)?\.amazonaws\.com")
_SECRET_IN_A_QUERY = re.compile(r".*(?:token|secret|password|signature|api_?key)|key|sig", re.I)
_NO_ADDRESS = (
    "That is no address of a source. Give a folder's absolute path, git@HOST:PATH, or a URL that "
    "begins with https, ssh, s3, davs or sftp. Percent-encode a password in it, or give that apart."
)


@dataclass(frozen=True)
class Location:
    """An address on another machine. Put together from checked parts, so all read it alike."""

    scheme: str
    host: str
    port: int | None
    # As it is written in the address. Only that of `user@host:path` may begin with no slash.
    path: str
    # Only for ssh, where it is no secret.
    user: str = ""

    @classmethod
    def of(cls, address: str) -> Self:
        if "://" not in address and (scp := _SCP.fullmatch(address)):
            return cls("ssh", scp[2].lower(), None, scp[3], scp[1] or "")
        try:
            url = urlsplit(address)
            host, port = (url.hostname or "").encode("idna").decode(), url.port
        except ValueError:
            raise InvalidInput(_NO_ADDRESS, field="address") from None
        scheme = _SCHEMES.get(url.scheme, (None, url.scheme))[1]
        user = unquote(url.username or "") if scheme in ("ssh", "sftp") else ""
        if not (_HOST.fullmatch(host) and _SSH_USER.fullmatch(user)) or port == 0:
            raise InvalidInput(_NO_ADDRESS, field="address")
        return cls(
            scheme, host, None if port == _PORTS.get(scheme) else port, url.path or "/", user
        )

    @property
    def place(self) -> str:
        """Its host, and its port unless that is the usual one."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    @property
    def port_in_use(self) -> int:
        return self.port or _PORTS[self.scheme]

    def __str__(self) -> str:
        login = f"{self.user}@{self.place}" if self.user else self.place
        if not self.path.startswith("/"):
            return f"{login}:{self.path}"
        return f"{self.scheme}://{login}{self.path}"


def is_local(source: pb.Source) -> bool:
    return Path(source.address).is_absolute()


def understood(request: pb.AddSourceRequest) -> tuple[pb.Source, pb.SourceCredentials | None]:
    """Where it is, and the credentials that its address held. Nothing is reached."""
    text = request.address.strip().strip("\"'<>")
    given = [text, request.branch, request.folder, request.endpoint]
    if not text or any(
        len(each) > _MAX_CHARACTERS or re.search("[\0-\x1f]", each) for each in given
    ):
        raise InvalidInput(_NO_ADDRESS, field="address")
    source = pb.Source(kind=request.kind, branch=request.branch.strip() or None)
    source.MergeFrom(pb.Source(folder=request.folder.strip().strip("/") or None))
    if source.branch or source.folder:
        source.kind = source.kind or pb.SOURCE_KIND_GIT
    credentials = None
    if text.startswith("file://"):
        text = unquote(urlsplit(text).path)
    if text.startswith("~") or Path(text).is_absolute():
        _understand_path(source, text)
    else:
        text = f"https://{text}" if _BARE_SITE.match(text) else text
        _understand_remote(source, text, request.endpoint.strip())
        url = urlsplit(text if "://" in text else "")
        if url.password or (url.username and not Location.of(text).user):
            user, password = unquote(url.username or ""), unquote(url.password or "")
            credentials = pb.SourceCredentials(user=user, password=password)
    _check_fits(source, bool(request.endpoint))
    return source, credentials


def root_of(source: pb.Source) -> str:
    """What the names of its documents begin with."""
    root = source.address
    if source.kind == pb.SOURCE_KIND_WEBSITE:
        root = Location.of(root).place
    elif not is_local(source):
        at = Location.of(root)
        root = f"{at.place}/{unquote(at.path).strip('/')}"
        if source.kind == pb.SOURCE_KIND_GIT:
            root = root.removesuffix(".git")
        elif source.kind == pb.SOURCE_KIND_S3:
            root = source.address
    root += f"@{source.branch}" if source.branch else ""
    return f"{root.rstrip('/')}/" + (f"{source.folder}/" if source.folder else "")


def _understand_path(source: pb.Source, text: str) -> None:
    path = Path(os.path.normpath(os.path.expanduser(text)))  # noqa: PTH111 (Path's may raise)
    if not path.is_absolute():
        raise InvalidInput("Its ~ names no user's home. Give the whole path.", field="address")
    source.kind = source.kind or (
        pb.SOURCE_KIND_GIT if path.name.endswith(".git") else pb.SOURCE_KIND_FOLDER
    )
    if source.kind not in (pb.SOURCE_KIND_FOLDER, pb.SOURCE_KIND_GIT):
        raise _mismatch(source)
    source.address = (path.parent if path.name == ".git" else path).as_posix()


def _understand_remote(source: pb.Source, text: str, endpoint: str) -> None:
    at = Location.of(text)
    implied = _SCHEMES.get(text.partition("://")[0].lower(), (None,))[0]
    if "://" not in text:
        at, implied = _understand_scp(source, at)
    elif at.scheme == "ssh" and source.kind == pb.SOURCE_KIND_SFTP:
        at, implied = replace(at, scheme="sftp"), source.kind
    elif not implied and at.scheme not in ("http", "https"):
        raise InvalidInput(_NO_ADDRESS, field="address")
    source.kind = source.kind or implied or _kind_on_the_web(at)
    web_kinds = (pb.SOURCE_KIND_GIT, pb.SOURCE_KIND_WEBSITE, pb.SOURCE_KIND_WEBDAV)
    if source.kind not in ([implied] if implied else [*web_kinds, pb.SOURCE_KIND_S3]):
        raise _mismatch(source)

    path = quote(at.path, safe="/%~@:+,=!$&'()*;")
    if source.kind == pb.SOURCE_KIND_S3:
        _understand_bucket(source, at, text, endpoint)
    elif source.kind == pb.SOURCE_KIND_WEBSITE:
        query = urlsplit(text).query
        if any(_SECRET_IN_A_QUERY.fullmatch(name) for name, _ in parse_qsl(query)):
            raise InvalidInput(
                "The address has a key in its query, which citations would show. Leave that out.",
                field="address",
            )
        source.address = str(replace(at, path=path + (f"?{query}" if query else "")))
    elif source.kind == pb.SOURCE_KIND_GIT and at.scheme in ("http", "https"):
        page = forges.page_at(at.host, path)
        source.address = str(replace(at, path=page.repository))
        if page.branch and (source.branch or source.folder):
            raise InvalidInput(
                "The address names a branch already. Give the repository's own, or no branch and "
                "no folder beside it.",
                field="address",
            )
        source.MergeFrom(pb.Source(branch=page.branch or None, folder=page.folder or None))
    else:
        written = at.path if source.kind == pb.SOURCE_KIND_GIT else path
        source.address = str(replace(at, path=written.rstrip("/") or "/"))


def _understand_scp(source: pb.Source, at: Location) -> tuple[Location, pb.SourceKind.ValueType]:
    if source.kind == pb.SOURCE_KIND_SFTP and at.path.startswith("/"):
        return replace(at, scheme="sftp"), source.kind
    if (
        source.kind == pb.SOURCE_KIND_GIT
        or at.user == "git"
        or at.path.rstrip("/").endswith(".git")
    ):
        return at, pb.SOURCE_KIND_GIT
    if not at.user:
        raise InvalidInput(_NO_ADDRESS, field="address")
    raise InvalidInput(
        "USER@HOST:PATH may be a repository or a folder. Set the kind to git, or write "
        "sftp://USER@HOST/ABSOLUTE/PATH.",
        field="address",
    )


def _kind_on_the_web(at: Location) -> pb.SourceKind.ValueType:
    if forges.is_repository(at.host, at.path):
        return pb.SOURCE_KIND_GIT
    if _AMAZON.fullmatch(at.host):
        return pb.SOURCE_KIND_S3
    is_nextclouds = re.search(r"/remote\.php/(?:web)?dav(?:/|$)", at.path)
    return pb.SOURCE_KIND_WEBDAV if is_nextclouds else pb.SOURCE_KIND_WEBSITE


def _understand_bucket(source: pb.Source, at: Location, text: str, endpoint: str) -> None:
    if at.scheme == "s3":  # Such an address is not percent-encoded, and a key may hold # or ?.
        bucket, prefix = at.host, text.partition("://")[2].partition("/")[2]
    else:
        amazon = _AMAZON.fullmatch(at.host)
        named = f"{amazon[1]}/" if amazon and amazon[1] else ""
        bucket, _, prefix = (named + unquote(at.path).lstrip("/")).partition("/")
        endpoint = endpoint or ("" if amazon else str(replace(at, path="/")))
    if not _HOST.fullmatch(bucket) or (at.scheme == "s3" and at.port):
        raise InvalidInput(
            "Write it as s3://BUCKET/FOLDER, and give a server of your own as the endpoint.",
            field="address",
        )
    source.address = f"s3://{bucket}/{prefix.strip('/')}".rstrip("/")
    if endpoint:
        server = Location.of(endpoint if "://" in endpoint else f"https://{endpoint}")
        if server.scheme not in ("http", "https") or "@" in endpoint:
            raise InvalidInput(
                "The endpoint should be a URL such as https://minio.example.com:9000, with no "
                "credentials.",
                field="endpoint",
            )
        source.endpoint = str(server).rstrip("/")


def _check_fits(source: pb.Source, has_endpoint: bool) -> None:
    if (source.branch or source.folder) and source.kind != pb.SOURCE_KIND_GIT:
        raise InvalidInput("Only a git repository has a branch or a folder.", field="branch")
    if has_endpoint and source.kind != pb.SOURCE_KIND_S3:
        raise InvalidInput("Only S3 storage has an endpoint.", field="endpoint")
    if re.search(r"^-|[\s:*?\[\\^~]|\.\.", source.branch):
        raise InvalidInput("That cannot be the name of a branch or a tag.", field="branch")
    if {".", ".."} & set(source.folder.split("/")):
        raise InvalidInput("Give the folder's path from the repository's top.", field="folder")


def _mismatch(source: pb.Source) -> InvalidInput:
    kind = word_for(pb.SourceKind, source.kind)
    return InvalidInput(f"That address cannot be of the kind '{kind}'.", field="kind")

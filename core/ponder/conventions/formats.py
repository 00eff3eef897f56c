"""Which files Ponder reads, going by their names. Clients use it to choose what to send."""

import hashlib
import re
from pathlib import PurePosixPath

MAX_FILE_BYTES = 256 * 2**20
"""The size of one file."""
MAX_RECORDING_BYTES = 4 * 2**30
"""The size of one recording."""

SUFFIXES = {
    "pdf": "pdf",
    "docx": "docx docm",
    "pptx": "pptx pptm",
    "xlsx": "xlsx xlsm",
    "xls": "xls",
    "odt": "odt",
    "odp": "odp",
    "ods": "ods",
    "rtf": "rtf",
    "epub": "epub",
    "picture": "png jpg jpeg tif tiff webp bmp",
    "eml": "eml",
    "msg": "msg",
    "mbox": "mbox",
    "zip": "zip",
    "csv": "csv tsv",
    "html": "html htm xhtml",
    "markdown": "md markdown mdx",
    "rst": "rst",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "recording": "mp3 m4a wav ogg oga opus flac aac mp4 m4v mov webm mkv",
    "captions": "vtt srt sbv",
    "text": "txt text log adoc org tex",
    "code": "bash bat c cc cfg cjs clj cmake conf cpp cs css cu cxx dart el erl ex exs fs go "
    "gradle graphql groovy h hpp hs ini java jl js jsx kt kts lua m mjs ml php pl properties "
    "proto ps1 py pyi r rb rs scala scss sh sol sql svelte swift tf toml ts tsx vb vue xml yaml "
    "yml zig zsh",
}
NAMES = {
    "text": "authors changelog changes contributing copying install licence license news notes "
    "notice readme todo",
    "code": "dockerfile gemfile jenkinsfile justfile makefile rakefile",
}
_BY_SUFFIX = {f".{suffix}": kind for kind, all_ in SUFFIXES.items() for suffix in all_.split()}
_BY_NAME = {name: kind for kind, all_ in NAMES.items() for name in all_.split()}
EXTENSIONS = sorted(_BY_SUFFIX)
# A file inside one of these is a document with an id such as `export.zip#notes/leave.md`.
CONTAINERS = ("zip", "mbox", "eml", "msg")
# Their bytes are text as they stand.
TEXTUAL = ("csv", "html", "markdown", "rst", "json", "jsonl", "captions", "text", "code", "eml")
_CONTAINER_IN_ID = re.compile(rf".*\.(?:{'|'.join(CONTAINERS)})#", re.IGNORECASE | re.DOTALL)

# Files that hold words, and what to make of them so that Ponder can read those.
_REMEDIES = {
    "doc pages wpd": "Save it as .docx or .pdf.",
    "ppt": "Save it as .pptx or .pdf.",
    "xlsb numbers": "Save it as .xlsx or .csv.",
    "mobi djvu xps ps mht one": "Save it as .pdf.",
    "7z rar tar tgz gz": "Unpack it first, or save it as .zip.",
    "wma wmv avi aif aiff amr 3gp mpg mpeg": "Save it as .mp3 or .mp4.",
}
_REMEDY = {f".{suffix}": remedy for all_, remedy in _REMEDIES.items() for suffix in all_.split()}


def path_of(name: str) -> PurePosixPath:
    """A file's name, from whichever system sent it."""
    return PurePosixPath(name.replace("\\", "/"))


def format_of(name: str) -> str | None:
    path = path_of(name)
    return _BY_SUFFIX.get(path.suffix.lower()) or _BY_NAME.get(path.name.lower())


def file_of(document_id: str, source: str) -> str:
    """The name that says what kind of file a document was, even one that came inside another."""
    if format_of(source) not in CONTAINERS:
        return source or document_id
    outer = _CONTAINER_IN_ID.match(document_id)
    return document_id[outer.end() if outer else 0 :]


def holds_words(name: str) -> bool:
    """Whether a file that Ponder cannot read is of a kind that its owner would miss."""
    return path_of(name).suffix.lower() in _REMEDY


def why_unsupported(name: str) -> str:
    suffix = path_of(name).suffix.lower()
    remedy = _REMEDY.get(suffix, "If it holds text, save it as .txt, .pdf or .docx.")
    return f"Ponder cannot read {suffix or 'extensionless'} files. {remedy}"


def refusals() -> dict[str, str]:
    return {suffix: why_unsupported(f"a{suffix}") for suffix in _REMEDY}


def fingerprint_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def why_too_large(size: int, name: str = "") -> str | None:
    if format_of(name) == "recording":
        limit = f"{MAX_RECORDING_BYTES >> 30} GiB for one recording. Send only its sound"
        return f"It is over the limit of {limit}." if size > MAX_RECORDING_BYTES else None
    if size <= MAX_FILE_BYTES:
        return None
    return f"It is over the limit of {MAX_FILE_BYTES >> 20} MiB for one file. Split it."

"""Tells a file that holds credentials from one that only speaks of them.

Prose is skipped only for a key that nothing else looks like, since a manual is full of passwords
that are examples. In settings and code, a value beside the word is enough.
"""

import re

from ponder.conventions.formats import format_of, path_of

HOLDS_CREDENTIALS = "It holds credentials."
# Credentials come in small files, or at the head of a large one.
SCANNED_BYTES = 2**20

_PACKED = ("pdf", "docx", "pptx", "xlsx")
_SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml"}
_TABLES_AND_NOTES = {".txt", ".csv", ".tsv", ".xlsx"}
_NAMES = re.compile(r"(?:.*[-_. ])?(?:credentials?|creds|passwords?|api[-_]?keys?)(?:\.\w+)?", re.I)
_NAMES_OF_SETTINGS = re.compile(
    r"(?:.*[-_.])?(?:secrets?|service[-_]?account[-_]?key)(?:\.\w+)?|client_secret.*", re.I
)
_KEYS = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]{0,200}?[A-Za-z0-9+/]{60}"
    r"|A[KS]IA[A-Z2-7]{16}\b"  # Amazon
    r"|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-\d{8,}-[\w-]{20,}"  # Slack
    r"|sk_live_\w{24,}|rk_live_\w{24,}"  # Stripe
    r"|sk-(?:(?:proj|ant|svcacct)-[\w-]{40,}|[A-Za-z0-9]{48})"  # OpenAI, Anthropic
    r"|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z]{34}|pypi-AgE[\w-]{50,}"
)
_MADE_UP = re.compile(r"example|x{5}|0{8}|12345678|abcdefg", re.IGNORECASE)
_WORD = r"pass(?:word|wd|phrase)|secret(?:[-_]?key)?(?:_base)?|(?:api|access|private)[-_]?key"
_ASSIGNED = re.compile(
    rf"""(?:(?P<sure>{_WORD}|_pass|_pwd)|token)["']?[ \t]*(?:=>|:=|[:=>])[ \t]*"""
    r"""(?:(?P<quote>["'])(?P<quoted>[^\n]{1,2000}?)(?P=quote)"""
    r"""|(?P<bare>[^\s"'<;,]+)[ \t]*(?=[\r\n<;#]|\Z))""",
    re.IGNORECASE,
)
_HINT = re.compile("pass|pwd|secret|key|token")
_IN_A_URL = re.compile(r"://[^\s:/@]{0,100}:([^\s/@]{3,200})@")
# A reference to a value that is kept elsewhere, a blank to fill in, or a label in a form.
_NO_VALUE = re.compile(
    r"^[$%{<\[(!*&#|>~/.@]|[{(]|(?-i:^[A-Z][^\W\dA-Z_]+(?:$|[ :…])|^[A-Z_]+$)"
    r"|pass(?:word|wd)?\b|secret\b|token\b|key\b|change|your|example|sample|dummy|xxx|\.\.\.|\*\*"
    r"|^(?:true|false|null|none|nil|yes|no|str|string|required|optional|test)$",
    re.IGNORECASE,
)
_PASSWORD_COLUMN = re.compile(
    r'(?:^|[,;\t|])"?(?:\w+_)?(?:password|secret access key)"?\s*(?:[,;\t|]|$)', re.I
)


def is_named_for_credentials(name: str) -> bool:
    """`secrets.md` and `credentials.py` are more likely to be about them."""
    stem, suffix = path_of(name).stem, path_of(name).suffix.lower()
    if suffix in _SETTINGS and _NAMES_OF_SETTINGS.fullmatch(stem):
        return True
    return suffix in _SETTINGS | _TABLES_AND_NOTES and bool(_NAMES.fullmatch(stem))


def holds_credentials(name: str, content: bytes) -> bool:
    kind = format_of(name)
    if kind in _PACKED:
        return False
    # Whatever its encoding, what is looked for is ASCII.
    text = content[:SCANNED_BYTES].replace(b"\0", b"").decode(errors="replace")
    if any(map(_is_a_key, _KEYS.finditer(text))):
        return True
    if kind == "csv":
        return bool(_PASSWORD_COLUMN.search(text.lstrip("\ufeff\ufffd").partition("\n")[0]))
    if kind not in ("code", "json"):
        return False
    if any(not _NO_VALUE.search(password) for password in _IN_A_URL.findall(text)):
        return True
    suffix = path_of(name).suffix.lower()
    # Several times faster than the pattern alone.
    lines = (line for line in text.split("\n") if _HINT.search(line.lower()))
    return any(_is_a_secret(found, suffix) for line in lines for found in _ASSIGNED.finditer(line))


def _is_a_key(found: re.Match[str]) -> bool:
    """And not some letters in the middle of an encoded picture."""
    before = found.string[max(0, found.start() - 1) : found.start()]
    return (found[0][0] == "-" or not re.match(r"[\w+/-]", before)) and not _MADE_UP.search(
        found[0]
    )


def _is_a_secret(found: re.Match[str], suffix: str) -> bool:
    # In most code, what has no quotes is the name of something.
    bare = found["bare"] if suffix in (*_SETTINGS, ".sh", ".bash", ".zsh") else None
    value = found["quoted"] or bare or ""
    if len(value) < 4 or _NO_VALUE.search(value):
        return False
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) and " " not in value
    if not found["sure"]:  # A token may also be a piece of text.
        return mixed and len(value) >= 16
    return mixed or (suffix in _SETTINGS and value.isascii())

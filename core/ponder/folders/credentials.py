"""Tells a file that holds credentials from one that only speaks of them.

In settings and code, a value beside the word is enough. A manual is full of passwords that are
examples, so prose needs a key that nothing else looks like, or a setting outside its code blocks.
"""

import re

from ponder.conventions.formats import TEXTUAL, format_of, path_of

HOLDS_CREDENTIALS = "It holds credentials."
# Credentials come in small files, or at the head of a large one.
SCANNED_BYTES = 2**20

_SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml"}
_SHELLS = {".sh", ".bash", ".zsh", ".bat", ""}  # The last is a Dockerfile's or a Makefile's.
_TABLES_AND_NOTES = {".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods"}
_NAMES = re.compile(r"(?:.*[-_. ])?(?:credentials?|creds|passwords?|api[-_]?keys?)(?:\.\w+)?", re.I)
_NAMES_OF_SETTINGS = re.compile(
    r"(?:.*[-_.])?(?:secrets?|service[-_]?account[-_]?key)(?:\.\w+)?|client_secret.*", re.I
)
_NAMES_OF_NOTES = re.compile(rf"{_NAMES.pattern}|secrets?|logins?", re.I)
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
_WORD = (
    r"pass(?:word|wd|phrase)|secret(?:[-_]?key)?(?:_base)?|(?:\b|_)(?:pass|pwd)"
    r"|(?:api|access|account|private|encryption|signing|master)[-_]?key"
)
_ASSIGNED = re.compile(
    rf"""(?:(?P<sure>{_WORD}|identified by)|token|\bauth|authorization)"""
    # Also as in define('PASSWORD', 'x'), key="password" value="x" and SQL's PASSWORD 'x'.
    r"""(?:["']?[ \t]*(?:=>|:=|[:=>])|(?P<loose>["'],|["'] value=|(?= ')))[ \t]*"""
    r"""(?:(?P<quote>["'])(?:Bearer |Basic )?(?P<quoted>[^\n]{1,2000}?)(?P=quote)"""
    r"""|(?:Bearer |Basic )?(?P<bare>[^\s"'<;,]+),?[ \t]*(?=[\r\n<;#"']|\Z))""",
    re.IGNORECASE,
)
_HINT = re.compile("pass|pwd|secret|key|token|auth|identified")
_IN_A_URL = re.compile(r"://[^\s:/@]{0,100}:([^\s/@]{3,200})@")
# A reference to a value that is kept elsewhere, or a blank to fill in.
_NO_VALUE = re.compile(
    r"^(?:[{<\[(|>~/.]|[$%#][{(]|(?-i:[$%@][A-Z_][A-Z\d_]*%?$)|[$*&!][a-z_.-]+\d?$)|\$\{|\{\{|\{\w*\}"
    r"|^[a-z_][\w.]*[(\[].*[)\]]$|change|your|example|sample|dummy|xxx|\.\.\.|\*\*",
    re.IGNORECASE,
)
# A label in a form, a variable's name or a type, unless it has a digit.
_ONLY_A_WORD = re.compile(
    r"^[$%!*&#@]|[{(]|(?-i:^[A-Z][^\W\dA-Z_]+(?:$|[ :…])|^[A-Z_]+$)"
    r"|^(?:my|the|new|old|db|user|admin)?[-_ ]?(?:pass(?:word|wd)?|secret|token|key)$"
    r"| (?:pass(?:word|wd)?|secret|token|key)\b"
    r"|^(?:true|false|null|none|nil|yes|no|str|string|required|optional|test)$",
    re.IGNORECASE,
)
_FENCED = re.compile(r"^(```|~~~|----|#\+begin_).*?(?:^(?:\1|#\+end_)|\Z)", re.M | re.S | re.I)
_SETTING_LINE = re.compile(r"^(?:export |[-*] )?[\w.-]+[ \t]*[:=][ \t]*\S+[ \t\r]*$", re.M)
_PASSWORD_COLUMN = re.compile(r"(?:\w+[_ ])?passwords?|secret access key", re.I)
_TOP_ROWS = 30


def is_named_for_credentials(name: str) -> bool:
    """`secrets.md` and `credentials.py` are more likely to be about them."""
    stem, suffix = path_of(name).stem, path_of(name).suffix.lower()
    if suffix in _SETTINGS and _NAMES_OF_SETTINGS.fullmatch(stem):
        return True
    return suffix in _SETTINGS | _TABLES_AND_NOTES and bool(_NAMES.fullmatch(stem))


def holds_credentials(name: str, content: bytes) -> bool:
    kind = format_of(name)
    if kind and kind not in TEXTUAL:
        return False
    # What is looked for is ASCII, and PowerShell appends UTF-16 to a file of any encoding.
    text = content[:SCANNED_BYTES].replace(b"\0", b"").decode(errors="replace")
    text = text.lstrip("\ufeff\ufffd")  # A byte order mark.
    if any(map(_is_a_key, _KEYS.finditer(text))):
        return True
    if kind == "csv":
        return _has_password_column(text)
    path = path_of(name)
    suffix = path.suffix.lower()
    is_prose = kind not in ("code", "json") and (kind != "jsonl" or '"text"' in text)
    if is_prose and suffix != ".log" and not _NAMES_OF_NOTES.fullmatch(path.stem):
        text = "\n".join(_SETTING_LINE.findall(_FENCED.sub("", text)))
    if any(_is_a_value(password, may_be_a_word=True) for password in _IN_A_URL.findall(text)):
        return True
    # In most code, what has no quotes is the name of something.
    takes_bare = is_prose or suffix in (*_SETTINGS, *_SHELLS)
    # Several times faster than the pattern alone.
    lines = (line for line in re.split("[\r\n]", text) if _HINT.search(line.lower()))
    found = (each for line in lines for each in _ASSIGNED.finditer(line))
    return any(_is_a_secret(each, takes_bare, suffix in _SETTINGS) for each in found)


def _has_password_column(table: str) -> bool:
    """Under a title, a header has no figures, and is the widest so far or heads passwords."""
    lines = table.splitlines()[:_TOP_ROWS]
    rows = [[cell.strip(' "') for cell in re.split(r"[,;\t|]", line)] for line in lines]
    widths = [sum(map(bool, row)) for row in rows]
    return any(
        widths[at] > max(widths[:at], default=0)
        or any(_is_a_value("".join(r[column:][:1]), may_be_a_word=False) for r in rows[at + 1 :])
        for at, row in enumerate(rows)
        for column, cell in enumerate(row)
        if _PASSWORD_COLUMN.fullmatch(cell) and not (at and re.search(r"\d", lines[at]))
    )


def _is_a_key(found: re.Match[str]) -> bool:
    """And not some letters in the middle of an encoded picture."""
    before = found.string[max(0, found.start() - 1) : found.start()]
    return (found[0][0] == "-" or not re.match(r"[\w+/-]", before)) and not _MADE_UP.search(
        found[0]
    )


def _is_a_secret(found: re.Match[str], takes_bare: bool, in_settings: bool) -> bool:
    is_loose = found["loose"] is not None
    value = found["quoted"] or (found["bare"] if takes_bare and not is_loose else "")
    if not found["sure"]:  # A token may also be a piece of text.
        return len(value) >= 16 and _is_a_value(value, may_be_a_word=False)
    return len(value) >= 4 and _is_a_value(value, may_be_a_word=in_settings and not is_loose)


def _is_a_value(value: str, *, may_be_a_word: bool) -> bool:
    if _NO_VALUE.search(value):
        return False
    if re.search(r"\d", value) and re.search("[A-Za-z]", value) and " " not in value:
        return True
    return may_be_a_word and value.isascii() and not _ONLY_A_WORD.search(value)

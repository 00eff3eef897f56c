"""Word's fields that are drawn from their code, and so have no saved result."""

import re

from ponder_retrieval.reading.office.line import Line, Look

_SYMBOL = re.compile(r'SYMBOL\s+(0x[\da-f]{1,4}|\d{1,4})\b(?:.*?\\f\s*"([^"]*)")?', re.I)
_BUTTON = re.compile(r"(?:MACRO|GOTO)BUTTON\s+\S+\s+(.*)", re.I | re.S)
_FRACTION = re.compile(r"EQ\s+\\f\s*\((\w+)\s*[,;]\s*(\w+)\)", re.I)
_NUMBER = re.compile(r"(?:AUTONUM(?:LGL|OUT)?|LISTNUM)\b", re.I)


def add_from_code(line: Line, code: str, look: Look) -> None:
    code = code.strip()
    if look.hidden:
        return
    if symbol := _SYMBOL.match(code):
        number = int(symbol[1], 16 if "x" in symbol[1].lower() else 10)
        line.add(chr(number), look._replace(font=symbol[2] or look.font))
    elif button := _BUTTON.match(code):
        line.add(button[1], look)
    elif fraction := _FRACTION.fullmatch(code):
        line.add_apart(f"{fraction[1]}/{fraction[2]}", look)
    elif code.upper().startswith("EQ "):
        line.leave_out("equation")
    elif _NUMBER.match(code):
        line.leave_out("automatic number")
    elif code.upper() in ("FORMCHECKBOX", "FORMDROPDOWN"):  # Saved without its state.
        line.leave_out("form field")

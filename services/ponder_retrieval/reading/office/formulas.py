"""Writes an equation on one line, from Office's markup or from MathML."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from ponder_retrieval.reading.office.elements import attribute, child, children, is_on, name_of
from ponder_retrieval.reading.office.symbols import moved_in_font

_ONE_TERM = re.compile(r"[-−]?(?:\d+(?:[.,]\d+)*|[^\W\d]+|\S)|\([^()]*\)")
_MATHEMATICAL_LETTER = re.compile("[\U0001d400-\U0001d7ff\u210e]")
_UNSEEN_OPERATOR = re.compile("[\u2061-\u2064]")
_NO_BAR = re.compile(r"0+(?:\.0*)?[a-z%]*")
_RELATION = re.compile("^[=<>≤≥≠≈≡]")
_ACCENTS = frozenset("˙¨^ˆ~˜¯‾ˇ→")
# It follows a term that must not take in what comes next: 1/2 and then x is not 1/2x.
_END = "\x1f"


def from_office(math: Any) -> str:
    return _finished(_office(math))


def is_struck(math: Any) -> bool:
    """Whether any of it is, and so is missing from its line."""
    return any(map(is_on, math.iter("{*}strike", "{*}dstrike")))


def from_mathml(math: Any) -> str:
    return _finished(_mathml(math))


def _office(element: Any) -> str:
    def part(name: str) -> str:
        return "".join(map(_office, children(element, name)))

    def sign(path: str, usual: str) -> str:
        return usual if child(element, path) is None else attribute(element, path)

    match name := name_of(element):
        case "t":
            return moved_in_font(element.text or "", "Symbol")
        case "del" | "moveFrom":
            return ""
        case "r" if is_struck(element) or any(is_on(p, "vanish") for p in children(element, "rPr")):
            return ""
        case "f" if attribute(element, "fPr/type") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSub" | "sSup" | "sSubSup":
            return _scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripted(_END, part("sub"), part("sup")) + part("e")
        case "limLow":
            return _scripted(part("e"), part("lim"), "")
        case "limUpp":
            return _scripted(part("e"), "", part("lim"))
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripted(sign('naryPr/chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            inside = sign("dPr/sepChr", "|").join(map(_office, children(element, "e")))
            return sign("dPr/begChr", "(") + inside + sign("dPr/endChr", ")")
        case "func":
            return _END + part("fName") + _END + part("e")
        case "acc":
            return _term(part("e")) + sign("accPr/chr", "\u0302")
        case "bar":
            return _term(part("e")) + "\u0305"
        case "m" | "eqArr" | "mr" | "oMathPara":
            return _listed(map(_office, element), ", " if name == "mr" else "; ")
    return "".join(map(_office, element))


def _mathml(element: Any) -> str:
    parts = [_mathml(inner) for inner in element.iterchildren("{*}*")]
    first, second, third = [*parts, "", "", ""][:3]
    match name := name_of(element):
        case "mi" | "mn" | "mo" | "mtext" | "ms":
            text = (element.text or "").strip()
            return _END + text + _END if len(text) > 1 and text[0].isalpha() else text
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
        case "mspace":
            return " "
        case "mfrac" if _NO_BAR.fullmatch(element.get("linethickness", "1")):  # A binomial.
            return f"{first}; {second}"
        case "mfrac":
            return _fraction(first, second)
        case "mover" if element.get("accent") == "true" or second in _ACCENTS:
            return _term(first) + second
        case "msub" | "munder" | "msubsup" | "munderover" | "mmultiscripts" if len(parts) < 4:
            return _scripted(first, second, third)
        case "mmultiscripts":
            return _listed(parts, " ")
        case "msup" | "mover":
            return _scripted(first, "", second)
        case "msqrt":
            return _root("".join(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return f"{element.get('open', '(')}{_listed(parts, ', ')}{element.get('close', ')')}"
        case "mtr" if any(_RELATION.search(cell) for cell in parts):  # Aligned, and no matrix.
            return "".join(parts)
        case "mtable" | "mtr":
            return _listed(parts, ", " if name == "mtr" else "; ")
    return "".join(parts)


def _fraction(above: str, below: str) -> str:
    return f"{_END}{_term(above)}/{_term(below)}{_END}"


def _scripted(base: str, low: str, high: str) -> str:
    if high in ("∘", "°", "′", "″") and not low:
        return base + high.replace("∘", "°")
    scripts = [mark + _term(script) for mark, script in (("_", low), ("^", high)) if script]
    whole = _term(base) if base.endswith(_END) and "/" in base else base.rstrip(_END) or base
    return whole + "".join(scripts) + _END


def _root(radicand: str, degree: str) -> str:
    return f"{_term(radicand)}^(1/{_term(degree)})" if degree else f"√{_term(radicand)}{_END}"


def _listed(parts: Iterable[str], separator: str) -> str:
    return separator.join(filter(None, parts))


def _term(written: str) -> str:
    term = _finished(written)
    return term if not term or _ONE_TERM.fullmatch(term) else f"({term})"


def _finished(written: str) -> str:
    plain = _MATHEMATICAL_LETTER.sub(lambda one: unicodedata.normalize("NFKC", one[0]), written)
    spaced = re.sub(rf"(?<=[\w)]){_END}+(?=[\w√^_])", " ", _UNSEEN_OPERATOR.sub(_END, plain))
    return spaced.replace(_END, "").strip()

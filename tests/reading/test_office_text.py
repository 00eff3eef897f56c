"""What the readers of word processors' files share: runs, numerals, equations and diagrams."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.formulas import from_mathml, from_office
from ponder_retrieval.reading.office.line import Line, Look
from ponder_retrieval.reading.office.numerals import numeral
from tests.support.packages import read_one, word_file

UP, DOWN, STRUCK = Look(shift="^"), Look(shift="_"), Look(struck=True)


def joined(runs):
    line = Line(Draft())
    for run in runs:
        line.add(*run if isinstance(run, tuple) else [run])
    return str(line)


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (["10", ("-", UP), ("6", UP)], "10^-6"),
        (["2", ("n", UP), " (1+r)", ("2", UP), " s", ("-1", UP)], "2^n (1+r)^2 s^-1"),
        (["101", ("2", DOWN)], "101_2"),
        (["in 2005.", ("4", UP)], "in 2005.^4"),
        (["3", ("1", UP), "/", ("4", DOWN)], "3 1/4"),
        ([("1", UP), "2020"], "1 2020"),
        (["21", ("st", UP), " m", ("2", UP)], "21st m2"),
        (["£", ("500", STRUCK), "750"], "£750"),
        (["10", (" or 11 ", STRUCK), "12"], "10 12"),
        (["now", (" or never", STRUCK), "."], "now."),
    ],
)
def test_runs_join_as_they_look(runs, shown):
    assert joined(runs) == shown


@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["", "^", "_"])), max_size=8))
def test_numbers_at_different_heights_never_merge(numbers):
    apart = [n for at, n in enumerate(numbers) if not at or n[1] != numbers[at - 1][1]]
    shown = joined((str(number), Look(shift=shift)) for number, shift in apart)
    assert re.findall(r"\d+", shown) == [str(number) for number, _ in apart]


@pytest.mark.parametrize(
    ("number", "style", "shown"),
    [
        (1994, "upperRoman", "MCMXCIV"),
        (28, "lowerLetter", "bb"),
        (112, "ordinal", "112th"),
        (40, "ordinalText", "Fortieth"),
        (21, "cardinalText", "Twenty-one"),
        (7, "001", "007"),
        (12, "chineseCounting", "十二"),
        (101, "chineseCountingThousand", "一百零一"),
        (110, "japaneseCounting", "百十"),
        (10**9, "lowerRoman", "1000000000"),
    ],
)
def test_numerals(number, style, shown):
    assert numeral(number, style) == shown


@pytest.mark.parametrize(
    ("math", "line"),
    [
        ("[3]<f><num>[1]</num><den>[4]</den></f>[5]", "3 1/4 5"),
        ("<f><num>[a+b]</num><den>[2a]</den></f>", "(a+b)/(2a)"),
        ("<sSup><e>[10]</e><sup>[2]</sup></sSup>[3]", "10^2 3"),
        ("<rad><deg>[3]</deg><e>[8]</e></rad>[+]<rad><deg/><e>[2]</e></rad>", "8^(1/3)+√2"),
        ('<nary><naryPr><chr val="∑"/></naryPr><sub>[i=1]</sub><e>[i]</e></nary>', "∑_(i=1) i"),
        ("<d><e><m><mr><e>[1]</e><e>[2]</e></mr><mr><e>[3]</e></mr></m></e></d>", "(1, 2; 3)"),
        ("[x=]<del>[5]</del>[7]", "x=7"),
    ],
)
def test_an_equation_is_written_on_one_line(math, line):
    written = math.replace("[", "<r><t>").replace("]", "</t></r>")
    assert from_office(etree.fromstring(f"<oMath>{written}</oMath>")) == line


def test_mathml_is_written_alike():
    power = "<msup><mi>x</mi><mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msup>"
    math = f"<math><mi>sin</mi><mfrac>{power}<mn>2</mn></mfrac><annotation>no</annotation></math>"
    assert from_mathml(etree.fromstring(math)) == "sin(x^(n+1))/2"


def test_a_diagram_follows_its_links_even_round_a_loop():
    points = "".join(f'<pt modelId="{n}"><t><p><r><t>{n}</t></r></p></t></pt>' for n in "CBA")
    links = "".join(
        f'<cxn srcId="{above}" destId="{below}" srcOrd="{order}"/>'
        for above, below, order in ("AC1", "AB0", "CB0", "CC1")
    )
    diagram = f"<dataModel><ptLst>{points}</ptLst><cxnLst>{links}</cxnLst></dataModel>"
    content = word_file('<p><r><drawing><relIds dm="data"/></drawing></r></p>', data=diagram)
    assert read_one("a.docx", content).text == "- A\n   - B\n   - C"


@pytest.mark.parametrize(
    ("math", "line"),
    [
        ('<mfenced><mfrac linethickness="0">[n][k]</mfrac></mfenced>', "(n; k)"),
        ("<mover>[x]<mo>˙</mo></mover>", "x˙"),
        ("<mtable><mtr><mtd>[x]</mtd><mtd><mo>=</mo></mtd><mtd>[y]</mtd></mtr></mtable>", "x=y"),
    ],
)
def test_what_only_looks_like_a_fraction_a_power_or_a_matrix_is_none(math, line):
    written = math.replace("[", "<mi>").replace("]", "</mi>")
    assert from_mathml(etree.fromstring(f"<math>{written}</math>")) == line

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from ponder.v1.documents_pb2 import BLOCK_KIND_ROW
from ponder_retrieval.reading import read_file
from tests.support.office import fill, parts, read
from tests.support.packages import read_one, word_file

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def test_word_keeps_headings_lists_and_tables_in_order():
    made = docx.Document()
    made.add_heading("Handbook", 0)
    made.add_heading("Setup", 1)
    made.add_heading("Proxy", 2)
    made.add_paragraph("Open it.", "List Number")
    made.add_paragraph("Close it.", "List Number")
    fill(made.add_table(2, 3), [("Host", "Port", "Owner"), ("gate", "3128", "Ada")])
    made.add_heading("Facts", 1)
    fill(made.add_table(2, 2), [("Owner", "Ada"), ("Budget", "900")])
    document = read("a.docx", made)
    assert document.title == "Handbook"
    assert parts(document) == [
        (
            0,
            "Setup > Proxy",
            "1. Open it.\n2. Close it.\n\n| Host: gate | Port: 3128 | Owner: Ada |",
        ),
        (0, "Facts", "| Owner | Ada |\n| Budget | 900 |"),
    ]


def test_tracked_changes_are_read_as_accepted():
    made = docx.Document()
    paragraph = made.add_paragraph("Due on ")._p
    for change in (
        "<del{}><r><delText>Monday</delText></r></del>",
        "<ins{}><r><t>Friday</t></r></ins>",
    ):
        paragraph.append(etree.fromstring(change.format(f' xmlns="{WORD}"')))
    assert read("a.docx", made).text == "Due on Friday"


def test_a_part_that_is_parsed_whole_has_a_lower_limit(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_PARSED_BYTES", 2**20)
    made = docx.Document()
    made.add_paragraph("word " * 2**18)
    assert "over the limit of 1 MiB" in read("a.docx", made).error


def test_an_exponent_does_not_run_into_its_number():
    made = docx.Document()
    paragraph = made.add_paragraph("10")
    paragraph.add_run("0 or 10")
    paragraph.add_run("6").font.superscript = True
    [page] = read_file("a.html", b"<p>10<b>0</b> or 10<sup>6</sup>")
    assert read("a.docx", made).text == page.text == "100 or 10^6"


def text_of(body, **others):
    return read_one("a.docx", word_file(body, **others)).text


def run(words, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{words}</t></r>"


def p(inner, properties=""):
    return f"<p><pPr>{properties}</pPr>{inner if '<' in inner else run(inner)}</p>"


def clause(depth, list_id=1, words="x", more=""):
    return p(words, f'<numPr><ilvl val="{depth}"/><numId val="{list_id}"/></numPr>{more}')


def numbering(*levels, more=""):
    written = "".join(
        f'<lvl ilvl="{n}"><start val="1"/><numFmt val="{style}"/><lvlText val="{text}"/>{own}</lvl>'
        for n, (style, text, own) in enumerate(levels)
    )
    return (
        f'<numbering><abstractNum abstractNumId="0">{written}</abstractNum>'
        f'<num numId="1"><abstractNumId val="0"/></num>{more}</numbering>'
    )


def markers(body, **others):
    return [
        line.strip().removesuffix(" x") for line in text_of(body, **others).splitlines() if line
    ]


def field(code, result=None, form=""):
    shown = "" if result is None else f'<r><fldChar fldCharType="separate"/></r>{run(result)}'
    return (
        f'<r><fldChar fldCharType="begin"><ffData>{form}</ffData></fldChar></r>'
        f"{code if '<' in code else f'<r><instrText>{code}</instrText></r>'}{shown}"
        '<r><fldChar fldCharType="end"/></r>'
    )


@given(st.lists(st.integers(0, 2), min_size=1, max_size=25))
def test_a_clause_is_numbered_by_the_clauses_before_it(depths):
    expected, path = [], []
    for depth in depths:
        path = [*path[:depth], path[depth] + 1] if depth < len(path) else [*path, 1, 1, 1]
        path = path[: depth + 1]
        expected.append(".".join(map(str, path)))
    levels = [("decimal", text, "") for text in ("%1", "%1.%2", "%1.%2.%3")]
    assert markers("".join(map(clause, depths)), numbering=numbering(*levels)) == expected


def test_legal_numbers_restarts_and_overrides():
    scheme = numbering(
        ("upperRoman", "Article %1", ""),
        ("decimalZero", "%1.%2", "<isLgl/>"),
        ("lowerLetter", "(%3)", '<lvlRestart val="1"/>'),
        more='<num numId="2"><abstractNumId val="0"/>'
        '<lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num>',
    )
    body = "".join(map(clause, (0, 1, 2, 1, 2))) + clause(0, 2) + clause(2, 2) + clause(0, 2)
    assert markers(body, numbering=scheme) == [
        *("Article I", "1.01", "(a)", "1.02", "(b)"),
        *("Article IX", "(a)", "Article X"),
    ]


def test_a_style_brings_its_level_and_a_deleted_clause_takes_no_number():
    styles = (
        '<styles><style styleId="Sub"><pPr><numPr><numId val="1"/></numPr></pPr></style></styles>'
    )
    scheme = numbering(("decimal", "%1", ""), ("decimal", "%1.%2", '<pStyle val="Sub"/>'))
    deleted = clause(0, words=f"<del>{run('gone')}</del>", more="<rPr><del/></rPr>")
    body = clause(0) + deleted + clause(0) + p("x", '<pStyle val="Sub"/>')
    assert markers(body, numbering=scheme, styles=styles) == ["1", "2", "2.1"]


def test_numbers_are_not_spelt_in_the_wrong_language():
    scheme = numbering(("ordinalText", "%1", ""))
    body = clause(0) + clause(0, more='<rPr><lang val="fr-FR"/></rPr>')
    document = read_one("a.docx", word_file(body, numbering=scheme))
    assert document.text == "First x\n2 x"
    assert "in digits" in document.warnings.values[0]


def test_styles_strike_and_hide_unless_the_run_says_otherwise():
    styles = (
        '<styles><style styleId="Secret"><rPr><vanish/></rPr></style>'
        '<style styleId="Aside"><basedOn val="Secret"/></style>'
        '<style styleId="Old"><rPr><dstrike/></rPr></style></styles>'
    )
    body = p(run("no") + run("Shown", '<vanish val="0"/>'), '<pStyle val="Aside"/>')
    body += p(run("Pay") + run(" 5 ", '<rStyle val="Old"/>') + run("7"))
    assert text_of(body, styles=styles) == "Shown\n\nPay 7"


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        (field("REF _Ref1 \\r", "2.1"), "2.1"),
        (field(field("MERGEFIELD age", "17"), "minor"), "minor"),
        (field('SYMBOL 177 \\f "Symbol"'), "±"),
        (field("FORMCHECKBOX", form='<checkBox><default val="0"/><checked/></checkBox>'), "☒"),
        (field("FORMCHECKBOX", form='<checkBox><default val="0"/></checkBox>'), "☐"),
        (
            field("FORMDROPDOWN", "A", '<ddList><listEntry val="A"/><listEntry val="B"/></ddList>'),
            "A",
        ),
        (
            f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{run('Town')}</sdtContent></sdt>",
            "[Town]",
        ),
        (run("m", '<rFonts ascii="Symbol"/>') + run("g"), "μg"),
    ],
)
def test_a_field_is_what_it_shows(inner, shown):
    assert text_of(p(run("It is ") + inner)) == f"It is {shown}"


def test_what_cannot_be_read_is_counted():
    def picture(description):
        drawn = "<graphic><graphicData><pic/></graphicData></graphic>"
        return f'<r><drawing><inline><docPr descr="{description}"/>{drawn}</inline></drawing></r>'

    body = p(picture("A map") + picture("") + picture("map.png") + "<r><object/></r>")
    document = read_one("a.docx", word_file(body))
    assert document.text == "A map"
    assert document.warnings.values == ["Not read: 2 pictures, 1 embedded object."]


def test_a_text_box_is_read_once_and_after_its_paragraph():
    box = f"<txbxContent>{p('Boxed')}</txbxContent>"
    both = f"<Choice><drawing>{box}</drawing></Choice><Fallback><pict>{box}</pict></Fallback>"
    body = p(f"{run('Be')}<r><AlternateContent>{both}</AlternateContent></r>{run('fore')}")
    assert text_of(body) == "Before\n\nBoxed"


def test_headers_are_read_once_and_only_where_they_show():
    sections = (
        '<sectPr><headerReference id="header"/><footerReference id="footer" type="first"/></sectPr>'
    )
    header, footer = f"<hdr>{p('Draft')}{p('7')}{p('Draft')}</hdr>", f"<ftr>{p('Unused')}</ftr>"
    text = text_of(p("Body") + sections, header=header, footer=footer)
    assert text == "Body\n\n# Headers and footers\n\nDraft"


def test_a_drop_capital_stays_with_its_word():
    assert text_of(p("O", '<framePr dropCap="drop"/>') + p("nce")) == "Once"


@pytest.mark.parametrize(
    "chunk",
    [
        b"<html><body><p>Inner</p>",
        rb"{\rtf1 Inner}",
        b"MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Inner</p>",
        word_file(p("Inner")),
    ],
    ids=["html", "rtf", "mht", "docx"],
)
def test_a_file_that_is_left_inside_is_read_in_its_place(chunk):
    body = f'{p("One")}<altChunk id="aFChunk"/>{p("Two")}'
    assert text_of(body, aFChunk=chunk) == "One\n\nInner\n\nTwo"


@pytest.mark.parametrize(
    "chunk",
    [
        b"<table><tr><th>Part<th>Cost<tr><td>Bolt<td>4</table>",
        rb"{\rtf1\trowd\trhdr\cellx9\cellx99 Part\cell Cost\cell\row"
        rb"\trowd\cellx9\cellx99 Bolt\cell 4\cell\row}",
    ],
    ids=["html", "rtf"],
)
def test_a_table_in_such_a_file_is_a_table(chunk):
    document = read_one("a.docx", word_file('<altChunk id="aFChunk"/>', aFChunk=chunk))
    assert document.text == "| Part: Bolt | Cost: 4 |"
    assert [block.kind for block in document.outline.blocks.values] == [BLOCK_KIND_ROW]


def test_a_part_counts_against_the_limit_each_time_it_is_shown(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_UNPACKED_BYTES", 2**20)
    body = p('<r><drawing><chart id="chart"/></drawing></r>' * 20)
    content = word_file(body, chart=f"<chartSpace>{' ' * 2**16}</chartSpace>")
    assert "over the limit" in read_one("a.docx", content).error


def test_a_forms_first_row_does_not_name_its_columns():
    def row(*cells):
        written = (f'<tc><tcPr><gridSpan val="{n}"/></tcPr>{p(words)}</tc>' for words, n in cells)
        return f"<tr>{''.join(written)}</tr>"

    rows = row(("Office", 2), ("Date", 1), ("Case", 1)) + row(("Name", 1), ("Ada", 3))
    rows += row(("Age", 1), ("41", 1), ("Retired", 2)) + row(("Town", 2), ("Hull", 2))
    assert "| Age | 41 | Retired |" in text_of(f"<tbl>{rows}</tbl>")

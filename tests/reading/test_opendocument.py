import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.packages import open_file, read_one

LOOKS = (
    '<style:style style:family="text" style:name="hidden">'
    '<style:text-properties text:display="none"/></style:style>'
    '<style:style style:family="text" style:name="struck">'
    '<style:text-properties style:text-line-through-style="solid"/></style:style>'
    '<style:style style:family="text" style:name="heir" style:parent-style-name="struck"/>'
    '<style:style style:family="text" style:name="kept">'
    '<style:text-properties style:text-line-through-style="none"/></style:style>'
)
CLAUSES = (
    '<text:list-style style:name="L">'
    '<text:list-level-style-number text:level="1" style:num-format="I" text:start-value="4"/>'
    '<text:list-level-style-number text:level="2" style:num-format="1" text:display-levels="2"/>'
    "</text:list-style>"
)


def text_of(body, *others, **named):
    return read_one("a.odt", open_file(body, *others, **named)).text


def p(words):
    return f"<text:p>{words}</text:p>"


def listed(*items, attributes=""):
    written = "".join(f"<text:list-item>{item}</text:list-item>" for item in items)
    return f'<text:list text:style-name="L" {attributes}>{written}</text:list>'


@given(st.lists(st.lists(st.sampled_from(["hidden", "struck", "heir", "kept"]), max_size=3)))
def test_a_word_is_read_unless_its_spans_hide_or_strike_it(nestings):
    written, expected = "start", ["start"]
    for number, styles in enumerate(nestings):
        opening = "".join(f'<text:span text:style-name="{style}">' for style in styles)
        written += f"<text:s/>{opening}w{number}{'</text:span>' * len(styles)}"
        if "hidden" not in styles and styles[-1:] in ([], ["kept"]):
            expected.append(f"w{number}")
    assert text_of(p(written), LOOKS).split() == expected


def test_a_list_starts_again_unless_it_names_one_to_continue():
    body = listed(p("a") + listed(p("b")), attributes='xml:id="first"') + listed(p("c"))
    body += listed(p("d"), attributes='text:continue-list="first"')
    assert text_of(body, CLAUSES) == "IV a\n   IV.1 b\nIV c\nV d"


@given(st.lists(st.booleans(), min_size=1, max_size=6))
def test_on_a_slide_a_list_goes_on_from_the_one_just_above(are_lists):
    expected, count = [], 0
    for is_list in are_lists:
        count = count + 1 if is_list else 0
        expected += [["IV", "V", "VI", "VII", "VIII", "IX"][count - 1], "x"] if count else ["x"]
    box = "".join(listed(p("x")) if is_list else p("x") for is_list in are_lists)
    page = f"<draw:page><draw:frame><draw:text-box>{box}</draw:text-box></draw:frame></draw:page>"
    content = open_file(page, CLAUSES, kind="presentation")
    assert read_one("a.odp", content).text.split()[3:] == expected


def test_hidden_sections_and_fields_are_not_read():
    body = f'<text:section text:display="none">{p("Old")}</text:section>'
    body += p('Gone<text:hidden-paragraph text:is-hidden="true"/>')
    body += p('Fee<text:variable-set text:display="none">9</text:variable-set>')
    assert text_of(body) == "Fee"


def test_a_form_shows_its_values():
    form = '<form:checkbox form:id="a" form:label="Insured" form:current-state="checked"/>'
    form += '<form:text form:id="b" form:value="Name" form:current-value="Ada"/>'
    controls = '<draw:control draw:control="a"/><draw:control draw:control="b"/>'
    assert text_of(f"<office:forms>{form}</office:forms>{p(controls)}") == "☒ Insured Ada"


def test_only_the_headers_of_pages_in_use_are_read():
    masters = "".join(
        f'<style:master-page style:name="{name}"><style:header>{p(name)}</style:header>'
        "</style:master-page>"
        for name in ("Envelope", "Standard")
    )
    assert text_of(p("Body"), masters=masters) == "Body\n\n# Headers and footers\n\nStandard"


@pytest.mark.parametrize(("times", "refused"), [(2, False), (10**4, True)])
def test_repeated_cells_are_written_out_within_the_limit(times, refused):
    cell = f'<table:table-cell table:number-columns-repeated="{times}">{p("x")}</table:table-cell>'
    row = f'<table:table-row table:number-rows-repeated="{times}">{cell}</table:table-row>'
    read = read_one("a.odt", open_file(f"<table:table>{row}</table:table>"))
    assert "over the limit" in read.error if refused else read.text == "| x | x |\n| x | x |"


def test_an_encrypted_file_is_named_as_one():
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    content = open_file("", parts={"META-INF/manifest.xml": manifest})
    assert "encrypted" in read_one("a.odt", content).error

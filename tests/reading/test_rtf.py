import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.packages import read_one

FONTS = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial Cyr;}{\f2\fcharset128 Mincho;}"
FONTS += r"{\f3\fcharset2 Symbol;}{\f4 Plain;}}"


def read_rich(body):
    return read_one("a.rtf", rf"{{\rtf1\ansi\ansicpg1250\deff0{FONTS} {body}}}".encode())


@given(
    st.lists(
        st.tuples(
            st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=6),
            st.sampled_from(["", r"\v", r"\deleted", r"\strike", r"\*\unknown", r"\v\plain"]),
            st.integers(0, 2),
        ),
        max_size=6,
    )
)
def test_any_words_come_back_unless_they_are_not_shown(runs):
    body, expected = "start", ["start"]
    for words, switch, stand_ins in runs:
        units = memoryview(words.encode("utf-16")).cast("h")[1:]
        escaped = "".join(f"\\u{unit} " + r"\'3f" * stand_ins for unit in units)
        body += rf" {{{switch}\uc{stand_ins} {escaped}}}"
        expected += [words] * (switch in ("", r"\v\plain"))
    assert read_rich(body).text.split() == expected


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"caf\'e9 {\f1 \'e4\'e0} {\f4 \'b3za}", "café да łza"),
        ("{\\f2 \\'8d\r\n`\\'95\\\\}", "港表"),
        (r"50 {\f3 m}g, 10\super 6\nosupersub  5", "50 μg, 10^6 5"),
        (r"a\{b\}\~c\emdash d\line e\-f", "a{b} c—d\nef"),
        (r"{\upr{?}{\*\ud{\uc0\u1103}}}", "я"),
        (r"a{\*\blob\bin2 }{}b", "ab"),
        (r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt here}}', "here"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}}", "☒"),
        (r"{\field{\*\fldinst{\*\formfield{\fftype2\ffres1{\*\ffl A}{\*\ffl B}}}}}", "B"),
        (r"one{\deleted \par}two", "onetwo"),
        (r"{\*\htmltag <b>}\htmlrtf{\b\htmlrtf0 mail\htmlrtf}\htmlrtf0", "mail"),
    ],
)
def test_rich_text_is_what_it_shows(body, shown):
    assert read_rich(body).text == shown


def test_a_list_is_counted_where_its_numbers_were_not_saved():
    level = r"{\listlevel\levelnfc4\levelstartat2{\leveltext\'03(\'00);}}"
    lists = rf"{{\*\listtable{{\list{level}\listid7}}}}"
    lists += r"{\*\listoverridetable{\listoverride\listid7\ls1}}"
    assert read_rich(lists + r"\ls1 one\par two\par\pard end").text == "(b) one\n(c) two\n\nend"


def test_a_table_inside_a_cell_stays_in_it():
    inner = r"\itap2 a\nestcell b\nestcell{\*\nesttableprops\trowd\cellx1\cellx2\nestrow}"
    body = r"\trowd\cellx900\cellx1800\intbl Key\cell Value\cell\row "
    body += rf"Pair\cell{inner}{{\nonesttables\par}}\itap1\cell\row\pard After"
    assert read_rich(body).text == "| Key | Value |\n| Pair | a, b |\n\nAfter"


@pytest.mark.parametrize(("style", "mark"), [("", "1"), (r"\ftnnrlc", "i"), (r"\ftnnchi", "*")])
def test_a_note_is_numbered_in_the_documents_style(style, mark):
    text = read_rich(style + r" Fee{\footnote Net.}").text
    assert text.startswith(f"Fee [footnote {mark}]")


def test_a_file_that_breaks_off_says_so():
    document = read_one("a.rtf", rb"{\rtf1 The fee is")
    assert document.text == "The fee is"
    assert "breaks off" in document.warnings.values[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (rb"{\rtf1 " + b"{" * 999, "nested deeper"),
        (rb"{\rtf1\itap999999999 x\par}", "nested deeper"),
        (b"\xd0\xcf\x11\xe0", "really a .doc"),
    ],
    ids=["groups", "tables", "doc"],
)
def test_refusals(content, reason):
    assert reason in read_one("a.rtf", content).error


def test_a_check_box_that_was_saved_without_its_state_is_counted():
    document = read_rich(r"{\field{\*\fldinst { FORMCHECKBOX }}{\fldrslt {}}} Insured")
    assert document.warnings.values == ["Not read: 1 form field."]


def test_unescaped_text_is_utf_8_if_it_can_be_and_else_in_the_code_page():
    assert read_rich("Łódź 5 € 😊").text == "Łódź 5 € 😊"
    assert read_one("a.rtf", r"{\rtf1\ansicpg1250 Łódź}".encode("cp1250")).text == "Łódź"


def test_a_symbol_with_no_known_character_is_counted():
    assert read_rich(r"5 \u-3987?g").warnings.values == ["Not read: 1 symbol."]

import compressed_rtf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder.errors import InvalidInput
from ponder_retrieval.reading import eml, msg
from ponder_retrieval.reading.mail.encapsulated import html_in
from tests.support.outlook import compound_file, properties

SUBJECT, SENT, SENDER, SENDER_ADDRESS, KIND = 0x37, 0x39, 0xC1A, 0xC1F, 0xC15
TEXT, RTF, HTML, CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE
NAME, ADDRESS, DATA, FILE_NAME = 0x3001, 0x39FE, 0x3701, 0x3707


def test_a_message_has_its_people_its_date_and_its_attachments():
    top = {SUBJECT: "RE: Räkning", SENT: 133541036400000000, TEXT: "New.\r\n\r\n> Old."}
    inner = properties({SUBJECT: "Före", TEXT: "Inner."}, header=24)
    content = compound_file(
        properties(top | {SENDER: "Åsa Lind", SENDER_ADDRESS: "/O=EXCHANGE/CN=ASA"})
        | {
            "__recip_version1.0_#0": properties({NAME: "Bo", ADDRESS: "bo@a.org", KIND: 1}, 8),
            "__recip_version1.0_#1": properties({NAME: "Cy", KIND: 2}, 8),
            "__attach_version1.0_#0": properties({FILE_NAME: "Q2 ö.csv", DATA: b"a,b\r\n"}, 8),
            "__attach_version1.0_#1": properties({}, 8) | {"__substg1.0_3701000D": inner},
        }
    )
    document = msg.read(content)
    assert document.text == (
        "From: Åsa Lind\nTo: Bo <bo@a.org>\nCc: Cy\nDate: Tuesday, 5 March 2024 09:14 +0000\n"
        "Subject: RE: Räkning\nAttachments: Q2 ö.csv, Före.eml\n\nNew."
    )
    assert document.metadata["date"] == "2024-03-05T09:14:00+00:00"
    table, attached = msg.members(content)
    assert table == ("Q2 ö.csv", b"a,b\r\n")
    assert eml.read(attached.content).text == "Subject: Före\n\nInner."


@pytest.mark.parametrize(
    "body",
    [
        {HTML: "<s>500</s>750 zł".encode("cp1250"), CODE_PAGE: 1250, TEXT: "500750 zł"},
        {RTF: rb"{\rtf1\ansi\ansicpg1250 {\strike 500}750 z\'b3\par}"},
        {
            RTF: rb"{\rtf1\ansi\ansicpg1250\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag84 <s>}500"
            rb"{\*\htmltag92 </s>}\htmlrtf not shown\htmlrtf0 750 z\'b3}",
            TEXT: "500750 zł",
        },
    ],
    ids=["html", "rtf", "html in rtf"],
)
def test_the_richest_body_is_read(body):
    packed = {RTF: compressed_rtf.compress(body[RTF])} if RTF in body else {}
    content = compound_file(properties({SUBJECT: "Fee"} | body | packed))
    assert msg.read(content).text == "Subject: Fee\n\n750 zł"


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from("{}\\ a1")))
def test_html_comes_out_of_rtf_as_it_went_in(page):
    def escaped(character):
        if character.isascii():
            return "\\" * (character in "{}\\") + character
        units = memoryview(character.encode("utf-16-le")).cast("h")
        return "".join(rf"\u{unit}?" for unit in units)

    rtf = r"{\rtf1\fromhtml1{\*\generator x}\htmlrtf {\b y}\htmlrtf0 " + "".join(map(escaped, page))
    assert html_in(f"{rtf}}}".encode()) == page


@pytest.mark.parametrize(
    ("page", "byte", "letter"), [(10000, "8e", "é"), (28591, "e9", "é"), (28592, "b1", "ą")]
)
def test_html_in_rtf_may_be_in_a_code_page_that_python_names_otherwise(page, byte, letter):
    assert html_in(rf"{{\rtf1\ansicpg{page}\fromhtml1 \'{byte}}}".encode()) == letter


def test_another_compound_file_is_refused():
    with pytest.raises(InvalidInput, match="another kind of Office file"):
        msg.read(compound_file({"WordDocument": b"words"}))

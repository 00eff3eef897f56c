import re
import textwrap
from base64 import encodebytes
from email.message import EmailMessage

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs7
from hypothesis import given
from hypothesis import strategies as st
from trustme import CA

from ponder.errors import InvalidInput
from ponder_retrieval.reading import eml, mbox

QUOTED = ["Not read: 1 quoted message."]
OUTLOOK = "From: Bo <bo@example.org>\nSent: 4 March 2024 16:02\nTo: Ada\nSubject: Budget\n\nOld."
WROTE = "On Mon, 4 Mar 2024 at 16:02, Bo Ek <bo@example.org> wrote:"


def message(body, subject="Budget", **content):
    mail = EmailMessage()
    mail["From"], mail["To"] = "Åsa Lind <asa@example.org>", '"Ek, Bo" <bo@example.org>'
    mail["Date"], mail["Subject"] = "Tue, 05 Mar 2024 09:14:00 +0100", subject
    mail.set_content(body, **content)
    return mail


def body_of(mail):
    document = eml.read(bytes(mail))
    return document.text.partition("\n\n")[2], document.warnings.values


def test_a_message_says_who_wrote_it_and_when():
    mail = message("Plain.", "Räkning")
    mail["Cc"] = "cy@example.org"
    mail.add_alternative("<p>Pay <s>500</s>750.", subtype="html")
    mail.add_attachment(b"a,b", "text", "csv", filename="Q2 ö.csv")
    document = eml.read(bytes(mail))
    assert document.title == "Räkning"
    assert document.text == (
        'From: Åsa Lind <asa@example.org>\nTo: "Ek, Bo" <bo@example.org>\nCc: cy@example.org\n'
        "Date: Tuesday, 5 March 2024 09:14 +0100\nSubject: Räkning\nAttachments: Q2 ö.csv\n\n"
        "Pay 750."
    )
    assert dict(document.metadata) == {
        "from": "Åsa Lind <asa@example.org>",
        "to": '"Ek, Bo" <bo@example.org>',
        "date": "2024-03-05T09:14:00+01:00",
    }


@pytest.mark.parametrize(
    "history",
    [
        f"{WROTE}\n> Old.\n>\n>> Older.",
        "On Mon, 4 Mar 2024 at 16:02, Bo Ek <\nbo@example.org> wrote:\n\n> Old.",
        "Am 04.03.24 um 16:02 schrieb Bo Ek:\n> Old.",
        "Le 4 mars 2024 à 16:02, Bo a écrit :\n> Old.",
        "Bo Ek <bo@example.org> 于2024年3月4日 16:02写道：\n> Old.",
        "Bo wrote:\n> Old.",
        f"{WROTE}\n\nOld.",
        f"-----Original Message-----\n{OUTLOOK}",
        f"________________\n{OUTLOOK}",
        "Von: Bo\nGesendet: 4. März 2024\nAn: Ada\nBetreff: Budget\n\nOld.",
    ],
)
def test_quoted_history_is_left_out(history):
    assert body_of(message(f"New.\n\n{history}", "Re: Budget")) == ("New.", QUOTED)


@pytest.mark.parametrize(
    "history",
    [
        "<div class=gmail_quote><div>On 4 Mar 2024, Bo wrote:</div>"
        "<blockquote class=gmail_quote><table><tr><td>Old<td>1</table></blockquote></div>",
        "<blockquote type=cite>On 4 Mar 2024, at 16:02, Bo wrote:<br></blockquote>"
        "<blockquote type=cite><p>Old.<img src=a.png></blockquote>",
        "<div class=moz-cite-prefix>Bo wrote:</div><blockquote type=cite><pre>Old.</pre>",
        "<hr><div id=divRplyFwdMsg><b>From:</b> Bo<br><b>Sent:</b> Monday<br>"
        "<b>Subject:</b> Budget</div><p>Old.",
    ],
    ids=["gmail", "apple", "thunderbird", "outlook"],
)
def test_quoted_history_in_html_is_left_out(history):
    assert body_of(message(f"<p>New.</p>{history}", "AW: Budget", subtype="html")) == (
        "New.",
        QUOTED,
    )


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("Fwd: Budget", f"See this.\n\n{OUTLOOK}\n\n{WROTE}\n\n> Older."),
        ("Re: Budget", f"See this.\n\n---------- Forwarded message ---------\n{OUTLOOK}"),
        ("Worth a look", f"See this.\n\n{OUTLOOK}"),
        ("Rules", "The lease says:\n\n> No dogs."),
        ("Re: Trip", "From: Leeds\nTo: York\nDate: 4 March 2024\n\nBring lunch."),
        ("Re: Bags", "Fees apply to bags of\n>20 kg."),
    ],
)
def test_a_forward_and_what_only_looks_like_history_are_kept(subject, body):
    assert body_of(message(body, subject)) == (body, [])


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 40)), min_size=1), st.booleans())
def test_a_reply_keeps_exactly_its_own_paragraphs_unwrapped(paragraphs, as_html):
    texts = [
        (quoted, " ".join(f"word{n}x{at}" for at in range(length)))
        for n, (quoted, length) in enumerate(paragraphs)
    ]
    if as_html:
        tags = ("<p>{}</p>", "<blockquote type=cite>{}</blockquote>")
        body = "".join(tags[quoted].format(text) for quoted, text in texts)
    else:
        body = "\n\n".join(textwrap.indent(textwrap.fill(t, 72), "> " * q) for q, t in texts)
    text, warnings = body_of(message(body, "Re: Budget", subtype="html" if as_html else "plain"))
    assert text == "\n\n".join(text for quoted, text in texts if not quoted)
    assert warnings == QUOTED * any(quoted for quoted, _ in texts)


def test_flowed_lines_are_joined():
    mail = message(
        "A long wo \nrd, then  \nmore.\n-- \nÅsa", params={"format": "flowed", "delsp": "yes"}
    )
    assert body_of(mail)[0] == "A long word, then more.\n--\nÅsa"


@pytest.mark.parametrize(
    ("charset", "words"), [("iso-2022-jp", "予算です"), ("iso-8859-2", "Łódź"), ("koi8-r", "Да")]
)
def test_a_body_is_decoded_as_it_declares(charset, words):
    assert body_of(message(words, charset=charset))[0] == words


@pytest.mark.parametrize("ending", [b"\r", b"\r\n", b"  \n"])
def test_a_soft_line_break_is_undone_whatever_ends_the_line(ending):
    head = b"Subject: Fee\nContent-Transfer-Encoding: quoted-printable\n\n"
    content = head.replace(b"\n", ending.strip(b" ")) + b"Pay 7=" + ending + b"50."
    assert eml.read(content).text == "Subject: Fee\n\nPay 750."


def test_malformed_headers_lose_nothing():
    content = "\ufeff\nFrom : <<Åsa\nSubject: Long\nand broken\nDate: soon\n\nWords.".encode()
    assert eml.read(content).text == "From: <<Åsa\nDate: soon\nSubject: Long and broken\n\nWords."


def test_attachments_are_members_but_logos_and_signatures_are_not():
    mail = message('<img src="cid:logo" alt="Acme"><img src="cid:shot">', subtype="html")
    mail.add_related(b"logo", "image", "png", cid="<logo>", filename="logo.png")
    mail.add_related(b"s" * 50_000, "image", "png", cid="<shot>", filename="shot.png")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="../plan")
    mail.add_attachment(b"sig", "application", "pkcs7-signature", filename="smime.p7s")
    mail.add_attachment(message("Inner.", "Q2/Q3"))
    shot, plan, inner = eml.members(bytes(mail))
    assert (shot.name, plan, inner.name) == ("shot.png", ("plan.pdf", b"%PDF"), "Q2 Q3.eml")
    assert eml.read(inner.content).text.endswith("Subject: Q2/Q3\n\nInner.")
    assert body_of(mail) == ("Acme", [])


def smime(envelope):
    headers = (
        b"Subject: Pay\nContent-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64"
    )
    return headers + b"\n\n" + encodebytes(envelope)


def test_signed_mail_is_read_and_encrypted_mail_says_so():
    authority = CA()
    certificate = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    signing = pkcs7.PKCS7SignatureBuilder().set_data(b"Content-Type: text/plain\n\nSigned.")
    signed = signing.add_signer(certificate, key, hashes.SHA256()).sign(
        serialization.Encoding.DER, []
    )
    assert eml.read(smime(signed)).text == "Subject: Pay\n\nSigned."

    enveloped = bytes.fromhex("300f06092a864886f70d010703a0023000")
    for content in smime(enveloped), bytes(message("-----BEGIN PGP MESSAGE-----\n\nabc")):
        assert list(eml.members(content)) == []
        with pytest.raises(InvalidInput, match="encrypted"):
            eml.read(content)


def test_what_is_not_mail_is_refused():
    with pytest.raises(InvalidInput, match="not a mail message"):
        eml.read(b"Only words.")
    with pytest.raises(InvalidInput, match="not a mailbox"):
        list(mbox.members(b"Only words."))


LINES = st.sampled_from(["Words.", "", "From here on", ">From there", "Note: this", "From me"])


@given(
    st.lists(st.lists(LINES, max_size=6), min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_mailbox_gives_back_the_messages_put_into_it(bodies, ending):
    head = "Date: 5 Mar 2024 09:14 +0100\nSubject: Q2/Q3 plan\n\n"
    messages = [head + "\n".join([*lines, "End."]) for lines in bodies]
    escaped = (re.sub(r"(?m)^(>*From )", r">\1", each) for each in messages)
    box = "".join(f"From a@example.org Tue Mar  5 08:14:00 2024\n{each}\n\n" for each in escaped)
    found = list(mbox.members(box.replace("\n", ending).encode()))
    assert {each.name for each in found} == {"2024-03-05 0914 Q2 Q3 plan.eml"}
    assert [each.content.decode().splitlines() for each in found] == [
        m.splitlines() for m in messages
    ]


def test_a_mailbox_is_not_split_at_a_sentence_and_has_no_deleted_messages():
    box = (
        b"From - Tue Mar  5 08:14:00 2024\nSubject: Kept\n\nFrom here on\nNote: this\n\n"
        b"From - Tue Mar  5 08:15:00 2024\nX-Mozilla-Status: 0009\nSubject: Deleted\n\nGone\n"
    )
    assert list(mbox.members(box)) == [("Kept.eml", b"Subject: Kept\n\nFrom here on\nNote: this\n")]


@pytest.mark.parametrize("own", ["My answers are below.\n\n", "Comments in red.\n\n", ""])
@pytest.mark.parametrize("rule", ["", "-----Original Message-----\n"])
def test_unmarked_history_is_kept_as_far_as_it_may_hold_answers(own, rule):
    answered = f"{own}{rule}{OUTLOOK} [Ada] On 9 April."
    assert body_of(message(f"{answered}\n\n{rule}{OUTLOOK}", "RE: Budget")) == (answered, QUOTED)


def test_a_servers_tag_does_not_hide_that_it_is_a_reply():
    assert body_of(message(f"New.\n\n{OUTLOOK}", "EXT: RE: Budget")) == ("New.", QUOTED)

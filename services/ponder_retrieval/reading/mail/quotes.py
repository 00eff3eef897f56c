"""Finds the earlier messages that a reply quotes. Plain text and HTML come here as lines alike."""

import re
from itertools import islice

from ponder_retrieval.reading.html.blocks import Block, Kind, Quote, words_in

_TAGS = r"(?:\[[^]]*]\s*|\*+\w+\*+\s*|ext(?:ern(?:al|e)?)? ?[:-]\s*)*"  # That a server adds.
_REPLY = re.compile(
    rf"{_TAGS}(?:re|aw|sv|antw|r|rif|res|odp|ynt|vá|απ|отв|回复|答复|回覆|返信|회신|답장)"
    r"(?:\[\d+])? ?[:：]",
    re.I,
)
_FORWARD = re.compile(
    rf"{_TAGS}\[?(?:fwd?|wg|tr|rv|enc|i|pd|vb|vl|doorst|videresend|[iİ]lt|转发|轉寄|転送|전달)"
    r" ?[:：]|.*\(fwd\)$",
    re.I,
)
_FORWARDED = re.compile(
    r"forwarded (?:message|by)|weitergeleitete|transféré|réexpédié|reenviado|inoltrato|encaminhad"
    r"|doorgestuurd|vidarebefordrat|videresendt|välitetty|lähetetty viesti|przekaz|przesłana dalej"
    r"|proslijeđen|továbbít|redirecționat|preposlan|[iİ]leti başlangıcı|пересила|перенаправлен"
    r"|přepos[lí]|пересыл|пересла|переадресован|转发|転送|전달",
    re.I,
)
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev"
    r"|kirjoitti|napisał|pisze|napsal|napísal|írta|a scris|yazdı|написал|пишет|έγραψε)"
    r"|写道|寫道|書きました|작성",
    re.I,
)
_POINTS_BELOW = re.compile(
    r"\bin-?line\b|\bin (?:red|blue|green|bold|caps|capitals|colou?r|rot|blau)\b"
    r"|\b(?:see|answer(?:s|ed)?|respon(?:ses?|ded)|repl(?:y|ies|ied)|comments?|notes|feedback)\b"
    r"[^.!?]{0,30}\bbelow\b"
    r"|\b(?:siehe|antworten|anmerkungen|kommentare)\b[^.!?]{0,30}\bunten\b"
    r"|\b(?:réponses|commentaires|voir)\b[^.!?]{0,30}\bci-dessous\b"
    r"|\ben (?:rouge|bleu|rojo|azul)\b",
    re.I,
)
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_TIME = re.compile(r"\b\d\d?:\d\d")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[/.-]\d\d?[/.-]\d\d")
_OPENS_ATTRIBUTION = re.compile(r"(?:On|Am|Le|El|Em|Il|Op|Den|Dne|Dnia|W dniu|På) .*\d|\d{4}\D")
_RULE = re.compile(r"[-_=*]{5,}|-{2,}[^-]{3,60}-{2,}")
_FIELD = re.compile(r"\*?([^\W\d][\w -]{0,20}?)\s*\*?[:：]\*?\s*(.*)")
_FIELDS = {
    name: field
    for field, names in {
        "from": "from,von,de,da,van,från,fra,od,lähettäjä,feladó,kimden,от,от кого,发件人,寄件者,"
        "差出人,보낸 사람",
        "date": "date,datum,fecha,data,dato,дата,日期,时间,日付",
        "sent": "sent,gesendet,envoyé,enviado,enviado el,enviada,enviada em,inviato,verzonden,"
        "skickat,sendt,wysłano,odesláno,lähetetty,elküldve,gönderildi,отправлено,发送时间,"
        "寄件日期,送信日時,보낸 날짜",
        "subject": "subject,betreff,objet,asunto,assunto,oggetto,onderwerp,ämne,emne,temat,předmět,"
        "aihe,tárgy,konu,тема,主题,主旨,件名,제목",
    }.items()
    for name in names.split(",")
}
_LONGEST_ATTRIBUTION = 300
_HEADER_LINES = 12


def without_history(lines: list[Block], subject: str, *, answers: bool) -> list[Block]:
    """`answers` says that its headers name an earlier message, as a forward's also do."""
    if _FORWARD.match(subject):
        return lines
    is_reply = bool(_REPLY.match(subject))
    texts = [" ".join(line.text.split()) or words_in([line]) for line in lines]
    kept: list[Block] = []
    at, quoting, entered = 0, False, False
    while at < len(lines):
        if _announces_a_forward(texts[at]) and not (lines[at].quote and quoting):
            return kept + lines[at:]
        after = _attribution_end(lines, texts, at)
        following = _next_words(texts, after)
        if after > at and following < len(lines) and lines[following].quote:
            at, quoting = _quote_end(lines, texts, following), True
        elif lines[at].quote is Quote.CITED and (is_reply or answers or quoting):
            at, quoting = _quote_end(lines, texts, at), True
        elif (after > at and is_reply and _is_dated(texts[at:after])) or (
            (fields := _quoted_header(texts, at)) and (is_reply or fields.get("subject") == subject)
        ):
            # Nothing marks where such a quotation ends, or what has been typed into it.
            if entered or not _answers_below(texts[:at]):
                return kept
            entered, end = True, max(after, _next_words(texts, at + 1) + 1)
            kept += lines[at:end]
            at = end
        else:
            kept.append(lines[at])
            at += 1
    return kept


def _answers_below(own: list[str]) -> bool:
    """Whether the sender says that the answers are in the quotation, or says nothing above it."""
    return not any(own) or any(map(_POINTS_BELOW.search, own))


def _announces_a_forward(text: str) -> bool:
    is_label = _RULE.fullmatch(text) or (text.endswith((":", "：")) and len(text.split()) < 6)
    return bool(is_label and _FORWARDED.search(text))


def _attribution_end(lines: list[Block], texts: list[str], at: int) -> int:
    """Of "On Monday, Ada wrote:", which may be wrapped. It is `at` if none starts there."""
    if not texts[at] or lines[at].kind not in (Kind.PARAGRAPH, Kind.CODE):
        return at
    for end in range(at + 1, at + (4 if _OPENS_ATTRIBUTION.match(texts[at]) else 2)):
        text = " ".join(texts[at:end])
        if len(text) > _LONGEST_ATTRIBUTION or text.endswith((".", "!", "?")):
            break
        if text.endswith((":", "：")):
            return end if _is_attribution(text) else at
    return at


def _is_attribution(text: str) -> bool:
    dated, addressed = _DATE.search(text), _ADDRESS.search(text)
    if wrote := _WROTE.search(text):
        # "As the auditor wrote in the report:" is a sentence of the sender's own.
        return bool(dated or addressed or (len(text) - wrote.end() < 6 and len(text.split()) < 6))
    return bool(dated and (text.endswith(">:") or (addressed and _TIME.search(text))))


def _is_dated(attribution: list[str]) -> bool:
    text = " ".join(attribution)
    return bool(_DATE.search(text) and (_TIME.search(text) or _ADDRESS.search(text)))


def _next_words(texts: list[str], at: int) -> int:
    return next((n for n in range(at, min(at + 8, len(texts))) if texts[n]), len(texts))


def _quote_end(lines: list[Block], texts: list[str], at: int) -> int:
    return next((n for n in range(at, len(lines)) if not lines[n].quote and texts[n]), len(lines))


def _quoted_header(texts: list[str], at: int) -> dict[str, str]:
    """The From, Sent and Subject that Outlook puts above a message, with or without a rule."""
    ruled = _RULE.fullmatch(texts[at])
    at = _next_words(texts, at + 1) if ruled else at
    first = _FIELD.match(texts[at]) if at < len(texts) else None
    if not first or first[1].lower() not in _FIELDS:
        return {}
    fields: dict[str, str] = {}
    for text in islice(filter(None, texts[at : at + 3 * _HEADER_LINES]), _HEADER_LINES):
        if (field := _FIELD.match(text)) and (name := _FIELDS.get(field[1].lower())):
            fields.setdefault(name, field[2])
    if "from" not in fields or not fields.keys() & {"date", "sent"}:
        return {}
    # A journey too has a From and a Date, and the sender's last line may be "Date: Friday".
    is_mail = fields.keys() & {"subject", "sent"} or _ADDRESS.search(fields["from"])
    opens = _FIELDS[first[1].lower()] == "from" or ruled
    return fields if is_mail and opens else {}

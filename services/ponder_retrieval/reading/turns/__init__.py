"""Who speaks in a transcript or in minutes, and when.

Turns of speech are found in any format: in the exports of Zoom, Teams, Meet, Otter and YouTube, and
after labels such as `Ada:`, `**Ada**`, `[ada]` and `<ada>`. A first name, a handle or initials
become the full name if the document lists exactly one such attendee. Under "Action items", a name
is an owner and not a speaker.

A document that is nearly all turns is a `transcript`. If it has times, its file's name without the
extension is its `recordingId`, and they leave its text, unless it was sent as text or is a chat
log. Labels count only where people take turns and talk, so FAQs and logs get none. That is judged
best in English. To overrule it, send the text with `"sourceType": "transcript"`.
"""

from ponder_retrieval.reading.turns.finding import mark_turns

__all__ = ["mark_turns"]

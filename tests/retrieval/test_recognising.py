"""What kind of documents a question is about, in a small library that has several kinds."""

from pathlib import Path

from ponder.v1.gathering_pb2 import RecogniseRequest

EXAMPLES = Path(__file__).parents[2] / "examples"
OF_MEETINGS = {
    "Where was the designer of the Larkspur Bridge born?": False,
    "who designed the larkspur bridge": False,
    "when did the bridge open": False,
    "how much is the toll": False,
    "how much is a bicycle ticket": True,
    "why did the cafe lose money": True,
    "why do families drive round by the bridge": True,
}


async def test_a_meeting_that_shares_a_word_does_not_make_a_question_one_of_meetings(every_store):
    paths = [*(EXAMPLES / "meetings").iterdir(), *(EXAMPLES / "notes").iterdir()]
    async with every_store() as library:
        await library.send({path.name: path.read_text() for path in paths})
        found = {}
        for question in OF_MEETINGS:
            reply = await library.ask("Recognise", RecogniseRequest(texts=[question]))
            found[question] = reply.vocabulary.of_meetings
    assert found == OF_MEETINGS

"""Plans a question that names a document by its file, as in "summarise bridge.md"."""

from ponder.v1 import plan_pb2 as pb
from ponder.v1.evidence_pb2 import Vocabulary
from ponder.v1.json_pb2 import StringList
from ponder_decomposition.plan.draft import look_up
from ponder_decomposition.plan.planner import plan_for
from ponder_decomposition.plan.wants import REQUESTS
from ponder_decomposition.words import PREPOSITIONS, Words, among, text_of

_ABOUT_A_FILE = REQUESTS | among("say says summary overview file document please according")


def plan_within_files(words: Words, vocabulary: Vocabulary, max_steps: int) -> pb.Plan | None:
    files = [at for at, word in enumerate(words) if word.key in vocabulary.files]
    if not files:
        return None
    ids = StringList(values=[key for at in files for key in vocabulary.files[words[at].key].values])
    dropped = {*files, *(at - 1 for at in files if at and words[at - 1].key in PREPOSITIONS)}
    rest = [word for at, word in enumerate(words) if at not in dropped]
    named = " and ".join(words[at].text for at in files)
    if any(word.has_meaning and word.key not in _ABOUT_A_FILE for word in rest):
        plan = plan_for(rest, max_steps)
        plan.reasoning += f" I look only in {named}."
    else:
        reason = f"It asks what {named} says, so I take the opening of each section."
        plan = look_up(text_of(words), reason)
    for step in plan.sub_queries:
        step.document_ids.CopyFrom(ids)
    return plan

"""Judges a question that only asks for a part of the corpus. There is nothing to weigh: the
passages at that reference are the answer."""

from ponder.v1.answer_pb2 import VERDICT_ANSWERED, VERDICT_INSUFFICIENT
from ponder.v1.documents_pb2 import IMPORTANCE_HIGH
from ponder.v1.evaluation_pb2 import Conclusion, JudgeResponse, Proof
from ponder.v1.evidence_pb2 import Dossier, Finding, Judgement, Ranked


def judge_look_up(dossier: Dossier) -> JudgeResponse:
    ids = [passage.id for passage in dossier.passages]
    whole = Finding(confidence=bool(ids), match=bool(ids), passage_ids=ids, settled=bool(ids))
    only = Finding(sub_query_id=dossier.plan.sub_queries[0].id)
    only.MergeFrom(whole)
    reason = "It is at the reference."
    ranking = [
        Ranked(passage_id=key, score=1, importance=IMPORTANCE_HIGH, reason=reason) for key in ids
    ]
    return JudgeResponse(judgement=Judgement(ranking=ranking, findings=[only], whole=whole))


def conclude_look_up(dossier: Dossier) -> Conclusion:
    if not dossier.passages:
        return Conclusion(verdict=VERDICT_INSUFFICIENT, missing=[dossier.question])
    proofs = [Proof(passage_id=passage.id, end=len(passage.text)) for passage in dossier.passages]
    return Conclusion(verdict=VERDICT_ANSWERED, proofs=proofs)

async def account_of(case, end, evidence, parts, quoted, reranker, usage):
    from ponder.v1.evaluation_pb2 import Proof
    return [Proof(sub_query_id=end.id,passage_id=k,start=0,end=len(case.passages[k].text)) for k in list(evidence)[:3]]

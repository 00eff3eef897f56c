"""Drops a chain that falls short, if the question read whole does better.

Grammar sees a description to look up in "the idea of the merger" as it does in "the designer of
the bridge". Only the documents can show which it was.
"""

from ponder.text import terms
from ponder.v1.evaluation_pb2 import JudgeRequest
from ponder.v1.evidence_pb2 import Gathered, Judgement
from ponder_orchestration.reasoning.state import RunState


async def unsplit(state: RunState) -> bool:
    """Whether the plan was replaced. It takes no search: the first was for the whole question."""
    trial = _taken_whole(state)
    [step], so_far = trial.plan.sub_queries, state.judgement.conclusion.confidence
    state.say(f"The steps come to confidence {so_far:.2f}, so I also read the question whole.")
    request = JudgeRequest(gathered=trial, sub_query_ids=[step.id], skip_llm=True)
    reply = await state.consult("judge", lambda: state.peers.evaluation.Judge(request))
    if reply is None:
        return False
    state.count(reply.usage)
    if not _is_better(reply.judgement, state):
        return False
    del trial.readings[:]
    trial.readings.extend(reply.readings)
    state.adopt(trial.plan)
    state.gathered, state.judgement = trial, reply.judgement
    return True


def _taken_whole(state: RunState) -> Gathered:
    trial = Gathered()
    trial.CopyFrom(state.gathered)
    trial.plan.CopyFrom(state.plain_plan("Its steps fell short, and one place answers it whole."))
    trial.plan.complexity = state.gathered.plan.complexity
    [step], first = trial.plan.sub_queries, state.gathered.searches[0]
    step.id, step.text = f"q{len(state.sub_queries) + 1}", first.probe.text
    if wants := state.sub_queries[-1].wants:
        step.wants = wants
    trial.searches.add(probe=first.probe, hits=first.hits).probe.sub_query_id = step.id
    return trial


def _is_better(whole: Judgement, state: RunState) -> bool:
    """Not if it only finds a link again, as the designer for "where was the designer born"."""
    links = (state.findings.get(step.id) for step in state.sub_queries[:-1])
    found = {term for link in links if link and link.settled for term in terms(link.phrase)}
    said = set(terms(whole.conclusion.short_answer or whole.findings[0].phrase))
    likely = whole.conclusion.confidence >= state.settings.agentic_confidence_threshold
    return likely and not whole.conclusion.missing and not (said and said <= found)

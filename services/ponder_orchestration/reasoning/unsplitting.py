"""Drops a chain whose first link is not found, if one passage answers the question whole.

Grammar sees a description to look up in "the idea of the merger" as it does in "the designer of
the bridge". Only the documents can show which it was.
"""

from ponder.v1.evaluation_pb2 import JudgeRequest
from ponder.v1.evidence_pb2 import Gathered, Judgement
from ponder_orchestration.reasoning.state import RunState


async def unsplit(state: RunState) -> bool:
    """Whether the plan was replaced. It takes no search: the first was for the whole question."""
    trial = _taken_whole(state)
    [step] = trial.plan.sub_queries
    state.say(f"Nothing answers “{state.sub_queries[0].text}”, so I also read the question whole.")
    request = JudgeRequest(gathered=trial, sub_query_ids=[step.id], skip_llm=True)
    reply = await state.consult("judge", lambda: state.peers.evaluation.Judge(request))
    if reply is None:
        return False
    state.count(reply.usage)
    if not _is_better(reply.judgement, state.settings.agentic_confidence_threshold):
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
    again = trial.searches.add(probe=first.probe, hits=first.hits, start_ms=state.elapsed_ms)
    again.probe.sub_query_id = step.id
    return trial


def _is_better(whole: Judgement, threshold: float) -> bool:
    """Readers take a father for a grandfather, so one passage must have all of its words."""
    conclusion = whole.conclusion
    lacking = conclusion.missing or whole.findings[0].missing_words
    return conclusion.confidence >= threshold and not lacking

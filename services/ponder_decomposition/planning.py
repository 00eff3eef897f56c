"""What a planner does, and the one that does it by rules."""

from dataclasses import dataclass
from typing import Protocol

from ponder.v1 import decomposition_pb2 as pb
from ponder.v1.evidence_pb2 import Probe
from ponder.v1.plan_pb2 import Thinking
from ponder_decomposition.local.planner import plan_for
from ponder_decomposition.local.replanning import replan
from ponder_decomposition.understanding import look_up_plan, understood

SERVICE = "decomposition"


class Planner(Protocol):
    async def plan(self, request: pb.DecomposeRequest) -> pb.DecomposeResponse: ...

    async def replan(self, request: pb.ReplanRequest) -> pb.ReplanResponse: ...


@dataclass(frozen=True)
class LocalPlanner:
    max_sub_queries: int

    async def plan(self, request: pb.DecomposeRequest) -> pb.DecomposeResponse:
        question, thinking = understood(request)
        plan = look_up_plan(question, request.profiles) or plan_for(question, self.max_sub_queries)
        thinking.append(Thinking(text=plan.reasoning))
        for thought in thinking:
            thought.service = SERVICE
        changed = question if question != request.question else None
        return pb.DecomposeResponse(plan=plan, thinking=thinking, standalone_question=changed)

    async def replan(self, request: pb.ReplanRequest) -> pb.ReplanResponse:
        response = pb.ReplanResponse()
        for shortfall in request.shortfalls:
            if remedy := replan(shortfall, request.term_rarity):
                propose(*remedy, response)
        return response


def propose(probe: Probe, reason: str, response: pb.ReplanResponse) -> None:
    response.probes.append(probe)
    response.thinking.add(
        service=SERVICE, text=reason, strategy=probe.strategy, sub_query_id=probe.sub_query_id
    )

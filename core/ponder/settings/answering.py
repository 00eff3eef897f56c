"""The settings of the loop."""

from pydantic import Field

from ponder.settings.group import Group


class Answering(Group):
    """How long and how hard Ponder looks for an answer."""

    agentic_max_iterations: int | None = Field(default=None, ge=1, le=5)
    """Rounds of search. Unset: the plan's depth plus three, and at most 5."""
    agentic_timeout_ms: int = Field(default=15000, ge=1)
    """Time for searching and reading. Loading models and waiting in the queue are outside it. Of
    the time that is left, a provider gets a third to plan, half to query a table, 60% to judge,
    30% to rerank and 25% to embed. Then the local models take over."""
    answer_timeout_ms: int = Field(default=30000, ge=1)
    """Time for writing and verifying, after that. A language model gets 80% of it, and a third of
    that between tokens."""
    agentic_confidence_threshold: float = Field(default=0.75, ge=0, le=1)
    """A sub-query that is less sure than this is searched again in another way."""
    relevance_threshold: float = Field(default=0.70, ge=0, le=1)
    """A passage that scores less than this is not evidence, unless the answer quotes it."""
    max_subqueries: int = Field(default=5, ge=1, le=20)
    """The most sub-queries in a plan."""
    subquery_parallel_execution: bool = True
    """Search a round's sub-queries together."""
    enable_self_reflection: bool = True
    """Search again for sub-queries whose results are poor."""
    enable_replanning: bool = True
    """Choose between relaxing, rewriting and pivoting a poor search, and drop a chain that was
    misread. If false, Ponder only relaxes it, and then tries the widest search."""
    enable_link_hops: bool = True
    """Follow the names in passages that were found to other passages."""
    enable_answer_feedback: bool = False
    """If under 80% of an answer's claims are supported, have the language model write it once
    more, and keep the better one."""

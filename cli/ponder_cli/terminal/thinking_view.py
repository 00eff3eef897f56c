"""A run's thinking on stderr as it happens: lines that stay, above a spinner that does not."""

from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from ponder.codec import word_for
from ponder.conventions.runs import REFINEMENTS
from ponder.conventions.steps import in_words
from ponder.v1.events_pb2 import Event
from ponder.v1.plan_pb2 import Intent, Plan, Strategy, Thinking
from ponder.v1.runs_pb2 import Iteration
from ponder_cli.terminal import err, one_line, print_item


class ThinkingView:
    def __init__(self, *, shown: bool) -> None:
        self._shown = shown
        self._spinner = Spinner("dots", Text("Thinking", "dim"), style="cyan")
        self._live = Live(self._spinner, console=err, transient=True, redirect_stdout=False)
        self._stopping = False
        self._round = 0
        self._numbers: dict[str, str] = {}

    def __enter__(self) -> None:
        if err.is_terminal:
            self._live.start()

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, event: Event) -> None:
        match event.WhichOneof("kind"):
            case "plan":
                self._show_plan(event.plan)
                self._set_status("Searching")
            case "thinking":
                self._show_thinking(event.thinking)
            case "iteration":
                self._show_iteration(event.iteration)
            case "answer_delta":
                self._set_status("Writing and checking the answer")
            case "reset":
                self._print(Text("↺ ", "yellow"), one_line(event.reset.reason))

    def show_stopping(self) -> None:
        self._set_status("Stopping, to answer from what was found. Ctrl-C again to leave")
        self._stopping = True

    def _show_plan(self, plan: Plan) -> None:
        intent = word_for(Intent, plan.intent).replace("_", " ")
        self._print(Text("● ", "cyan"), Text.assemble(("Plan", "bold"), (f"  {intent}", "dim")))
        self._numbers = {step.id: f"{at}." for at, step in enumerate(plan.sub_queries, 1)}
        for step in plan.sub_queries:
            self._print(Text(f"  {self._numbers[step.id]} ", "cyan"), one_line(in_words(step)))

    def _show_thinking(self, thinking: Thinking) -> None:
        self._enter_round(thinking.round)
        text = one_line(thinking.text, "dim")
        # Retrieval carries out a change of approach that another service has just announced.
        if thinking.strategy in REFINEMENTS and thinking.service != "retrieval":
            text = Text.assemble((f"{word_for(Strategy, thinking.strategy)}: ", "yellow"), text)
        self._print(Text("  · ", "dim"), text)

    def _show_iteration(self, iteration: Iteration) -> None:
        self._enter_round(iteration.round)
        self._set_status(f"Thinking, after search {iteration.round} of {iteration.max_rounds}")
        if not (number := self._numbers.get(iteration.sub_query_id)):
            return  # The question as typed, which the thinking has covered.
        line = Text.assemble((number, "cyan"), " ", one_line(iteration.query))
        if iteration.short_answer:
            line += Text.assemble(" → ", one_line(iteration.short_answer, "green"))
        if iteration.HasField("confidence"):
            line.append(f"  {iteration.confidence:.0%}", "dim")
        relevant = any(passage.relevant for passage in iteration.passages)
        found = iteration.short_answer or (relevant and not iteration.gaps)
        self._print(Text("  ✓ ", "green") if found else Text("  ○ ", "yellow"), line)

    def _enter_round(self, number: int) -> None:
        if number > self._round:
            self._round = number
            self._print(Text("● ", "cyan"), Text(f"Search {number}", "bold"))

    def _set_status(self, status: str) -> None:
        if not self._stopping:
            self._spinner.update(text=Text(status, "dim"))

    def _print(self, marker: Text, body: Text) -> None:
        if self._shown:
            print_item(err, marker, body)

"""Log lines, with the id of their trace and without secrets."""

import logging

from ponder.settings import Settings
from ponder.telemetry.redaction import Redactor
from ponder.telemetry.spans import current_trace_id


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redact = Redactor(settings)

    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith("opentelemetry"):
            record.exc_info = None  # It reports a wrong setting, or a lost collector, with a stack.
        return self._redact(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:
        line, trace_id = super().formatMessage(record), current_trace_id()
        return f"{line} trace_id={trace_id}" if trace_id else line


def start_logging(settings: Settings) -> None:
    """Log to stderr. Libraries stay at warnings: their debug lines can hold keys and text."""
    handler, level = logging.StreamHandler(), settings.ponder_log_level
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for part in ("orchestration", "decomposition", "retrieval", "evaluation", "gateway", "cli"):
        logging.getLogger(f"ponder_{part}").setLevel(level.upper())
    logging.getLogger("ponder").setLevel(level.upper())

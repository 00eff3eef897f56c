"""Times another process, by the clock and in processor time. It needs Linux."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


def processor_seconds(pid: int) -> float:
    """By the clock that clock_getcpuclockid(3) gives. /proc counts in ticks as long as a search."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class Work:
    """The times that one process took over one kind of task."""

    pid: int
    seconds: list[float] = field(default_factory=list)
    processor: list[float] = field(default_factory=list)

    @contextmanager
    def timed(self) -> Iterator[None]:
        used, started = processor_seconds(self.pid), time.perf_counter()
        yield
        self.seconds.append(time.perf_counter() - started)
        self.processor.append(processor_seconds(self.pid) - used)

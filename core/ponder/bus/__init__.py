"""Live events and the work queue. Both are best effort: the run store is the record."""

from ponder.bus.protocol import Bus, open_bus
from ponder.bus.subjects import debug_topic, events_topic

__all__ = ["Bus", "debug_topic", "events_topic", "open_bus"]

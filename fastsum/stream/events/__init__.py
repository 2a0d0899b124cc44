"""What happened in a stream, and when, at several window sizes at once."""

from fastsum.stream.events.log import Event as Event
from fastsum.stream.events.log import EventLog as EventLog

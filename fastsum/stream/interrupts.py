"""Put off Ctrl-C, so that it cannot strike while a stream's parts disagree."""

import signal
import threading


class HeldInterrupt:
    """Inside this `with` block Ctrl-C only sets `is_pending`. `KeyboardInterrupt` is raised after the block."""

    def __init__(self) -> None:
        self.is_pending = False
        is_main_thread = threading.current_thread() is threading.main_thread()
        self._holds = is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler

    def __enter__(self) -> "HeldInterrupt":
        if self._holds:
            signal.signal(signal.SIGINT, self._note)
        return self

    def _note(self, *_: object) -> None:
        self.is_pending = True

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._holds:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.is_pending and error_type is None:
            raise KeyboardInterrupt

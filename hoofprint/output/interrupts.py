"""Makes Ctrl-C count, wherever in Python or a library it lands."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_RETRY_S = 0.01
_SILENCE = logging.NullHandler()


@contextmanager
def reliable_interrupts() -> Iterator[None]:
    previous = sys.unraisablehook

    def interrupt_again(dropped: "sys.UnraisableHookArgs") -> None:
        """A finalizer or a callback cannot raise, and neither can this hook. So a timer does."""
        if dropped.exc_type is KeyboardInterrupt:
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_REAL, _RETRY_S)
        else:
            previous(dropped)

    sys.unraisablehook = interrupt_again
    # The pool logs a traceback if it is interrupted while it resets or closes a connection.
    logging.getLogger("sqlalchemy.pool").addHandler(_SILENCE)
    try:
        yield
    except Exception as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # as making a class may wrap it
            raise KeyboardInterrupt from None
        raise
    finally:
        sys.unraisablehook = previous

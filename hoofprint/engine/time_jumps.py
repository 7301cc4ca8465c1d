"""The log's time never goes back, so one mistyped year would stop its clock for decades."""

from collections.abc import Iterable

from hoofprint.domain.time import DAY, format_instant

LONGEST_STEP = 366 * DAY


def find_time_jump(times: Iterable[int | None], reached: int) -> tuple[int, str] | None:
    """The index of the first time that is too far ahead, and what to tell the user.

    `reached` is the later of the clock and the log's time.
    """
    for index, at in enumerate(times):
        if at is not None and at > reached:
            if at > reached + LONGEST_STEP:
                return index, (
                    f"{format_instant(at)} is over a year past both the clock and the log's "
                    "time, which can never go back; nothing was written"
                )
            reached = at
    return None

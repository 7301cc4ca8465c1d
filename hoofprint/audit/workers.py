"""Where stretches run: in local processes, or on a Dask cluster. Each opens the log itself."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hoofprint.audit.splitting import Stretch
from hoofprint.audit.stretches import Outcome, audit_stretch
from hoofprint.domain.errors import HoofprintError
from hoofprint.eventstore import open_store
from hoofprint.eventstore.location import parse_location

_WORTH_PROCESSES = 100_000  # events to fold
_CHAIN_CHECKS_PER_FOLD = 6
_DASK_PATIENCE_S = 30


class Unfinished(HoofprintError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"the audit did not finish, and proves nothing: {cause}")


@dataclass(frozen=True)
class Workers:
    db: str
    executor: Callable[[int], AbstractContextManager[Executor]]  # for so many stretches
    fewest_stretches: int = 2
    fewest_events: int = 0

    def are_worth_starting(self, stretches: list[Stretch]) -> bool:
        events = sum(
            (one.upto - one.after) // (1 if one.fold else _CHAIN_CHECKS_PER_FOLD)
            for one in stretches
        )
        return len(stretches) >= self.fewest_stretches and events >= self.fewest_events

    @contextmanager
    def auditing(self, stretches: list[Stretch]) -> Iterator[Iterator[Outcome]]:
        """The outcomes, in order. Leaving early cancels the rest."""
        place = parse_location(self.db)
        db = str(place.absolute()) if isinstance(place, Path) else self.db
        try:
            with self.executor(len(stretches)) as executor:
                with _interrupts_deferred():
                    futures = [executor.submit(_open_and_audit, db, one) for one in stretches]
                yield (future.result() for future in futures)
        except (BrokenExecutor, CancelledError):
            raise Unfinished("a worker was lost") from None


def local_workers(db: str, jobs: int | None = None) -> Workers | None:
    """Without `jobs`, one for each core, if the log is long enough to repay starting them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if (count := jobs or cores or 1) == 1:
        return None
    return Workers(db, partial(_processes, count), fewest_events=0 if jobs else _WORTH_PROCESSES)


def dask_workers(db: str, address: str) -> Workers:
    return Workers(db, lambda _: _dask(address), fewest_stretches=1)


@contextmanager
def _processes(jobs: int, stretches: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # A fork would inherit the open connections to the log.
    pool = ProcessPoolExecutor(min(jobs, stretches), get_context("spawn"), _end_with_parent)
    try:
        yield pool
    finally:
        # A pool that breaks prints a traceback for a future that it did not cancel itself.
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A new process inherits this, so that Ctrl-C does not land in the middle of its imports."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise HoofprintError("--dask needs an extra package: pip install distributed") from None
    try:
        client = Client(address, timeout=_DASK_PATIENCE_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise Unfinished(f"cannot reach Dask at {address}: {error}") from None
    # A pure call could be answered with what an earlier audit left.
    executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
    try:
        client.wait_for_workers(1, timeout=_DASK_PATIENCE_S)
        yield executor
    except (KilledWorker, TimeoutError, ImportError) as error:
        raise Unfinished(f"Dask: {error}") from None
    finally:
        executor.shutdown(wait=False)  # which cancels
        client.close()  # type: ignore[no-untyped-call]


def _open_and_audit(db: str, stretch: Stretch) -> Outcome:
    gc.set_threshold(1_000_000, 20, 100)  # as the command line does, and for the same reason
    with open_store(db) as store:
        return audit_stretch(store, stretch)

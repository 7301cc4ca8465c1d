"""Keeps a server in contact with its cluster, on a thread of its own, for as long as it leads."""

import asyncio
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.domain.time import SECOND
from hoofprint.engine.writer import HEARTBEAT_S, Writer
from hoofprint.kubernetes.client import AccessError, ApiError, Client
from hoofprint.kubernetes.credentials import load_credentials
from hoofprint.kubernetes.mapping import Options
from hoofprint.kubernetes.mirror import Mirror
from hoofprint.kubernetes.watches import cluster_uid
from hoofprint.output.text import plain
from hoofprint.projections.state import State

_FIRST_RETRY_S = 0.25
_LONGEST_RETRY_S = 5
_REFUSALS_AT_START = 4  # an API server that is starting refuses everyone for a moment
_STEADY = 10 * SECOND
_CATCHING_UP = "the cluster's present state is not in the log yet"

_log = logging.getLogger(__name__)


class Adapter(ABC):
    def __init__(self, kubeconfig: str | None, namespace: str | None, options: Options) -> None:
        credentials = load_credentials(kubeconfig)
        self.namespace = namespace or credentials.namespace
        self.options = options
        self._kubeconfig = kubeconfig
        self._trouble: str | None = _CATCHING_UP
        self._has_worked = False

    @abstractmethod
    def check_log(self, state: State, cluster: str | None) -> None:
        """Raise `InputError` if the log is not one for this mode and cluster."""

    @abstractmethod
    async def lead(self, mirror: Mirror, gap_reason: str, on_current: Callable[[], None]) -> None:
        """Close the gap, call `on_current`, and go on until contact or the lease is lost."""

    @contextmanager
    def running(self, writer: Writer, on_failure: Callable[[], None]) -> Iterator[None]:
        """A failure that waiting cannot mend calls `on_failure`, and is raised at the end."""
        self.check_log(writer.current_state(), None)
        writer.input_trouble = lambda: self._trouble
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._keep_contact(writer))

        def run() -> None:
            loop.run_until_complete(asyncio.wait([task]))
            if not task.cancelled():
                on_failure()

        thread = threading.Thread(target=run, name="kubernetes")
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()
        with suppress(asyncio.CancelledError):
            task.result()

    async def _keep_contact(self, writer: Writer) -> None:
        reason, refusals, wait_s = "the server was not running", 0, _FIRST_RETRY_S
        while True:
            began = writer.clock()
            try:
                await self._connect(writer, reason)
            except HoofprintError as error:
                refusals = refusals + 1 if isinstance(error, AccessError) else 0
                if isinstance(error, WrongLog) or (
                    refusals == _REFUSALS_AT_START and not self._has_worked
                ):
                    raise
                problem = plain(str(error))
                if self._trouble is None:
                    reason = problem
                    if writer.clock() - began > _STEADY:
                        wait_s = _FIRST_RETRY_S
                if problem != self._trouble and (self._has_worked or not refusals):
                    _log.warning("no contact with the cluster: %s", problem)
                self._trouble = problem
                asked_s = error.retry_after_s if isinstance(error, ApiError) else 0
                await asyncio.sleep(max(wait_s, asked_s))
                wait_s = min(2 * wait_s, _LONGEST_RETRY_S)

    async def _connect(self, writer: Writer, gap_reason: str) -> None:
        """A follower connects once too, so that a wrong setting shows before a failover."""
        # Read each time, since certificates and token files are replaced.
        async with Client(load_credentials(self._kubeconfig)) as client:
            cluster = await cluster_uid(client)
            mirror = Mirror(writer, client, cluster, self.options)
            try:
                self.check_log(mirror.state, cluster)
            except InputError as error:
                raise WrongLog(str(error)) from None
            if writer.status.role == "leader":
                await self.lead(mirror, gap_reason, self._on_current)
        self._trouble = _CATCHING_UP
        while writer.status.role != "leader":
            await asyncio.sleep(HEARTBEAT_S / 5)

    def _on_current(self) -> None:
        _log.info("the log follows the cluster")
        self._trouble, self._has_worked = None, True


class WrongLog(InputError):
    pass

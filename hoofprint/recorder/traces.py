"""Records a trace into a log that observes."""

from collections.abc import Callable, Iterator
from itertools import chain

from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.domain.commands import Command
from hoofprint.domain.config import LoadedConfig
from hoofprint.domain.resources import canonical
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.engine.engine import Engine
from hoofprint.recorder import log
from hoofprint.recorder.answers import Recorded
from hoofprint.recorder.job_commands import JobCommands
from hoofprint.recorder.nodes import largest, peaks, stated_nodes
from hoofprint.recorder.open_jobs import OpenJobs
from hoofprint.recorder.timeline import Timeline
from hoofprint.simulator.simulation import queue_per_user
from hoofprint.traces import NodeSpec, Skip
from hoofprint.traces.history import History

TOO_LATE = "before the log's end"
_COMMANDS_PER_REPORT = 2000


class TraceRecorder:
    def __init__(
        self,
        engine: Engine,
        history: History,
        config: LoadedConfig | None,
        nodes: list[NodeSpec] | None,
        until: int | None,
    ) -> None:
        log.refuse_other_log(engine, history.reading.format, history.clusters)
        state = self._before = engine.state
        self._engine, self._history, self._config, self._nodes = engine, history, config, nodes
        partitions = list(state.partitions or (config.partitions if config else ()))
        has_default = DEFAULT_PARTITION in partitions or not partitions
        partition = DEFAULT_PARTITION if has_default else partitions[0]
        self._has_guessed_sizes = False
        self._cluster = state.partitions.get(partition)
        open_jobs = OpenJobs(
            engine.store, self._cluster.workload if self._cluster else None, state.at
        )
        self._make = JobCommands(history, partition, open_jobs.names)
        self._until = max(state.at, history.end if until is None else min(until, history.end))
        span = state.at if state.seq else -1, self._until
        self._timeline = Timeline(history, engine.store, open_jobs, self._make, span)

    def record(self, report: Callable[[int], None]) -> Recorded:
        """`report` is told how many jobs have been dealt with."""
        rejected = log.write(self._engine, self._commands(report))
        history, tally = self._history, self._timeline.tally
        skipped = {str(why): history.skipped[why] for why in Skip if history.skipped[why]}
        if left_out := sum(not row.recorded for row in tally.late):
            skipped[TOO_LATE] = left_out
        renamed = {
            what: {name: legal for name, legal in names.items() if name != legal}
            for what, names in self._make.names.items()
        }
        return replace(
            log.summary(
                self._engine, self._before, history.reading.format, tally.jobs, skipped, rejected
            ),
            continued=tally.continued,
            known=tally.known,
            later=history.count(after=self._until),
            late=tally.late,
            unlisted=tally.unlisted,
            superseded=tally.superseded,
            renamed={what: names for what, names in renamed.items() if names},
            warnings=list(self._warnings()),
        )

    def _commands(self, report: Callable[[int], None]) -> Iterator[Command]:
        commands, tally = self._timeline.commands(), self._timeline.tally
        first = next(commands, None)
        if first is None and not self._before.seq:
            return
        now = self._before.at or (first and first.at) or 0
        yield from self._configure(now)
        if first or self._nodes:
            yield from self._provide_nodes((first and first.at) or now)
        for number, command in enumerate(chain([first], commands) if first else ()):
            if not number % _COMMANDS_PER_REPORT:
                report(tally.jobs + tally.known)
            now = command.at or now
            yield command
        if now < self._until:  # what still runs is counted up to here
            yield self._make.command(cmd.Tick, self._until)

    def _configure(self, at: int) -> Iterator[Command]:
        history, config = self._history, self._config
        if not self._before.seq:
            cluster = min(history.clusters) if len(history.clusters) == 1 else None
            source = history.reading.format
            yield cmd.SetMode.model_construct(at=at, mode="observe", source=source, cluster=cluster)
        if not self._before.partitions:
            config = config or queue_per_user(list(self._make.names["user"].values()))
        logged = self._before.configuration
        if config and not (logged and logged.text == config.text):
            yield self._make.command(cmd.Configure, at, config=config.text)

    def _provide_nodes(self, at: int) -> Iterator[Command]:
        """A node of unknown size is as large as the most that it has been seen to hold."""
        stated = stated_nodes(self._history, self._nodes)
        seen = peaks(self._history) if self._history.reading.names_nodes or not stated else {}
        for name in sorted({*stated, *seen}):
            known = self._cluster.nodes.get(name) if self._cluster else None
            if spec := stated.get(name):
                size = canonical(spec.resources)
            else:
                size = largest(seen[name], known.capacity if known else {})
            self._has_guessed_sizes |= not spec and (not known or size != known.capacity)
            if not known:
                attributes = spec.attributes if spec else {}
                yield self._make.command(
                    cmd.AddNode, at, node=name, resources=size, attributes=attributes
                )
            elif size != known.capacity:
                yield self._make.command(cmd.UpdateNode, at, node=name, resources=size)

    def _warnings(self) -> Iterator[str]:
        history, reading = self._history, self._history.reading
        yield from reading.warnings
        if not history.count():
            yield "the file has no jobs"
            return
        if reading.ignored_columns:
            yield f"these columns are ignored: {', '.join(reading.ignored_columns)}"
        if history.unknown_waits:
            yield (
                f"the trace does not say how long {history.unknown_waits:,} of its jobs waited, so "
                "they are recorded with no wait"
            )
        if len(history.clusters) > 1:
            yield f"the clusters {', '.join(sorted(history.clusters)):.200} are recorded as one"
        if self._nodes and not reading.names_nodes:
            yield "the trace does not say where its jobs ran, so the listed nodes form one pool"
        if self._has_guessed_sizes:
            yield (
                "some nodes have no stated size, and are as large as the most that they held at "
                "once; for true utilisation, list them with --nodes"
            )

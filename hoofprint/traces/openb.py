"""The pod and node lists of Alibaba's openb GPU trace."""

from collections.abc import Iterator

from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import canonical
from hoofprint.domain.time import SECOND
from hoofprint.traces import cells
from hoofprint.traces.lines import parse_each
from hoofprint.traces.model import (
    GPU_MILLI,
    MEMORY,
    UNKNOWN_USER,
    Job,
    NodeSpec,
    Reading,
    Run,
    Skip,
)
from hoofprint.traces.states import result_of
from hoofprint.traces.table import ABSENT, Column, Header, Row, Table, key

_MODEL = "model"
_MIB = 2**20


def recognises_pods(header: Header) -> bool:
    return header.keys >= {"cpumilli", "numgpu", "gpumilli"}


def recognises_nodes(header: Header) -> bool:
    return header.keys >= {"sn", "cpumilli", "memorymib", "gpu"}


def _required(table: Table, *titles: str) -> Iterator[Column]:
    for title in titles:
        table.require(title, column := table.column(key(title)))
        yield column


def read_pods(table: Table, history: bool = False) -> Reading:
    name, *amounts = _required(table, "name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli")
    creation, *running = _required(table, "creation_time", "scheduled_time", "deletion_time")
    gpu_spec, qos = table.column("gpuspec"), table.column("qos")
    pod_phase = table.column("podphase") if history else ABSENT

    def job(row: Row) -> Job | Run | Skip:
        cpu, memory, gpus, share = (column.required(row, cells.count) for column in amounts)
        resources = canonical({VCORE: cpu, MEMORY: memory * _MIB, GPU_MILLI: gpus * share})
        created = creation.required(row, cells.count)
        scheduled, deleted = (column.optional(row, cells.count) for column in running)
        models = gpu_spec.optional(row, cells.choices)
        last = next(at for at in (deleted, scheduled, created) if at is not None)
        start = last if scheduled is None else scheduled
        if not history and last <= start:
            return Skip.NEVER_STARTED if scheduled is None else Skip.NO_RUN_TIME
        if last < start:
            return Skip.ENDS_BEFORE_START
        if not resources:
            return Skip.NO_RESOURCES
        pod = Job(
            name=name.required(row, cells.name),
            submit=created * SECOND,
            recorded_start=start * SECOND,
            run_time=(last - start) * SECOND,
            resources=resources,
            user=qos.optional(row, cells.name) or UNKNOWN_USER,
            node_selector={_MODEL: models} if models else None,
            may_span_nodes=False,
        )
        if not history:
            return pod
        started = scheduled is not None
        if deleted is None:
            return Run(pod, None, "running" if started else "waiting", started)
        return Run(pod, result_of(pod_phase.text(row)), started=started)

    return Reading("openb", parse_each(table.rows, job))


def read_nodes(table: Table) -> Iterator[tuple[int, NodeSpec]]:
    name, *amounts = _required(table, "sn", "cpu_milli", "memory_mib", "gpu")
    model = table.column(_MODEL)

    def node(row: Row) -> NodeSpec:
        cpu, memory, gpus = (column.required(row, cells.count) for column in amounts)
        return NodeSpec(
            name.required(row, cells.name),
            canonical({VCORE: cpu, MEMORY: memory * _MIB, GPU_MILLI: gpus * MILLI}),
            {_MODEL: model.required(row, cells.name)} if model.text(row) else {},
        )

    return parse_each(table.rows, node)

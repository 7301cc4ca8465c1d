"""The pod and node lists of Alibaba's openb GPU trace."""

from collections.abc import Iterator

from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import canonical
from hoofprint.domain.time import SECOND
from hoofprint.traces import cells
from hoofprint.traces.lines import parse_each
from hoofprint.traces.model import GPU_MILLI, MEMORY, UNKNOWN_USER, Job, NodeSpec, Reading, Skip
from hoofprint.traces.table import Column, Header, Row, Table, key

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


def read_pods(table: Table) -> Reading:
    name, *amounts = _required(table, "name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli")
    creation, *running = _required(table, "creation_time", "scheduled_time", "deletion_time")
    gpu_spec, qos = table.column("gpuspec"), table.column("qos")

    def job(row: Row) -> Job | Skip:
        cpu, memory, gpus, share = (column.required(row, cells.count) for column in amounts)
        resources = canonical({VCORE: cpu, MEMORY: memory * _MIB, GPU_MILLI: gpus * share})
        created = creation.required(row, cells.count)
        scheduled, deleted = (column.optional(row, cells.count) for column in running)
        models = gpu_spec.optional(row, cells.choices)
        if scheduled is None:
            return Skip.NEVER_STARTED
        if deleted is None or deleted <= scheduled:
            return Skip.NO_RUN_TIME
        if not resources:
            return Skip.NO_RESOURCES
        return Job(
            name=name.required(row, cells.name),
            submit=created * SECOND,
            recorded_start=scheduled * SECOND,
            run_time=(deleted - scheduled) * SECOND,
            resources=resources,
            user=qos.optional(row, cells.name) or UNKNOWN_USER,
            node_selector={_MODEL: models} if models else None,
            may_span_nodes=False,
        )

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

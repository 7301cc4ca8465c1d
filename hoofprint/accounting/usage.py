"""Who used how much in a period."""

from dataclasses import dataclass, field

from hoofprint.accounting.answers import UsageAnswer, UsageTable
from hoofprint.accounting.later_victims import later_victims
from hoofprint.accounting.meter import Consumption, Holding, Meter
from hoofprint.domain.resources import add, total_of
from hoofprint.domain.time import to_datetime
from hoofprint.output.documents import unit_seconds
from hoofprint.query.scope import Scope

Rows = dict[str, Consumption]


@dataclass
class Usage:
    by: str  # user, group, queue or app
    scope: Scope
    real: Rows = field(default_factory=dict)
    preempted: Rows = field(default_factory=dict)  # a part of `real`
    placeholder: Rows = field(default_factory=dict)

    @property
    def total(self) -> Consumption:
        return total_of(self.real.values())

    def charge(self, holding: Holding) -> None:
        tables = [self.placeholder if holding.placeholder else self.real]
        if holding.victim and not holding.placeholder:
            tables.append(self.preempted)
        for group, consumed in holding.consumed.items():
            name = (group or "") if self.by == "group" else getattr(holding, self.by)
            for table in tables:
                table[name] = add(table.get(name, {}), consumed)


def usage_answer(scope: Scope, by: str) -> UsageAnswer:
    usage, period = measure_usage(scope, by), scope.period
    real, provenance = _table(usage.real), scope.provenance()
    return UsageAnswer(
        by=by,
        partition=scope.partition,
        start=to_datetime(period.start),
        end=to_datetime(period.end),
        rows=real.rows,
        total=real.total,
        preempted=_table(usage.preempted),
        placeholder=_table(usage.placeholder),
        ending=period.ending,
        gaps=provenance.gaps,
        provenance=provenance,
    )


def _table(rows: Rows) -> UsageTable:
    by_name = {name: unit_seconds(rows[name]) for name in sorted(rows)}
    return UsageTable(by_name, unit_seconds(total_of(rows.values())))


class UsageMeter(Meter):
    def __init__(self, scope: Scope, by: str) -> None:
        self._usage = Usage(by, scope)
        super().__init__(scope.period.start, scope.period.end, self._usage.charge)
        self.resume(scope.cluster)

    def finish(self) -> Usage:
        # What is preempted later was lost in this period too, or two halves would not add up.
        real = [holding for holding in self.running() if not holding.placeholder]
        victims = later_victims(self._usage.scope, {it.key: it.victim for it in real})
        for holding in real:
            holding.victim = holding.key in victims
        self.stop()
        return self._usage


def measure_usage(scope: Scope, by: str) -> Usage:
    period, meter = scope.period, UsageMeter(scope, by)
    types = Meter.TYPES + (Meter.GROUP_TYPES if by == "group" else ())
    for event in scope.events(period.after, period.upto, types):
        meter.read(event)
    return meter.finish()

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


def measure_usage(scope: Scope, by: str) -> Usage:
    period, usage = scope.period, Usage(by, scope)
    meter = Meter(period.start, period.end, usage.charge)
    meter.resume(scope.cluster)
    types = Meter.TYPES + (Meter.GROUP_TYPES if by == "group" else ())
    for event in scope.events(period.after, period.upto, types):
        meter.read(event)
    # What is preempted later was lost in this period too, or two halves would not make the whole.
    real = [holding for holding in meter.running() if not holding.placeholder]
    victims = later_victims(scope, {holding.key: holding.victim for holding in real})
    for holding in real:
        holding.victim = holding.key in victims
    meter.stop()
    return usage

"""Who used how much in a period."""

from dataclasses import dataclass, field

from hoofprint.accounting.meter import Consumption, Holding, Meter
from hoofprint.domain.resources import add, total_of
from hoofprint.engine.replay import state_at
from hoofprint.projections.state import EMPTY_CLUSTER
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
        books = [self.placeholder if holding.placeholder else self.real]
        if holding.victim and not holding.placeholder:
            books.append(self.preempted)
        for group, consumed in holding.consumed.items():
            name = (group or "") if self.by == "group" else getattr(holding, self.by)
            for book in books:
                book[name] = add(book.get(name, {}), consumed)


def measure_usage(scope: Scope, by: str) -> Usage:
    period, usage = scope.period, Usage(by, scope)
    meter = Meter(period.start, period.end, usage.charge)
    before = state_at(scope.store, period.after)
    meter.resume(before.partitions.get(scope.partition, EMPTY_CLUSTER))
    types = Meter.TYPES + (Meter.GROUP_TYPES if by == "group" else ())
    for event in scope.events(period.after, period.upto, types):
        meter.read(event)
    # What is preempted later was lost in this period too, or two halves would not make the whole.
    for event in scope.events(period.upto, scope.horizon, ["victim_marked", "allocation_released"]):
        if not meter.running:
            break
        meter.read(event)
    meter.stop()
    return usage

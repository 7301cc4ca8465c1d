"""Who owes what: real use by period and payer, with its price."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, cast

from msgspec import UNSET

from hoofprint.accounting.answers import Bill, BillLine, ByType
from hoofprint.accounting.meter import Consumption, Holding, Meter, ends_application
from hoofprint.accounting.periods import Split, split
from hoofprint.accounting.rates import Rates
from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import add, total_of
from hoofprint.domain.time import HOUR, to_datetime
from hoofprint.output.documents import unit_seconds
from hoofprint.output.units import amount_unit, in_type_order
from hoofprint.output.zones import zone_name
from hoofprint.query.scope import Scope

FIELDS = ("queue", "user", "group", "app")
TAG = "tag:"
_HOUR_DECIMALS = 9  # a millicore-second is not lost

Payer = tuple[str | None, ...]
"""A value for each part of `by`. None is a tag that the application does not have."""


def bill_answer(
    scope: Scope,
    by: Sequence[str] = ("queue", "user"),
    rates: Rates | None = None,
    per: Split = "month",
    depth: int | None = None,
) -> Bill:
    """`by` holds fields and `tag:KEY`s. Queues are cut to `depth` levels below the root."""
    by = read_by(by)
    if depth is not None and "queue" not in by:
        raise InputError("a depth needs queue among what the bill is by")
    lines: list[BillLine] = []
    used: Consumption = {}
    for name, by_payer in _Ledger(scope, by, depth).periods(per):
        for payer in sorted(by_payer, key=lambda payer: [(it is None, it) for it in payer]):
            lines.append(_line(name, dict(zip(by, payer, strict=True)), by_payer[payer], rates))
        used = total_of([used, *by_payer.values()])
    owed = sum((Fraction(line.cost or 0) for line in lines), Fraction())
    return Bill(
        currency=rates.currency if rates else None,
        total=_rounded(owed, rates.decimals) if rates else None,
        lines=lines,
        hours=_hours(used),
        by=by,
        partition=scope.partition,
        start=to_datetime(scope.period.start),
        end=to_datetime(scope.period.end),
        zone=zone_name(),
        unpriced=in_type_order(used.keys() - rates.rates.keys()) if rates else [],
        unused_rates=in_type_order(rates.rates.keys() - used.keys()) if rates and used else [],
        ending=scope.period.ending,
        provenance=scope.provenance(),
    )


def read_by(parts: Iterable[str]) -> list[str]:
    """Each may be a list with commas. Only a tag's key keeps its letter case."""
    by = []
    for part in (part.strip() for text in parts for part in text.split(",")):
        if part.lower() in FIELDS:
            by.append(part.lower())
        elif part.lower().startswith(TAG) and (key := part[len(TAG) :].strip()):
            by.append(TAG + key)
        else:
            raise InputError(f"a bill is by {', '.join(FIELDS)} or tag:KEY, not {part!r:.60}")
    return list(dict.fromkeys(by))


class _Ledger:
    def __init__(self, scope: Scope, by: Sequence[str], depth: int | None) -> None:
        self._scope, self._by, self._depth = scope, by, depth
        self._tagged = any(part.startswith(TAG) for part in by)
        # By live application. For one that is older than the period, the `seq` of its submission
        # stands in until the tags are needed, since a state keeps none.
        self._tags: dict[str, Mapping[str, str] | int] = {
            app.name: app.seq for app in scope.cluster.apps.values() if self._tagged and app.live
        }
        self._used: dict[Payer, Consumption] = {}

    def periods(self, per: Split) -> Iterable[tuple[str, dict[Payer, Consumption]]]:
        scope, period = self._scope, self._scope.period
        meter = Meter(period.start, period.end, self._charge)
        meter.resume(scope.cluster)
        types: tuple[str, ...] = Meter.TYPES
        if self._tagged or "group" in self._by:
            types += Meter.GROUP_TYPES + ("app_submitted",) * self._tagged
        events = scope.events(period.after, period.upto, types)
        event: Any = next(events, None)
        submitted: Mapping[str, str] | None = None
        for name, end in split(period, per):
            while event and event.at <= end:
                meter.read(event)
                if type(event) is ev.AppSubmitted:
                    submitted = event.tags
                elif type(event) is ev.AppPlaced:
                    self._tags[event.app] = (event.cause or 0) if submitted is None else submitted
                elif ends_application(event):
                    self._tags.pop(event.app, None)
                event = next(events, None)
            meter.cut(end)
            yield name, self._used
            self._used = {}

    def _charge(self, holding: Holding) -> None:
        if not holding.placeholder:
            for group, consumed in holding.consumed.items():
                payer = tuple(self._value(part, holding, group) for part in self._by)
                self._used[payer] = add(self._used.get(payer, {}), consumed)

    def _value(self, part: str, holding: Holding, group: str | None) -> str | None:
        if part == "group":
            return group
        if part == "queue" and self._depth is not None:
            return ".".join(holding.queue.split(".")[: self._depth + 1])
        if part in FIELDS:
            return str(getattr(holding, part))
        if isinstance(tags := self._tags[holding.app], int):
            (submission,) = self._scope.store.events(tags - 1, tags)
            tags = self._tags[holding.app] = cast(ev.AppSubmitted, submission).tags
        return tags.get(part.removeprefix(TAG))


def _line(
    period: str, payer: dict[str, str | None], used: Consumption, rates: Rates | None
) -> BillLine:
    cost = None
    if rates:
        costs = (
            _in_hours(kind, n) * Fraction(rates.rates.get(kind, 0)) for kind, n in used.items()
        )
        cost = _rounded(sum(costs, Fraction()), rates.decimals)
    tags = {part.removeprefix(TAG): value for part, value in payer.items() if part not in FIELDS}
    return BillLine(
        period=period,
        **{part: value or "" for part, value in payer.items() if part in FIELDS},
        tags=tags or UNSET,
        hours=_hours(used),
        cost=cost,
        usage=unit_seconds(used),
    )


def _in_hours(kind: str, consumed: int) -> Fraction:
    return Fraction(consumed, amount_unit(kind).size * HOUR)


def _hours(used: Consumption) -> ByType:
    hours: ByType = {}
    for kind in in_type_order(set(used)):
        digits = f"{_rounded(_in_hours(kind, used[kind]), _HOUR_DECIMALS):f}".rstrip("0")
        hours[kind] = int(digits[:-1]) if digits.endswith(".") else Decimal(digits)
    return hours


def _rounded(value: Fraction, decimals: int) -> Decimal:
    """Half up. Built from its digits, since a Decimal's own arithmetic keeps only 28."""
    return Decimal(f"{int(value * 10**decimals + Fraction(1, 2))}e-{decimals}")

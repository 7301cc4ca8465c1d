"""A bill as a table and CSV."""

from decimal import Decimal

import click
from msgspec import UNSET

from hoofprint.accounting.answers import Bill, BillLine, ByType
from hoofprint.domain.quantities import VCORE
from hoofprint.domain.time import from_datetime
from hoofprint.output.answers import Exact
from hoofprint.output.tables import print_csv, print_table
from hoofprint.output.text import plain, some
from hoofprint.output.units import amount_unit, clock, fixed
from hoofprint.output.zones import zone_name
from hoofprint.query.render import NO_TIME, note_ending, note_provenance


def print_bill_table(bill: Bill) -> None:
    start, end = (clock(from_datetime(at)) for at in (bill.start, bill.end))
    when = f"from {start} to {end} {zone_name()}"
    if bill.lines:
        click.echo(f"Real use {when}:")
        _print_lines(bill)
    elif bill.start < bill.end:
        click.echo(f"Nothing was used {when}.")
    _print_notes(bill, err=False)


def _print_lines(bill: Bill) -> None:
    def figures(hours: ByType, cost: Exact | None) -> list[str | None]:
        used = [fixed(float(hours[kind])) if kind in hours else None for kind in bill.hours]
        return used if cost is None else [*used, f"{Decimal(cost):,f}"]

    units = ("core" if kind == VCORE else amount_unit(kind).name for kind in bill.hours)
    right = [plain(f"{unit}-hours").upper() for unit in units]
    right += [plain(f"COST ({bill.currency})")] if bill.currency else []
    rows = [
        [line.period, *_payer(bill, line), *figures(line.hours, line.cost)] for line in bill.lines
    ]
    rows.append(["TOTAL", *("" for _ in bill.by), *figures(bill.hours, bill.total)])
    print_table(["PERIOD", *(plain(part).upper() for part in bill.by), *right], rows, right=right)


def print_bill_csv(bill: Bill) -> None:
    """There is no row for the total, so a column can be summed."""
    print_csv(
        ["period", *bill.by, *(f"hours_{kind}" for kind in bill.hours), "cost", "currency"],
        (
            [
                *(line.period, *_payer(bill, line)),
                *(f"{Decimal(line.hours.get(kind, 0)):f}" for kind in bill.hours),
                None if line.cost is None else f"{Decimal(line.cost):f}",
                bill.currency,
            ]
            for line in bill.lines
        ),
    )
    _print_notes(bill, err=True)


def _payer(bill: Bill, line: BillLine) -> list[str | None]:
    tags = {} if line.tags is UNSET else line.tags
    return [
        tags[part.partition(":")[2]] if ":" in part else getattr(line, part) for part in bill.by
    ]


def _print_notes(bill: Bill, *, err: bool) -> None:
    if bill.start == bill.end:
        click.echo(NO_TIME, err=err)
    if bill.unpriced:
        click.echo(plain(f"Not charged, for want of a rate: {some(bill.unpriced)}."), err=err)
    if bill.unused_rates:
        click.echo(plain(f"Priced, but not used: {some(bill.unused_rates)}."), err=err)
    note_ending(bill.ending, from_datetime(bill.end), err=err)
    note_provenance(bill.provenance, err=err)

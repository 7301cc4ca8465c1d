"""`usage`, `jobs` and `bill`, from arguments that nobody has checked yet."""

from collections.abc import Iterator, Sequence
from io import BytesIO

from hoofprint.accounting.answers import Bill, JobAnswer, UsageAnswer
from hoofprint.accounting.bill import bill_answer
from hoofprint.accounting.choices import ORDERS, OUTCOMES, SPLITS, USAGE_BY
from hoofprint.accounting.jobs import JobFilter, job_answers
from hoofprint.accounting.periods import Split, month_ends
from hoofprint.accounting.rates import Rates, read_rates
from hoofprint.accounting.usage import usage_answer
from hoofprint.domain.errors import InputError
from hoofprint.query.choices import choose
from hoofprint.query.scope import Scope


def find_usage(scope: Scope, by: str) -> UsageAnswer:
    return usage_answer(scope, choose("by", by, USAGE_BY))


def find_jobs(
    scope: Scope, wanted: JobFilter, order: str | None, limit: int | None
) -> Iterator[JobAnswer]:
    if limit is not None and not 1 <= limit <= 10**12:
        raise InputError("limit: it must be from 1 to 10^12")
    outcomes = [choose("outcome", outcome, OUTCOMES) for outcome in wanted.outcomes]
    order = None if order is None else choose("sort", order, ORDERS)
    return job_answers(scope, wanted._replace(outcomes=outcomes), order, limit)


def billed_period(
    month: str | None, start: str | None, end: str | None, per: str | None
) -> tuple[str | None, str | None, Split]:
    """Its two ends, and what time a line covers."""
    split: Split = choose("per", per or ("period" if start or end else "month"), SPLITS)
    if month is None:
        return start, end, split
    if start or end:
        raise InputError("choose --month, or --from and --to, not both")
    return *month_ends(month), split


def find_bill(
    scope: Scope, by: Sequence[str], rates: Rates | None, per: Split, depth: int | None
) -> Bill:
    if depth is not None and depth < 0:
        raise InputError("depth: it cannot be negative")
    return bill_answer(scope, by, rates, per, depth)


def parse_rates(text: str) -> Rates:
    file = BytesIO(text.encode(errors="surrogatepass"))
    file.name = "rates"
    return read_rates(file)

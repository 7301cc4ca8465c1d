import csv
import io
from decimal import Decimal

import pytest

from hoofprint.accounting.answers import Bill
from hoofprint.accounting.bill import bill_answer
from hoofprint.accounting.rates import Rates, read_rates
from hoofprint.accounting.usage import usage_answer
from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import total_of
from hoofprint.output.documents import from_json, to_json
from hoofprint.query.scope import find_scope
from tests import scenarios
from tests.accounting.accounted import (
    CLUSTER,
    ask,
    configure,
    log_of,
    node,
    release,
    scenario_store,
    store_of,
    submit,
    tick,
)
from tests.running import documents, output, run

CONFIG = """\
partitions:
  - queues:
      - name: root
        submitacl: "*"
        queues: [{name: ml, queues: [{name: nlp}, {name: vision}]}]
"""
RATES = "{currency: EUR, rates: {vcore: 0.04, memory: 0.005}}"
BERLIN = ("--tz", "Europe/Berlin")


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Ana holds 2 cores and 8 GiB throughout. Bo holds 4 cores around the end of October."""
    begin, evening = "2026-09-01T00:00Z", "2026-10-31T22:00Z"
    return log_of(
        tmp_path_factory.mktemp("bill"),
        configure(begin, CONFIG),
        node(begin),
        submit(begin, "serve", "ana", "root.ml.nlp", tags={"Project": "=chat"}, groups=["lab"]),
        ask(begin, "serve", "s", 0, resources={"vcore": 2, "memory": "8Gi"}),
        submit(evening, "train", "bo", "root.ml.vision", groups=["lab"]),
        ask(evening, "train", "t", 4),
        release("2026-11-01T03:00Z", "train"),
        tick("2026-12-02T00:00Z"),
    )


def bill(db, *options):
    text = output("bill", "--db", db, "--rates", "-", "--json", *options, input=RATES)
    return from_json(text, Bill)


def test_a_month_in_a_zone_has_the_hour_by_which_its_clocks_go_back(db):
    owed = bill(db, "--month", "2026-10", *BERLIN)
    assert [(it.period, it.queue, it.user, it.hours, str(it.cost)) for it in owed.lines] == [
        ("2026-10", "root.ml.nlp", "ana", {"vcore": 2 * 745, "memory": 8 * 745}, "89.40"),
        ("2026-10", "root.ml.vision", "bo", {"vcore": 4 * 1}, "0.16"),
    ]
    assert (owed.currency, owed.total, owed.zone) == ("EUR", Decimal("89.56"), "Europe/Berlin")
    assert bill(db, "--month", "2026-10").hours["vcore"] == 2 * 744 + 4 * 2


def test_without_a_period_it_goes_month_by_month(db):
    lines = bill(db, "--by", "queue,group", "--depth", "1", *BERLIN).lines
    assert {(line.queue, line.group) for line in lines} == {("root.ml", "lab")}
    assert [(line.period, line.hours["vcore"]) for line in lines] == [
        ("2026-09", 2 * 718),
        ("2026-10", 2 * 745 + 4 * 1),
        ("2026-11", 2 * 720 + 4 * 4),
        ("2026-12", 2 * 25),
    ]


def test_any_period_whole_or_by_the_day(db):
    period = ("--from", "2026-10-25", "--to", "2026-10-26T06:00", "--by", "user", *BERLIN)
    (whole,) = bill(db, *period).lines
    assert whole.period == "2026-10-25T00:00:00+02:00/2026-10-26T06:00:00+01:00"
    days = [(line.period, line.hours["vcore"]) for line in bill(db, *period, "--per", "day").lines]
    assert (days, whole.hours["vcore"]) == ([("2026-10-25", 2 * 25), ("2026-10-26", 2 * 6)], 62)


@pytest.mark.parametrize("start", ["1", "4", "2026-10-01"])
def test_tags_are_known_wherever_the_period_starts(db, start):
    lines = bill(db, "--from", start, "--by", "TAG:Project", "--by", "app").lines
    assert [(line.tags, line.app) for line in lines] == [
        ({"Project": "=chat"}, "serve"),
        ({"Project": None}, "train"),
    ]


def test_table_and_csv(db):
    call = ("bill", "--db", db, "--month", "2026-11", "--by", "tag:Project", "--rates", "-")
    rates = "{currency: EUR, rates: {vcore: 0.04, gpu: 2}}"
    assert [line.split() for line in output(*call, input=rates).splitlines()[1:]] == [
        ["PERIOD", "TAG:PROJECT", "CORE-HOURS", "GIB-HOURS", "COST", "(EUR)"],
        ["2026-11", "=chat", "1,440.00", "5,760.00", "57.60"],
        ["2026-11", "-", "12.00", "-", "0.48"],
        ["TOTAL", "1,452.00", "5,760.00", "58.08"],
        ["Not", "charged,", "for", "want", "of", "a", "rate:", "memory."],
        ["Priced,", "but", "not", "used:", "gpu."],
    ]
    assert list(csv.reader(output(*call, "--csv", input=rates).splitlines())) == [
        ["period", "tag:Project", "hours_vcore", "hours_memory", "cost", "currency"],
        ["2026-11", "'=chat", "1440", "5760", "57.60", "EUR"],
        ["2026-11", "", "12", "0", "0.48", "EUR"],
    ]


def test_a_month_that_is_not_over_says_so_and_no_rates_give_no_cost(db):
    (owed,) = documents("bill", "--db", db, "--month", "2026-12")
    assert (owed["ending"], owed["total"], owed["lines"][0]["cost"]) == ("log_end", None, None)
    for month in ("2026-08", "2027-01"):
        assert bill(db, "--month", month).lines == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--month", "11/2026"], "is not a month"),
        (["--month", "2026-11", "--to", "5"], "not both"),
        (["--by", "user,team"], "not 'team'"),
        (["--by", "user", "--depth", "1"], "needs queue"),
    ],
)
def test_bad_options(db, options, message):
    result = run("bill", "--db", db, *options)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(("decimals", "cost", "total"), [(2, "1.01", "3.03"), (0, "1", "3")])
def test_each_line_is_rounded_half_up_and_the_total_is_their_sum(decimals, cost, total):
    jobs = [command for u in "abc" for command in (submit(0, u, u), ask(0, u, u, 1))]
    scope = find_scope(store_of(*CLUSTER, *jobs, tick(3600)))
    owed = bill_answer(scope, ["user"], Rates("X", {"vcore": Decimal("1.005")}, decimals))
    assert ([str(line.cost) for line in owed.lines], str(owed.total)) == ([cost] * 3, total)
    assert from_json(to_json(owed), Bill) == owed


@pytest.mark.parametrize("path", scenarios.FILES[::25], ids=scenarios.name_of)
def test_its_lines_add_up_to_usage(path):
    scope = find_scope(scenario_store(path))
    lines = bill_answer(scope, ["group,user,tag:none"], per="day").lines
    for name, used in usage_answer(scope, "group").rows.items():
        assert total_of(line.usage for line in lines if line.group == name) == used
    assert total_of(line.usage for line in lines) == usage_answer(scope, "user").total


@pytest.mark.parametrize(
    "data",
    [
        b'{"currency": "EUR", "rates": {"vcore": 1e-1}}',
        b"\xef\xbb\xbf# prices\r\nCurrency: EUR\r\n\r\nRates:\r\n  vcore: '.10'\r\n",
        "currency: EUR\nrates: {vcore: 0.1}".encode("utf-16"),
    ],
)
def test_rates_as_people_save_them(data):
    assert read_rates(io.BytesIO(data)) == Rates("EUR", {"vcore": Decimal("0.1")})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("currency: EUR\nrates:\n  vcore: 0,04", "line 3: 'vcore' has the price '0,04'"),
        ("currency: EUR\nrates: {vcore: 0,04}", "line 2: '04' has the price ''"),
        ("currency: EUR\nrates: {vcore: -1}", "no sign"),
        ("currency: EUR\nrates:\n  vcore: 1\n  vcore: 2", "line 4: 'vcore' is given twice"),
        ("currency: EUR\nvcore: 1", "line 2: 'vcore' is not currency"),
        ("rates: {}", "currency is missing"),
        ("", "line 1: expected names with values"),
        ("a: [", "line 1"),
        ("\0", "not text"),
        pytest.param("- " * 2000, "nested too deeply", id="deep"),
        pytest.param(" " * 100_001, "at most 100,000 bytes", id="large"),
    ],
)
def test_bad_rates_are_refused_with_their_line(text, message):
    with pytest.raises(InputError) as refused:
        read_rates(io.BytesIO(text.encode()))
    assert message in str(refused.value)

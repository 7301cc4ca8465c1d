import pytest

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import format_amount, format_resources, parse_quantity


@pytest.mark.parametrize(
    ("kind", "quantity", "amount"),
    [
        ("vcore", 2, 2000),
        ("vcore", "500m", 500),
        ("vcore", 0.1, 100),
        ("vcore", "1n", 1),
        ("memory", "1.5Gi", 3 * 2**29),
        ("memory", " 1e3 ", 1000),
        ("memory", "1E", 10**18),
        ("memory", "-0.5", -1),
        ("memory", 2**63 - 1, 2**63 - 1),
    ],
)
def test_quantity_is_exact_and_rounds_away_from_zero(kind, quantity, amount):
    assert parse_quantity(kind, quantity) == amount


@pytest.mark.parametrize("quantity", ["", "1K", "1gi", "1,5", "NaN", float("inf"), True, "8Ei"])
def test_unreadable_quantity_names_its_type(quantity):
    with pytest.raises(InputError, match=r"^memory: "):
        parse_quantity("memory", quantity)


@pytest.mark.parametrize(
    ("kind", "amount", "text"),
    [
        ("vcore", 2000, "2"),
        ("vcore", 1500, "1500m"),
        ("memory", 2**32, "4Gi"),
        ("memory", 10**9, "1G"),
        ("memory", 0, "0"),
        ("gpu", 1000, "1000"),
    ],
)
def test_amount_is_spelled_exactly(kind, amount, text):
    assert format_amount(kind, amount) == text


def test_resources_are_spelled_in_name_order():
    assert format_resources({"vcore": 500, "gpu": 1}) == "gpu=1 vcore=500m"
    assert format_resources({}) == "nothing"

"""Prices, and the file that lists them."""

import re
from decimal import Decimal
from typing import BinaryIO

import yaml
from msgspec import Struct

from hoofprint.domain.errors import InputError

_MOST_BYTES = 100_000
_PRICE = re.compile(r"(\d{1,15}(\.\d{0,18})?|\.\d{1,18})([eE][+-]?\d{1,2})?", re.ASCII)
_EXAMPLE = "{currency: EUR, rates: {vcore: 0.04, memory: 0.005}}"


class Rates(Struct, frozen=True):
    currency: str
    rates: dict[str, Decimal]  # for a core-hour, GiB-hour or unit-hour of each type
    decimals: int = 2  # to which a line's cost is rounded


def read_rates(file: BinaryIO) -> Rates:
    """YAML or JSON. A price is read from its digits, never through a float."""
    name = getattr(file, "name", "<stdin>")
    if len(data := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
        raise InputError(f"{name}: a rates file has at most {_MOST_BYTES:,} bytes")
    try:
        return _rates(yaml.compose(data, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{name}, line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError(f"{name}: this is not text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{name}: it is nested too deeply; write {_EXAMPLE}") from None


def _rates(root: yaml.Node | None) -> Rates:
    fields = _mapping(root, fold_case=True)
    for key, node in fields.items():
        if key not in Rates.__struct_fields__:
            raise _fault(node, f"{key!r:.60} is not currency, rates or decimals")
    for key in ("currency", "rates"):
        if key not in fields:
            raise _fault(root, f"{key} is missing; write {_EXAMPLE}")
    if not (currency := _text(fields["currency"])):
        raise _fault(fields["currency"], "the currency must be a name such as EUR")
    decimals = _text(fields["decimals"]) if "decimals" in fields else "2"
    if not re.fullmatch("[0-9]", decimals):
        raise _fault(fields["decimals"], "decimals must be a number from 0 to 9")
    prices = {}
    for kind, node in _mapping(fields["rates"]).items():
        if not _PRICE.fullmatch(price := _text(node)):
            raise _fault(
                node,
                f"{kind!r:.60} has the price {price!r:.60}; write a number such as 0.04, with a "
                "decimal point and no sign, comma or currency",
            )
        prices[kind] = Decimal(price)
    return Rates(currency, prices, int(decimals))


def _mapping(node: yaml.Node | None, *, fold_case: bool = False) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _fault(node, f"expected names with values, as in {_EXAMPLE}")
    found = {}
    for key, value in node.value:
        if (name := _text(key).lower() if fold_case else _text(key)) in found:
            raise _fault(key, f"{name!r:.60} is given twice")
        found[name] = value
    return found


def _text(node: yaml.Node) -> str:
    return str(node.value).strip() if isinstance(node, yaml.ScalarNode) else ""


def _fault(node: yaml.Node | None, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark if node else None)

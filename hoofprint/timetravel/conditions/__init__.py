"""A small language for values of the state and conditions on them. See docs/history.md."""

from hoofprint.timetravel.conditions.names import check_mentions, complete
from hoofprint.timetravel.conditions.parser import Expression, parse_condition, parse_expression

__all__ = ["Expression", "check_mentions", "complete", "parse_condition", "parse_expression"]

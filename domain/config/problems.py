"""What is wrong with a file. The words are stored in the log, so none are a library's."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, NoReturn

from hoofprint.domain.errors import InputError

MAX_FINDINGS = 1000
_PROBLEMS_IN_SUMMARY = 20
_LONGEST_QUOTE = 80


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


class ConfigError(InputError):
    """The configuration is invalid. `problems` has every reason, in line order."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:_PROBLEMS_IN_SUMMARY]]
        if rest := len(self.problems) - len(lines):
            lines.append(f"and {rest} more")
        return "\n".join(lines)


class TooManyProblems(Exception):
    """Ends the checking. It is no `ValueError`, because pydantic catches those and carries on."""


class Allowance(NamedTuple):
    """A limit on something that adds up over the whole file."""

    size: int
    refusal: str  # with `{}` for the size


RESOLVED_SIZE = Allowance(
    32 * 2**20,
    "the settings come to more than {} characters once every queue has its inherited properties"
    " and every name its limit",
)


class Findings:
    """Collects the problems and warnings of one file, and ends the work on one that is too big."""

    def __init__(self) -> None:
        self.problems: set[Problem] = set()
        self.warnings: set[Problem] = set()
        self._errors = 0  # repeats too
        self._spent: Counter[Allowance] = Counter()

    def error(self, line: int, message: str) -> None:
        self.problems.add(Problem(line, message))
        self._errors += 1
        if self._errors >= MAX_FINDINGS:
            self.problems.add(Problem(line, f"checking stopped after {MAX_FINDINGS:,} problems"))
            raise TooManyProblems

    @property
    def takes_warnings(self) -> bool:
        return len(self.warnings) < MAX_FINDINGS

    def warn(self, line: int, message: str) -> None:
        if self.takes_warnings:
            self.warnings.add(Problem(line, message))

    def stop(self, line: int, message: str) -> NoReturn:
        raise ConfigError({*self.problems, Problem(line, message)}) from None

    def spend(self, allowance: Allowance, amount: int, line: int) -> None:
        self._spent[allowance] += amount
        if self._spent[allowance] > allowance.size:
            self.stop(line, allowance.refusal.format(f"{allowance.size:,}"))


def shown(text: str) -> str:
    """The user's text, short and safe for a terminal. `repr` varies with the Unicode version."""
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[: _LONGEST_QUOTE // 2]}...{text[-_LONGEST_QUOTE // 2 :]}"
    return text.encode("unicode_escape").decode("ascii").replace("\\\\", "\\")


def quoted(text: str) -> str:
    return f"'{shown(text)}'"


@lru_cache(maxsize=MAX_FINDINGS)
def _closest(word: str, choices: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, choices, n=1, cutoff=0.7)), None)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a slip for."""
    return _closest(word[:_LONGEST_QUOTE].lower(), tuple(choices))


def suggestion(match: str | None) -> str:
    return f"; did you mean '{match}'?" if match else ""

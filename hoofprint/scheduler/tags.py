"""The application tags that the scheduler reads. An unreadable value counts as absent."""

import re

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hoofprint.domain.quantities import MAX_AMOUNT
from hoofprint.domain.resources import Resources

_TRUE = ("true", "True", "TRUE", "t", "T", "1")
_DECIMAL = re.compile(r"[+-]?\d{1,18}", re.ASCII)


class _Amount(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)
    value: int = Field(default=0, ge=0, le=MAX_AMOUNT)


class _Quota(BaseModel):
    model_config = ConfigDict(defer_build=True)
    resources: dict[str, _Amount]


class Tags:
    def __init__(self, tags: dict[str, str]) -> None:
        self._tags = {name.lower(): value for name, value in tags.items()}

    def get(self, name: str) -> str | None:
        return self._tags.get(name.lower())

    @property
    def forced(self) -> bool:
        return self.get("application.create.force") in _TRUE

    @property
    def creation_time_s(self) -> int | None:
        return self._decimal("yunikorn.apache.org/creationTime")

    @property
    def max_applications(self) -> int | None:
        count = self._decimal("namespace.resourcemaxapps")
        return count if count and count > 0 else None

    @property
    def max(self) -> Resources | None:
        return self._resources("namespace.resourcequota")

    @property
    def guaranteed(self) -> Resources | None:
        return self._resources("namespace.resourceguaranteed")

    def _decimal(self, name: str) -> int | None:
        text = self.get(name)
        return int(text) if text and _DECIMAL.fullmatch(text) else None

    def _resources(self, name: str) -> Resources | None:
        if not (text := self.get(name)):
            return None
        try:
            quota = _Quota.model_validate_json(text)
        except ValidationError:
            return None
        amounts = {kind: amount.value for kind, amount in sorted(quota.resources.items())}
        return amounts if any(amounts.values()) else None

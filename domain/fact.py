"""The base of events and their parts.

They are msgspec Structs, for speed. Callers may also treat them as the pydantic models that they
are in release 0.1; pydantic is imported only then.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from msgspec import Struct, structs

if TYPE_CHECKING:
    from pydantic import BaseModel, GetCoreSchemaHandler
    from pydantic_core import CoreSchema


class _OfModel:
    """Stands for the class attribute of the same name on the equivalent pydantic model."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, fact: object, kind: type["Fact"]) -> Any:
        return getattr(_model_of(kind), self._name)


class _OnModel(_OfModel):
    """Stands for the method of the same name on an equal instance of that model."""

    def __get__(self, fact: object, kind: type["Fact"]) -> Any:
        model = _model_of(kind)
        return getattr(model if fact is None else model.model_construct(**vars(fact)), self._name)


class Fact(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    model_fields: ClassVar = _OfModel()
    model_json_schema: ClassVar = _OfModel()
    model_fields_set: ClassVar = _OnModel()
    model_dump: ClassVar = _OnModel()
    model_dump_json: ClassVar = _OnModel()
    json: ClassVar = _OnModel()

    if not TYPE_CHECKING:
        __dict__ = property(structs.asdict)  # for `vars`
        dict = _OnModel()

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(structs.asdict(self).items())

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        return structs.replace(deepcopy(self) if deep else self, **(update or {}))

    @classmethod
    def model_construct(cls, **fields: Any) -> Self:
        return cls(**fields)

    @classmethod
    def model_validate(cls, source: Any, **options: Any) -> Self:
        fields = vars(source) if isinstance(source, cls) else source
        return cls(**vars(_model_of(cls).model_validate(fields, **options)))

    @classmethod
    def model_validate_json(cls, source: str | bytes, **options: Any) -> Self:
        return cls(**vars(_model_of(cls).model_validate_json(source, **options)))

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: "GetCoreSchemaHandler") -> "CoreSchema":
        from pydantic_core import core_schema as schema

        parsed = schema.no_info_after_validator_function(
            lambda model: cls(**vars(model)), handler.generate_schema(_model_of(cls))
        )
        dumped = schema.plain_serializer_function_ser_schema(vars)
        given = schema.union_schema([schema.is_instance_schema(cls), parsed])
        return schema.json_or_python_schema(parsed, given, serialization=dumped)


@cache
def _model_of(kind: type[Fact]) -> type["BaseModel"]:
    from pydantic import ConfigDict, JsonValue, create_model

    fields: dict[str, Any] = {
        field.name: (
            dict[str, JsonValue] if field.type == dict[str, Any] else field.type,
            ... if field.required else _default(field),
        )
        for field in structs.fields(kind)
    }
    config = ConfigDict(frozen=True, extra="forbid", strict=True)
    return create_model(kind.__name__, __config__=config, __doc__=kind.__doc__, **fields)


def _default(field: structs.FieldInfo) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default

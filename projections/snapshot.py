"""A state as bytes. Snapshots are caches: losing one costs only time."""

import zlib
from typing import Any, get_args

import msgspec
from immutables import Map

from hoofprint.projections.state import State

SNAPSHOT_VERSION = 3
"""Raise this when a stored snapshot could differ from a replay; older ones are then ignored."""


def dump_state(state: State) -> bytes:
    return zlib.compress(msgspec.json.encode(state, enc_hook=_from_map), level=1)


def load_state(data: bytes) -> State | None:
    """None if the bytes are not a state."""
    try:
        return msgspec.json.decode(zlib.decompress(data), type=State, dec_hook=_to_map)
    except (zlib.error, msgspec.DecodeError):
        return None


def _from_map(entries: Map[str, Any]) -> dict[str, Any]:
    return dict(entries.items())


def _to_map(kind: type, entries: Any) -> Map[str, Any]:
    values = get_args(kind)[1]
    return Map(msgspec.convert(entries, dict[str, values], dec_hook=_to_map))  # type: ignore[valid-type]

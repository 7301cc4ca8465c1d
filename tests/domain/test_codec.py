import json

import pytest

from hoofprint.domain.codec import EVENT_TYPES, UnreadableEvent, decode, encode
from hoofprint.domain.events import Event, NodeAdded

ADDED = NodeAdded(
    seq=1,
    at=5,
    actor="zo\xeb",
    partition="default",
    node="n1",
    resources={"memory": 2**63 - 1},
    attributes={},
    schedulable=True,
)


def kinds(base):
    for kind in base.__subclasses__():
        yield kind
        yield from kinds(kind)


def test_event_reads_back_from_bytes_or_text():
    stored = encode(ADDED)
    assert decode("node_added", stored) == decode("node_added", stored.decode()) == ADDED


def test_no_two_kinds_share_a_name():
    stored = (kind for kind in kinds(Event) if kind.__module__.startswith("hoofprint."))
    named = {kind for kind in stored if not kind.model_fields["type"].is_required()}
    assert named == set(EVENT_TYPES.values())


@pytest.mark.parametrize(
    "change", [{"seq": "1"}, {"at": 5.0}, {"version": 2}, {"extra": 1}, {"type": "ticked"}]
)
def test_altered_payload_is_refused_by_field(change):
    payload = json.dumps(json.loads(encode(ADDED)) | change)
    with pytest.raises(UnreadableEvent, match=f"node_added: {next(iter(change))}: "):
        decode("node_added", payload)


def test_unknown_type_and_cut_payload_are_refused():
    with pytest.raises(UnreadableEvent, match="a newer hoofprint"):
        decode("node_painted", b"{}")
    with pytest.raises(UnreadableEvent, match="payload"):
        decode("node_added", encode(ADDED)[:-5])

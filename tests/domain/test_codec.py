import json
import pickle

import pytest
from pydantic import TypeAdapter, ValidationError

from hoofprint.domain.codec import EVENT_TYPES, UnreadableEvent, decode, encode
from hoofprint.domain.events import Event, NodeAdded, QueueCreated
from hoofprint.domain.settings import QueueSettings
from hoofprint.eventstore import memory_store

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


@pytest.mark.parametrize(
    "change", [{"node": None}, {"resources": {"vcore": 1.5}}, {"type": "ticked"}]
)
def test_a_malformed_event_is_never_stored(change):
    with memory_store() as store:
        with pytest.raises(UnreadableEvent):
            store.append([ADDED.model_copy(update=change | {"last": True})], store.head())
        assert store.head().seq == 0


def test_a_setting_that_only_a_newer_version_knows_is_refused():
    event = QueueCreated(seq=1, at=0, partition="p", queue="root.a", settings=QueueSettings())
    payload = encode(event).replace(b'"policy":{', b'"policy":{"colour":1,')
    with pytest.raises(UnreadableEvent, match="colour"):
        decode("queue_created", payload)


def test_an_event_can_be_used_as_a_pydantic_model():
    fields = json.loads(encode(ADDED))
    assert ADDED.model_dump() == vars(ADDED) == dict(ADDED) == fields
    assert ADDED.model_dump(mode="json", include={"node"}) == {"node": "n1"}
    assert NodeAdded.model_validate(fields) == ADDED == pickle.loads(pickle.dumps(ADDED))
    assert NodeAdded.model_validate_json(ADDED.model_dump_json()) == ADDED
    adapter = TypeAdapter(list[NodeAdded])
    assert adapter.validate_json(adapter.dump_json([ADDED])) == adapter.validate_python([ADDED])
    with pytest.raises(ValidationError):
        NodeAdded.model_validate(fields | {"seq": "1"})

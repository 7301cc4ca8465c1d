import re
from typing import get_args

import pytest

from hoofprint.domain import events as ev
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.commands import parse_command
from hoofprint.output.narration import describe
from hoofprint.output.narration.phrases import SENTENCES
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from tests import observed, scenarios
from tests.scheduler import amended
from tests.scheduler.driving import run


@pytest.fixture(scope="module")
def events():
    paths = [path for path in scenarios.FILES if path.parent.name != "random"]
    found = [e for path in paths for e in run(Scheduler(INITIAL), scenarios.load(path)[0])]
    for commands in (observed.COMMANDS, amended.COMMANDS):
        found += run(Scheduler(INITIAL), map(parse_command, commands))
    started = next(event for event in found if isinstance(event, ev.AttemptsStarted))
    ask = started.model_dump(exclude={"type", "since", "period"})
    return [
        *found,  # and what no scenario leads to:
        ev.AttemptsEnded(**ask, not_before=0),
        ev.PartitionRemoved(seq=1, at=0, partition="gpu"),
    ]


def test_every_type_of_event_is_worded(events):
    assert set(SENTENCES) == set(EVENT_TYPES.values()) == set(map(type, events))


def test_a_sentence_is_one_line_that_names_its_subject(events):
    for event in events:
        sentence, fields = describe(event), vars(event)
        subject = next(filter(None, map(fields.get, ("key", "app", "node", "queue"))), "")
        assert subject in sentence
        assert sentence.isprintable()
        assert not any(leak in sentence for leak in ("None", "False", "{", "  ")), sentence


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        (ev.ReservationEnded, "why"),
        (ev.ReleaseDemanded, "why"),
        (ev.SwapUndone, "why"),
        (ev.AllocationReleased, "reason"),
        (ev.AskWithdrawn, "reason"),
        (ev.ReleaseReceived, "reason"),
    ],
)
def test_every_reason_has_words_of_its_own(events, kind, field):
    event = next(event for event in events if type(event) is kind)
    reasons = get_args(kind.model_fields[field].annotation)
    assert len(reasons) >= 3
    assert len({describe(event.model_copy(update={field: r})) for r in reasons}) == len(reasons)


def test_each_kind_of_preemption_gives_its_rule(events):
    rules = {"guarantee": "guarantee", "required_node": "requires that node", "quota": "its max"}
    rules["observed"] = "as its scheduler reports"
    victims = [event for event in events if isinstance(event, ev.VictimMarked)]
    assert {victim.kind for victim in victims} == set(rules)
    for victim in victims:
        assert rules[victim.kind] in describe(victim)
        assert victim.preemptor is None or f"by {victim.preemptor.key} " in describe(victim)


def test_the_manual_lists_every_type_with_its_fields():
    manual = (scenarios.FOLDER.parents[1] / "docs" / "log.md").read_text(encoding="utf-8")
    section = manual.split("### Event types")[1].split("##")[0]
    envelope = section.split(". ")[0].split("`")[1::2]
    common = dict(re.findall(r"^- (\*\w+\*): (.*)", section, re.MULTILINE))
    listed = {}
    for types, fields in re.findall(r"^\| (`.*) \| (.*) \|", section, re.MULTILINE):
        spelled = "".join(common.get(field, field) for field in fields.split(", "))
        for name in types.split("`")[1::2]:
            listed[name] = {*envelope, *spelled.split("`")[1::2]}
    assert listed == {name: set(kind.__struct_fields__) for name, kind in EVENT_TYPES.items()}

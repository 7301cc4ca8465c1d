"""Sentences about changed facts, and about decisions that were taken back."""

from hoofprint.domain import events as ev
from hoofprint.output.narration.phrases import one_line, tells, the_ask
from hoofprint.output.units import format_time


def _because(sentence: str, reason: str) -> str:
    return f"{sentence}: {one_line(reason)}" if reason else sentence


@tells(ev.NamespaceLabelled)
def _namespace_labelled(event: ev.NamespaceLabelled) -> str:
    labels = one_line(" ".join(f"{key}={value}" for key, value in event.labels.items()))
    return f"namespace {event.namespace} has {f'the labels {labels}' if labels else 'no labels'}"


@tells(ev.ForeignAmended)
def _foreign_amended(event: ev.ForeignAmended) -> str:
    return f"foreign allocation {event.key} was amended"


@tells(ev.UnbindRequested)
def _unbind_requested(event: ev.UnbindRequested) -> str:
    until = format_time(event.not_before)
    sentence = f"{the_ask(event)} could not start on {event.node}, and waits until {until}"
    return _because(sentence, event.reason)


@tells(ev.VictimSpared)
def _victim_spared(event: ev.VictimSpared) -> str:
    until = format_time(event.until)
    sentence = f"{the_ask(event)} stays on {event.node}, and is no victim until {until}"
    return _because(sentence, event.reason)


@tells(ev.SpareEnded)
def _spare_ended(event: ev.SpareEnded) -> str:
    return f"{the_ask(event)} may be preempted again"

"""What histories exercised. A pass says little about what never happened in it."""

from collections import Counter
from collections.abc import Iterable

from hoofprint.domain import events as ev

_SUBJECTS: dict[type[ev.Event], str] = {
    ev.AskAllocated: "allocations",
    ev.NodeReserved: "reservations",
    ev.SwapCompleted: "swaps",
    ev.PlaceholderTimerFired: "gang timeouts",
    ev.BackoffStarted: "backoffs",
    ev.QuotaTimerFired: "quota timers",
    ev.Configured: "reloads",
    ev.NodeRemoved: "node removals",
    ev.AppRejected: "rejected applications",
}
_PREEMPTIONS: dict[ev.PreemptionKind, str] = {
    "guarantee": "preemptions for a guarantee",
    "required_node": "preemptions for a required node",
    "quota": "preemptions for a quota",
}


class Coverage:
    def __init__(self) -> None:
        self.counts = Counter(dict.fromkeys([*_SUBJECTS.values(), *_PREEMPTIONS.values()], 0))

    def add(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.VictimMarked):
                self.counts[_PREEMPTIONS.get(event.kind, "observed preemptions")] += 1
            elif event.seq > 1 and (subject := _SUBJECTS.get(type(event))):  # event 1 is no reload
                self.counts[subject] += 1

    def __str__(self) -> str:
        seen = ", ".join(f"{subject} {n:,}" for subject, n in self.counts.most_common() if n)
        never = ", ".join(subject for subject, n in self.counts.items() if not n)
        return f"Exercised: {seen or 'nothing'}." + (f"\nNever: {never}." if never else "")

"""Each event in one sentence."""

from hoofprint.domain.events import Event
from hoofprint.output.narration import (  # noqa: F401
    amendments,
    applications,
    asks,
    cluster,
    observations,
    preemption,
)
from hoofprint.output.narration.phrases import SENTENCES
from hoofprint.output.text import plain


def describe(event: Event) -> str:
    """One line without its time, its actor or a full stop. It is safe for a terminal."""
    return plain(SENTENCES[type(event)](event))

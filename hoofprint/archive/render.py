"""What each command did, in a sentence."""

from hoofprint.archive.results import BackedUp, Exported, Imported, ProjectionCompared, Rebuilt
from hoofprint.output.text import count


def rebuilt_line(done: Rebuilt) -> str:
    return f"Replayed {count(done.seq, 'event')}, and made {count(done.snapshots, 'snapshot')}."


def compared_line(done: ProjectionCompared) -> str:
    verdict = "equals the" if done.equal else "DIFFERS from the stored"
    return f"Folded alone from {count(done.seq, 'event')}, {done.projection} {verdict} state."


def exported_line(done: Exported) -> str:
    return f"Exported {count(done.seq, 'event')} to {done.file}."


def imported_line(done: Imported, location: str) -> str:
    known = f"; it held {done.seq - done.appended:,} already" if done.appended < done.seq else ""
    return f"Imported {count(done.appended, 'event')} into {location}{known}."


def backed_up_line(done: BackedUp) -> str:
    return f"Copied {count(done.seq, 'event')} to {done.file}."

"""What each command did, in a sentence."""

from hoofprint.archive.results import (
    Archived,
    BackedUp,
    Exported,
    Imported,
    ProjectionCompared,
    Rebuilt,
)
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
    copied = f"Copied {count(done.seq, 'event')} to {done.file}."
    if not done.archived:
        return copied
    return f"{copied} Its older events are in {count(len(done.archived), 'file')}, to keep with it:"


def archived_line(done: Archived) -> str:
    said = []
    if done.found:
        said.append(f"Found {count(done.found, 'archived file')} in {done.folder}.")
    if done.moved:
        files = f"{count(done.files, 'file')} ({done.size / 1e6:,.1f} MB)"
        said.append(f"Moved {count(done.moved, 'event')} into {files} in {done.folder}.")
        if not done.shrunk:
            said.append("The database is in use, so it keeps their space for new events.")
    elif not done.found:
        said.append(
            "Nothing was moved. Events go in whole stretches, from one snapshot to the next "
            "(10,000 events or more); `hoofprint rebuild` remakes lost snapshots."
        )
    if done.seq:
        said.append(f"The archive ends at event {done.seq}.")
    return " ".join(said)

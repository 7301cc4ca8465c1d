"""What each command did. `seq` and `hash` are those of the last event that it covered."""

from hoofprint.output.answers import Answer


class Rebuilt(Answer, frozen=True):
    seq: int
    snapshots: int


class ProjectionCompared(Answer, frozen=True):
    seq: int
    projection: str
    equal: bool  # folded alone, to what readers see


class Exported(Answer, frozen=True):
    seq: int
    hash: str
    file: str


class Imported(Answer, frozen=True):
    seq: int
    hash: str
    appended: int  # the rest was in the log already


class BackedUp(Answer, frozen=True):
    seq: int
    hash: str
    file: str
    archived: tuple[str, ...] = ()  # the files that hold the copy's older events


class Archived(Answer, frozen=True):
    seq: int  # 0 while nothing is archived
    moved: int  # events, by this call
    files: int  # that it wrote
    size: int  # of those, in bytes
    folder: str
    found: int  # files that had been moved to this folder
    shrunk: bool  # the database gave its free space back to the disk

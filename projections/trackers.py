"""What each user and each charged group uses, queue by queue."""

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import RETIRED
from hoofprint.domain.resources import Resources, add
from hoofprint.domain.settings import WILDCARD, PartitionSettings, lineage
from hoofprint.projections.reducer import EMPTY, Names, Record, Reducer


class Level(Record, frozen=True):
    """One user or group in one queue, descendants included."""

    usage: Resources
    applications: Names = EMPTY
    limited: bool = False  # a limit names its owner, here or below


Tracker = Map[str, Level]
Owners = Map[str, Tracker]
IDLE = Level({})


class Trackers(Record, frozen=True):
    users: Owners = EMPTY
    groups: Owners = EMPTY


reducer = Reducer(Trackers())


def _charge(
    owners: Owners,
    name: str,
    event: ev.AppEvent,
    amount: Resources,
    times: int,
    listed: bool | None,
) -> Owners:
    """Charge every level of the event's queue; list or unlist its application unless None."""
    tracker, app = owners.get(name, EMPTY), event.app
    before = after = None
    for path in lineage(event.queue):
        # An owner who uses one queue has the same level all the way up.
        if (level := tracker.get(path, IDLE)) is not before:
            before, apps = level, level.applications
            if listed is not None and listed != (app in apps):
                apps = apps.set(app, None) if listed else apps.delete(app)
            usage = add(level.usage, amount, times)
            # Each level sums those below it, so one that has a child is never empty.
            after = Level(usage, apps, level.limited) if usage or apps or level.limited else None
        if after is not None:
            tracker = tracker.set(path, after)
        elif level is not IDLE:
            tracker = tracker.delete(path)
    if tracker:
        return owners.set(name, tracker)
    return owners.delete(name) if name in owners else owners


def _charge_both(
    trackers: Trackers,
    event: ev.AppEvent,
    amount: Resources,
    times: int,
    listed: bool | None = None,
) -> Trackers:
    groups = trackers.groups
    if event.group is not None:
        groups = _charge(groups, event.group, event, amount, times, listed)
    return Trackers(_charge(trackers.users, event.user, event, amount, times, listed), groups)


def _with_limits(owners: Owners, limits: list[tuple[str, str]]) -> Owners:
    levels = {
        name: {
            path: replace(level, limited=False)
            for path, level in tracker.items()
            if level.usage or level.applications
        }
        for name, tracker in owners.items()
    }
    for name, queue in limits:
        own = levels.setdefault(name, {})
        for path in lineage(queue):
            own[path] = replace(own.get(path, IDLE), limited=True)
    return Map({name: Map(own) for name, own in levels.items() if own})


@reducer.on_configure
def _configure(trackers: Trackers, settings: PartitionSettings) -> Trackers:
    queues = settings.queues.items()
    # The user wildcard is a default and names nobody, while the group wildcard is one group.
    users = [(n, path) for path, queue in queues for n in queue.user_limits if n != WILDCARD]
    groups = [(n, path) for path, queue in queues for n in queue.group_limits]
    return Trackers(_with_limits(trackers.users, users), _with_limits(trackers.groups, groups))


@reducer.on(ev.AskAllocated, ev.SwapCompleted)
def _allocated(trackers: Trackers, event: ev.AskEvent) -> Trackers:
    return _charge_both(trackers, event, event.resources, 1, listed=True)


@reducer.on(ev.AllocationReleased)
def _released(trackers: Trackers, event: ev.AllocationReleased) -> Trackers:
    return _charge_both(trackers, event, event.resources, -1)


@reducer.on(ev.AskResized)
def _resized(trackers: Trackers, event: ev.AskResized) -> Trackers:
    if event.state != "allocated":
        return trackers
    return _charge_both(trackers, event, event.growth, 1)


@reducer.on(ev.AppRemoved)
def _unlisted(trackers: Trackers, event: ev.AppEvent) -> Trackers:
    if event.app not in trackers.users.get(event.user, EMPTY).get(event.queue, IDLE).applications:
        return trackers
    return _charge_both(trackers, event, {}, 0, listed=False)


@reducer.on(ev.AppStateChanged)
def _app_changed(trackers: Trackers, event: ev.AppStateChanged) -> Trackers:
    retires = event.state in RETIRED and event.previous not in RETIRED
    return _unlisted(trackers, event) if retires else trackers


@reducer.on(ev.AppRegrouped)
def _regrouped(trackers: Trackers, event: ev.AppRegrouped) -> Trackers:
    groups = trackers.groups
    for group, times, listed in (event.previous, -1, False), (event.group, 1, event.listed):
        if group is not None:
            groups = _charge(groups, group, event, event.resources, times, listed)
    return Trackers(trackers.users, groups)

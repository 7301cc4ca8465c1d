"""Commands that add and remove applications."""

from domain import commands as cmd
from domain import events as ev
from domain.names import is_user_name
from domain.quantities import format_resources
from domain.resources import Resources, exceeds
from domain.settings import lineage
from domain.time import LONGEST_DURATION, MILLISECOND, SECOND
from hoofprint.scheduler.draft import Draft, Rejection
from hoofprint.scheduler.lifecycle import EXPIRY
from hoofprint.scheduler.nodes import refuse_negative
from hoofprint.scheduler.placement import Applicant, NotPlaced, place
from hoofprint.scheduler.queues import provide_queue
from hoofprint.scheduler.releases import end_all, no_such_app
from hoofprint.scheduler.tags import Tags
from projections.queues import Queues
from projections.workload import App

DEFAULT_PLACEHOLDER_TIMEOUT = 900 * SECOND


def live_app(draft: Draft, name: str) -> App:
    app = draft.cluster.workload.apps.get(name)
    if app is None or not app.live:
        raise Rejection(no_such_app(name, app))
    return app


def add_app(draft: Draft, command: cmd.AddApp) -> None:
    if (known := draft.cluster.apps.get(command.app)) and known.live:
        raise Rejection(f"application {known.name} exists already")
    gang = command.gang
    refuse_negative(gang.resources if gang else {})
    draft.cause = draft.emit(
        ev.AppSubmitted,
        app=command.app,
        user=command.user,
        groups=command.groups or (),
        requested_queue=command.queue,
        tags=command.tags or {},
        gang=gang
        and ev.GangTerms(resources=gang.resources, style=gang.style, timeout=gang.timeout),
        **draft.batch.signature(command),
    ).seq
    try:
        _admit(draft, command)
    except NotPlaced as refusal:
        draft.emit(
            ev.AppRejected,
            app=command.app,
            user=command.user,
            reason=str(refusal),
            deadline=draft.now + EXPIRY,
        )


def _admit(draft: Draft, command: cmd.AddApp) -> None:
    if command.groups and not is_user_name(command.user):
        raise NotPlaced(f"{command.user!r} is not a legal user name")
    groups, tags = command.groups or (command.user,), Tags(command.tags or {})
    queue, rule = place(draft.cluster, Applicant(command.user, groups, command.queue, tags))
    provide_queue(draft, queue, tags)
    gang = command.gang
    if gang and gang.resources:
        _check_gang(draft.cluster.queues, queue, gang.resources)
    draft.emit(
        ev.AppPlaced,
        app=command.app,
        queue=queue,
        user=command.user,
        group=None,
        groups=groups,
        rule=rule,
        gang_total=gang.resources if gang else {},
        gang_style=gang.style if gang else "Soft",
        placeholder_timeout=_placeholder_timeout(gang.timeout if gang else None, tags, draft.now),
    )


def _check_gang(queues: Queues, leaf: str, total: Resources) -> None:
    if queues[leaf].settings.policy.sort_policy != "fifo":
        raise NotPlaced(f"a gang needs a fifo queue, and {leaf} is fair")
    for path in lineage(leaf)[:-1]:
        if (maximum := queues[path].max) and exceeds(total, maximum):
            raise NotPlaced(
                f"the gang needs {format_resources(total)}, "
                f"and the maximum of {path} is {format_resources(maximum)}"
            )


def _placeholder_timeout(requested: int | None, tags: Tags, now: int) -> int:
    timeout = requested if requested and requested > 0 else DEFAULT_PLACEHOLDER_TIMEOUT
    if (created := tags.creation_time_s) is None:
        return timeout
    return min(LONGEST_DURATION, max(MILLISECOND, created * SECOND + timeout - now))


def remove_app(draft: Draft, command: cmd.RemoveApp) -> None:
    app = live_app(draft, command.app)
    draft.cause = draft.emit_app(ev.AppRemovalRequested, app, **draft.batch.signature(command)).seq
    end_all(draft, app, "STOPPED_BY_RM")
    draft.emit_app(ev.AppRemoved, draft.cluster.apps[app.name], state=app.state)
    draft.vacated.add(app.queue)

"""Commands that add and remove applications."""

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.names import is_user_name
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import Resources, exceeds
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import LONGEST_DURATION, MILLISECOND, SECOND
from hoofprint.projections.queues import Queues
from hoofprint.projections.workload import App
from hoofprint.scheduler.lifecycle import EXPIRY
from hoofprint.scheduler.nodes import refuse_negative
from hoofprint.scheduler.placement import RECOVERY_QUEUE, Applicant, NotPlaced, place
from hoofprint.scheduler.queues import provide_queue
from hoofprint.scheduler.releases import end_all, no_such_app
from hoofprint.scheduler.tags import Tags
from hoofprint.scheduler.transaction import PartitionTransaction, Rejection, app_fields

DEFAULT_PLACEHOLDER_TIMEOUT = 900 * SECOND


def live_app(txn: PartitionTransaction, name: str) -> App:
    app = txn.cluster.workload.apps.get(name)
    if app is None or not app.live:
        raise Rejection(no_such_app(name, app))
    return app


def add_app(txn: PartitionTransaction, command: cmd.AddApp) -> None:
    if (known := txn.cluster.apps.get(command.app)) and known.live:
        raise Rejection(f"application {known.name} exists already")
    gang = command.gang
    refuse_negative(gang.resources if gang else {})
    txn.cause = txn.emit(
        ev.AppSubmitted(
            **txn.record(command),
            app=command.app,
            user=command.user,
            groups=command.groups or (),
            requested_queue=command.queue,
            tags=command.tags or {},
            gang=None
            if gang is None
            else ev.GangTerms(resources=gang.resources, style=gang.style, timeout=gang.timeout),
        )
    )
    try:
        _admit(txn, command)
    except NotPlaced as refusal:
        txn.emit(
            ev.AppRejected(
                **txn.header(),
                app=command.app,
                user=command.user,
                reason=str(refusal),
                deadline=txn.now + EXPIRY,
            )
        )


def _admit(txn: PartitionTransaction, command: cmd.AddApp) -> None:
    groups, tags = command.groups or (command.user,), Tags(command.tags or {})
    try:
        if command.groups and not is_user_name(command.user):
            raise NotPlaced(f"{command.user!r} is not a legal user name")
        queue, rule = place(txn.cluster, Applicant(command.user, groups, command.queue, tags))
    except NotPlaced:
        if not txn.observes:
            raise
        queue, rule = RECOVERY_QUEUE, "observed"  # it ran, whatever these rules say
    provide_queue(txn, queue, tags)
    gang = command.gang
    if gang and gang.resources and not txn.observes:
        _check_gang(txn.cluster.queues, queue, gang.resources)
    txn.emit(
        ev.AppPlaced(
            **txn.header(),
            app=command.app,
            queue=queue,
            user=command.user,
            group=None,
            groups=groups,
            rule=rule,
            gang_total=gang.resources if gang else {},
            gang_style=gang.style if gang else "Soft",
            placeholder_timeout=_placeholder_timeout(gang.timeout if gang else None, tags, txn.now),
        )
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


def remove_app(txn: PartitionTransaction, command: cmd.RemoveApp) -> None:
    app = live_app(txn, command.app)
    txn.cause = txn.emit(ev.AppRemovalRequested(**txn.record(command), **app_fields(app)))
    end_all(txn, app, "STOPPED_BY_RM")
    txn.emit(ev.AppRemoved(**txn.about_app(txn.cluster.apps[app.name]), state=app.state))
    txn.vacated.add(app.queue)

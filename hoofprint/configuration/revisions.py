"""The configurations that a log has held, and the attempts that it refused."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import asdict

from hoofprint.configuration.answers import ConfigRevision, Configuration
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import CommandRejected, Configured
from hoofprint.domain.settings import DEFAULT_PARTITION, Acl, Limit, QueueSettings
from hoofprint.domain.time import SECOND, to_datetime
from hoofprint.eventstore import EventStore
from hoofprint.output.diff.lines import text_diff
from hoofprint.output.diff.records import Change, Fields, compare_all
from hoofprint.query.moments import find_moment, find_period


class Revision(NamedTuple):
    event: Configured | CommandRejected
    text: str
    rejection: str | None
    previous: Configured | None  # in force until then

    @property
    def is_repeat(self) -> bool:
        """Whether it set the text that was already in force."""
        previous = self.previous
        return self.rejection is None and previous is not None and previous.text == self.text

    @property
    def stated_reason(self) -> str | None:
        event = self.event
        return event.reason if isinstance(event, Configured) else event.command.get("reason")

    def answer(self) -> ConfigRevision:
        return ConfigRevision(
            seq=self.event.seq,
            at=to_datetime(self.event.at),
            actor=self.event.actor,
            accepted=self.rejection is None,
            reason=self.rejection,
            diff=self.diff(),
            first=self.previous is None,
            queue_changes=self.queue_changes(),
            stated_reason=self.stated_reason,
        )

    def diff(self) -> list[str]:
        return text_diff(self.previous.text if self.previous else "", self.text)

    def queue_changes(self) -> dict[str, Change]:
        """What it did to the queues of the one before, inherited properties included."""
        if self.previous and isinstance(self.event, Configured):
            return compare_all(_queues(self.previous), _queues(self.event))
        return {}


def find_configuration(store: EventStore, at: str | None = None) -> Configuration:
    seq = find_moment(store, at).seq
    if (event := configuration_at(store, seq)) is None:
        raise InputError(f"after event {seq} there is no configuration yet")
    fields = asdict(event)
    fields["at"] = to_datetime(event.at)
    return Configuration(**fields)


def find_history(
    store: EventStore, start: str | None = None, end: str | None = None
) -> Iterator[ConfigRevision]:
    period = find_period(store, start, end)
    return (revision.answer() for revision in revisions(store, period.after, period.upto))


def configuration_at(store: EventStore, seq: int) -> Configured | None:
    latest = next(store.events(0, seq, types=["configured"], reverse=True), None)
    return latest if isinstance(latest, Configured) else None


def revisions(store: EventStore, after: int = 0, upto: int | None = None) -> Iterator[Revision]:
    previous = configuration_at(store, after)
    for event in store.events(after, upto, types=["configured", "command_rejected"]):
        if isinstance(event, Configured):
            yield Revision(event, event.text, None, previous)
            previous = event
        elif isinstance(event, CommandRejected) and event.command["op"] == "configure":
            yield Revision(event, str(event.command["config"]), event.reason, previous)


def _queues(event: Configured) -> dict[str, Fields]:
    return {
        path if name == DEFAULT_PARTITION else f"{path} in {name}": queue_fields(settings)
        for name, partition in event.partitions.items()
        for path, settings in partition.queues.items()
    }


def queue_fields(settings: QueueSettings) -> Fields:
    """What is set, flat and under the file's own keys, to be compared."""
    fields: Fields = {
        "parent": not settings.leaf,
        "guaranteed": settings.guaranteed,
        "max": settings.max,
        "maxapplications": settings.max_applications,
        "submitacl": _acl(settings.submit_acl),
        "adminacl": _acl(settings.admin_acl),
        **settings.properties,
    }
    if "quota.preemption.delay" not in fields and settings.policy.quota_delay:
        fields["preemption delay"] = settings.policy.quota_delay // SECOND
    for owner, limits in (("user", settings.user_limits), ("group", settings.group_limits)):
        for name, limit in limits.items():
            fields |= limit_fields(limit, f"of {owner} {name}")
    if settings.template:
        fields |= {f"childtemplate {k}": v for k, v in queue_fields(settings.template).items()}
    return {key: value for key, value in fields.items() if value}


def limit_fields(limit: Limit, where: str) -> Fields:
    fields = {"maxresources": limit.resources, "maxapplications": limit.applications}
    return {f"{key} {where}": value for key, value in fields.items() if value}


def _acl(acl: Acl) -> str:
    return "*" if acl.everyone else f"{','.join(acl.users)} {','.join(acl.groups)}".rstrip()

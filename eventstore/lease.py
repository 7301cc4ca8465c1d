"""Who may append. Every append locks the one row of `leader`, so appends also take turns."""

from contextlib import suppress

from sqlalchemy import Connection, select, update

from hoofprint.domain.time import SECOND
from hoofprint.eventstore.database import LEASE_S, Database
from hoofprint.eventstore.errors import DamagedLog, LockedLog, NotLeader, StoreError
from hoofprint.eventstore.tables import leader

_NOBODY = ""


class Lease:
    """Time only decides when to take over. What fences an old leader is the holder's name."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._look = select(leader.c.holder, leader.c.renewed, database.clock)
        mine = leader.c.holder == database.name
        self._renew = update(leader).where(mine).values(renewed=database.clock)
        self._release = update(leader).where(mine).values(holder=_NOBODY)
        self.is_candidate = False  # for the lease; a candidate appends only while it leads
        self.leading = False  # as far as it last knew

    def try_lead(self) -> bool:
        self.is_candidate = True
        # A standby only looks, so that it never holds a lock which the leader needs.
        worth_trying = self.leading or self._database.read(self._open_lease) is not None
        self.leading = worth_trying and self._campaign()
        if not self.leading:
            self._database.show_life(False)
        return self.leading

    def _campaign(self) -> bool:
        try:
            with self._database.campaigning() as connection:
                if won := self._claim(connection, lead=True):
                    self._database.show_life(True)
        except LockedLog:
            return self.leading and self._is_held()
        return won

    def resign(self) -> None:
        if not self.is_candidate:
            return
        self.is_candidate = self.leading = False
        self._database.show_life(False)
        with self._database.campaigning() as connection:
            connection.execute(self._release)

    def is_led(self) -> bool:
        return self.leading or self._database.read(self._open_lease) is None

    def was_taken(self) -> bool:
        """Whether this store believed that it led, and the database says otherwise."""
        with suppress(StoreError):
            return self.leading and not self._is_held()
        return False

    def _is_held(self) -> bool:
        return self._database.fetch(select(leader.c.holder)) == [(self._database.name,)]

    def enter(self, connection: Connection) -> None:
        """Lock the log for this transaction, or refuse."""
        if self.is_candidate:
            self.renew(connection)
        elif not self._claim(connection, lead=False):
            reason = "a server is writing this log; send commands to it"
            raise NotLeader(reason, self._database.location)

    def renew(self, connection: Connection) -> None:
        if self.is_candidate and not connection.execute(self._renew).rowcount:
            raise self.lost()

    def lost(self) -> NotLeader:
        self.leading = False
        reason = "not the leader: a server is writing this log; send commands to it"
        return NotLeader(reason, self._database.location)

    def _open_lease(self, connection: Connection) -> tuple[str, int] | None:
        """The lease's holder and time of renewal, or None if another live leader has it."""
        database = self._database
        lease = connection.execute(self._look).first()
        if lease is None:
            raise DamagedLog("the table `leader` has lost its row", database.location)
        holder, renewed, now = lease
        fresh = abs(now - renewed) < LEASE_S * SECOND  # the clock may have stepped back
        if fresh and self._is_rival(holder) and database.leader_lives(connection, holder):
            return None
        return holder, renewed

    def _is_rival(self, holder: str) -> bool:
        return holder not in (_NOBODY, self._database.name)

    def _claim(self, connection: Connection, *, lead: bool) -> bool:
        """Take the lease, for this store or for nobody, unless a live leader has it."""
        database = self._database
        if (lease := self._open_lease(connection)) is None:
            return False
        holder, renewed = lease
        if self._is_rival(holder):
            database.expel(connection, holder)
        unchanged = (leader.c.holder == holder) & (leader.c.renewed == renewed)
        if not lead:
            claim = update(leader).where(unchanged | (leader.c.holder == _NOBODY))
            return bool(connection.execute(claim.values(holder=_NOBODY)).rowcount)
        free = select(leader.c.id).where(unchanged).with_for_update(skip_locked=True)
        claim = update(leader).where(leader.c.id.in_(free))
        won = connection.execute(claim.values(holder=database.name, renewed=database.clock))
        return bool(won.rowcount)

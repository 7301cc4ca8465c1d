"""Records what `kubectl get -o json` printed."""

import re
from collections.abc import Iterable
from contextlib import suppress

from hoofprint.domain.errors import InputError
from hoofprint.engine.engine import Engine
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import StoreError, open_store
from hoofprint.kubernetes.differences import SOURCE
from hoofprint.kubernetes.dump import DumpCommands, dump_commands
from hoofprint.output.options import account
from hoofprint.projections.state import INITIAL, State
from hoofprint.recorder import log
from hoofprint.recorder.answers import Recorded
from hoofprint.traces.lines import Line

MAX_DUMP_LENGTH = 2**30
_START = re.compile(r'\s*\{\s*"(apiVersion|items|kind|metadata)"')


def is_dump(head: list[Line]) -> bool:
    return bool(_START.match("".join(text for _, text in head)))


def dump_text(lines: Iterable[Line]) -> str:
    pieces, length = [], 0
    for _, text in lines:
        pieces.append(text)
        if (length := length + len(text)) > MAX_DUMP_LENGTH:
            raise InputError(f"the dump is longer than the limit of {MAX_DUMP_LENGTH:,} characters")
    return "".join(pieces)


def record_dump(
    file: str, text: str, db: str, config: str | None, taken_at: int | None, allow_time_jump: bool
) -> Recorded:
    def plan(state: State) -> DumpCommands:
        try:
            return dump_commands(text, state, config=config, taken_at=taken_at)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    before = INITIAL
    with suppress(StoreError), open_store(db) as store:  # a refused dump must not create the log
        before = state_at(store, store.head().seq)
    planned = plan(before)
    if not allow_time_jump:
        log.refuse_time_jump(lambda _: [(c.at or 0, file) for c in planned.commands], db)
    with open_store(db, write=True) as store:
        engine = Engine(store, account())
        if engine.state.seq != before.seq:
            planned = plan(before := engine.state)
        rejected = log.write(engine, planned.commands)
        return log.summary(engine, before, SOURCE, planned.taken, planned.skipped, rejected)

"""`POST /v1/commands`."""

import asyncio
from codecs import BOM_UTF8

import anyio.to_thread
import msgspec
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from hoofprint.domain.commands import Command, parse_command
from hoofprint.domain.errors import InputError
from hoofprint.domain.json_size import has_more_items
from hoofprint.engine.render import conflict_text
from hoofprint.engine.writer import Writer
from hoofprint.server.capacity import SMALL_BODY_BYTES
from hoofprint.server.problems import PROBLEMS, Refusal
from hoofprint.server.tokens import Holder

MAX_COMMANDS = 50_000
COMMANDS_PATH = "/v1/commands"


class Outcome(BaseModel):
    id: str | None
    seq: int = Field(description="The event that records the command.")
    accepted: bool
    reason: str | None = Field(description="Why it was rejected.")
    repeated: bool = Field(description="Its `id` was in the log, and this is its first outcome.")
    conflict: bool = Field(
        default=False,
        description="Present if its `id` belongs to another command, so that it was not applied.",
    )
    warning: str | None = Field(default=None, description="Present with `conflict`, for people.")


class Outcomes(BaseModel):
    seq: int = Field(description="The log's last event, after the decisions that followed.")
    outcomes: list[Outcome] = Field(description="One for each command, in order.")


def router(writer: Writer) -> APIRouter:
    routes = APIRouter(responses=PROBLEMS)
    parser = anyio.CapacityLimiter(1)

    @routes.post(COMMANDS_PATH, response_model_exclude_defaults=True)
    async def send_commands(request: Request) -> Outcomes:
        """Apply commands, in order and in one commit. The answer comes after that commit.

        After a 503 or no answer, send them again with the same `id`s.

        A web page may only read, so this page cannot try it. Save the example as
        `commands.json`, and run `curl localhost:9080/v1/commands --json @commands.json`.
        """
        holder: Holder | None = request.auth
        if holder and not holder.may_write:
            raise Refusal("forbidden", "this token is read-only")
        body = await _json_body(request)
        if len(body) <= SMALL_BODY_BYTES:
            commands = _parse(body, holder)
        else:  # on the event loop, it would hold up the probes
            commands = await anyio.to_thread.run_sync(_parse, body, holder, limiter=parser)
        committed = await asyncio.wrap_future(writer.submit(commands))
        outcomes = [
            Outcome(
                id=command.id,
                seq=outcome.seq,
                accepted=outcome.accepted,
                reason=outcome.rejection,
                repeated=outcome.repeated,
                conflict=outcome.conflict,
                warning=conflict_text(outcome.seq) if outcome.conflict else None,
            )
            for command, outcome in zip(commands, committed.outcomes, strict=True)
        ]
        return Outcomes(seq=committed.seq, outcomes=outcomes)

    return routes


async def _json_body(request: Request) -> bytes:
    # No form can send this type, and a script on another site must first get leave to.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise Refusal("not_json", "send `Content-Type: application/json`, as `curl --json` does")
    return await request.body()


def _parse(body: bytes, holder: Holder | None) -> list[Command]:
    if has_more_items(body, MAX_COMMANDS):
        raise Refusal("too_large", f"a request may hold at most {MAX_COMMANDS:,} commands")
    try:
        sources = msgspec.json.decode(body.removeprefix(BOM_UTF8), type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"expected a JSON array of commands, in UTF-8: {error}") from None
    commands = []
    for number, source in enumerate(sources, 1):
        try:
            commands.append(command := parse_command(bytes(source)))
            if command.at is not None:
                raise InputError("at: the server keeps the time; leave this out")
        except InputError as error:
            raise InputError(f"command {number}: {error}") from None
    if holder:
        return [command.model_copy(update={"actor": holder.name}) for command in commands]
    return commands

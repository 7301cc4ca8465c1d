"""The signed checkpoint. A reading process makes it on request, so no commit waits for it."""

from dataclasses import dataclass

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.responses import PlainTextResponse

from hoofprint.audit.checkpoints import take_checkpoint
from hoofprint.eventstore import EventStore
from hoofprint.proofs.keys import SigningKey
from hoofprint.proofs.signing import sign_checkpoint
from hoofprint.server.problems import PROBLEMS, handle_problems
from hoofprint.server.routing import refuse_unknown_parameters

PATH = "/v1/checkpoint"

router = APIRouter(responses=PROBLEMS, dependencies=[Depends(refuse_unknown_parameters)])


@router.get(PATH, response_class=PlainTextResponse)
def get_checkpoint(request: Request) -> PlainTextResponse:
    """What `hoofprint checkpoint --sign` prints."""
    store, key = request.app.state.store, request.app.state.key
    signed = sign_checkpoint(store, key, take_checkpoint(store).seq)
    return PlainTextResponse(signed.note, headers={"Cache-Control": "no-store"})


@dataclass(frozen=True)
class SigningApp:
    """Makes the application. Copies of it are equal, so a process does that only once."""

    key: SigningKey

    def __call__(self, store: EventStore) -> FastAPI:
        app = FastAPI(openapi_url=None)
        app.state.store, app.state.key = store, self.key
        app.include_router(router)
        handle_problems(app)
        return app

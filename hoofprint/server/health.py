"""The probes. They answer from memory, so a slow log or a busy scheduler cannot hold them up."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from hoofprint.engine.writer import Role, Writer


class Health(BaseModel):
    role: Role
    detail: str = Field(description="What is wrong or, if nothing is, what the role means.")
    healthy: bool = Field(
        description="False if the log cannot be reached, if it is ahead of the clock, or if "
        "scheduling is stuck."
    )


def router(writer: Writer) -> APIRouter:
    routes = APIRouter()
    follower = Health(role="follower", detail="this server follows the log", healthy=True)
    not_ready = {
        "model": Health,
        "description": "It does not lead, or it is not healthy.",
        "content": {"application/json": {"example": follower.model_dump()}},
    }

    @routes.head("/healthz", include_in_schema=False)
    @routes.get("/healthz")
    async def health() -> Health:
        """Answers 200 as long as the server runs. Read `healthy` to see whether all is well."""
        (role, detail), trouble = writer.status, writer.trouble()
        if role == "unavailable":
            return Health(role=role, detail=detail, healthy=False)
        return Health(role=role, detail=trouble or detail, healthy=not trouble)

    @routes.head("/readyz", include_in_schema=False)
    @routes.get("/readyz", responses={503: not_ready})
    async def readiness(response: Response) -> Health:
        """Whether to send commands here: this server leads, and is healthy."""
        answer = await health()
        response.status_code = 200 if answer.role == "leader" and answer.healthy else 503
        return answer

    return routes

"""The OpenAPI document, and the page at /docs that shows it."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from pydantic import TypeAdapter

from hoofprint.domain.commands import Command
from hoofprint.server import schemas, writes
from hoofprint.server.guard import is_open
from hoofprint.server.tokens import Tokens

FILES_PATH = "/docs/files"
INTRODUCTION = """
`POST /v1/commands` changes the cluster, and `GET /v1/effects` tells what to start and stop.

**Commands take cores, and answers give millicores.** A node sent with `"vcore": 8` has 8 cores, and
is shown with `"vcore": 8000`. `memory` is in bytes, and commands also take `"32Gi"`.
"""

_EXAMPLE = [
    {"op": "configure", "config": "partitions: [{queues: [{name: jobs, submitacl: '*'}]}]"},
    {"op": "add_node", "node": "n1", "resources": {"vcore": 8, "memory": "32Gi"}},
    {"op": "add_app", "app": "etl", "user": "ana", "queue": "root.jobs"},
    {"op": "ask", "app": "etl", "key": "etl-1", "resources": {"vcore": "1500m"}, "id": "ask-1"},
]
_STYLE = """<style>
/* Swagger UI waits for an answer's end, and a stream has none. */
#operations-default-stream_effects_v1_effects_get .try-out { display: none }
.swagger-ui .response-col_links { display: none }
@media (max-width: 600px) {
  .swagger-ui .wrapper { padding: 0 4px }
  .swagger-ui .responses-table, .swagger-ui .responses-table > *,
  .swagger-ui .response, .swagger-ui .response > td:not(.response-col_links) { display: block }
  .swagger-ui .responses-table > thead { display: none }
  .swagger-ui .model-box { display: block; box-sizing: border-box }
  .swagger-ui .json-schema-2020-12 { overflow-wrap: anywhere }
  .swagger-ui .json-schema-2020-12-body, .swagger-ui .json-schema-2020-12-keyword__children,
  .swagger-ui .json-schema-2020-12-keyword--description { margin-left: 0; padding-left: 2px }
}
</style>"""

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def page() -> HTMLResponse:
    plain = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="hoofprint's HTTP API",
        swagger_js_url=f"{FILES_PATH}/swagger-ui-bundle.js",
        swagger_css_url=f"{FILES_PATH}/swagger-ui.css",
        swagger_favicon_url=f"{FILES_PATH}/favicon.png",
        swagger_ui_parameters={"supportedSubmitMethods": ["get"]},  # a web page may only read
    )
    return HTMLResponse(bytes(plain.body).decode().replace("</head>", f"{_STYLE}</head>"))


def describe(generate: Callable[[], dict[str, Any]], tokens: Tokens | None) -> dict[str, Any]:
    """Adds what FastAPI cannot see: msgspec's types, the commands, and the guard."""
    spec = generate()
    body = TypeAdapter(list[Command]).json_schema(ref_template="#/components/schemas/{model}")
    commands = body.pop("$defs")
    for schema in commands.values():
        if "op" in schema["properties"]:
            _as_sent(schema)
    for more in (commands, schemas.SCHEMAS, schemas.components()):
        for name, schema in more.items():
            assert spec["components"]["schemas"].setdefault(name, schema) == schema, name
    content = {"schema": body | {"maxItems": writes.MAX_COMMANDS}, "example": _EXAMPLE}
    operation = spec["paths"][writes.COMMANDS_PATH]["post"]
    operation["requestBody"] = {
        "required": True,
        "description": _reference(commands),
        "content": {"application/json": content},
    }
    if tokens:
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
        for path in filter(is_open, spec["paths"]):
            spec["paths"][path]["get"]["security"] = []
    return spec


def _as_sent(schema: dict[str, Any]) -> None:
    """A server needs `op`, and takes no `at`."""
    fields = schema["properties"]
    del fields["at"]
    schema["properties"] = {"op": fields.pop("op") | {"description": "Which command it is."}}
    schema["properties"] |= fields
    schema["required"] = ["op", *schema.get("required", [])]


def _reference(commands: dict[str, Any]) -> str:
    lines = [
        f"- `{op['const']}` ({name}): " + " ".join(schema["description"].split())
        for name, schema in commands.items()
        if (op := schema["properties"].get("op"))
    ]
    heading = "A list of commands. Each has an `op`. The tab *Schema* describes their fields."
    return "\n".join([heading, "", *sorted(lines)])

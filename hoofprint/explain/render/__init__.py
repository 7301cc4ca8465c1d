"""An explanation as JSON, and as text for a terminal. The text is made from the JSON's messages."""

from collections.abc import Iterator

from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import format_instant
from hoofprint.explain.asks import AskAccount
from hoofprint.explain.explanation import Explanation, Refused
from hoofprint.explain.render.lives import app_document, ask_document, refusal_document
from hoofprint.output.documents import Document
from hoofprint.output.text import count, plain, some

_SHOWN = 10


def explanation_document(explanation: Explanation) -> Document:
    seq, now, partition, subject = explanation
    if isinstance(subject, AskAccount):
        document = ask_document(subject, now)
    elif isinstance(subject, Refused):
        document = refusal_document(*subject)
    else:
        document = app_document(subject, now)
    return {"seq": seq, "at": format_instant(now), "partition": partition, **document}


def explanation_text(explanation: Explanation) -> str:
    document = explanation_document(explanation)
    where = (
        ""
        if explanation.partition == DEFAULT_PARTITION
        else f", in partition {explanation.partition}"
    )
    heading = f"At event {document['seq']}, {document['at']}{where} (times are UTC):"
    lines = [heading, document["message"]]
    if isinstance(explanation.subject, Refused):
        lines += [f"  {line}" for line in explanation.subject.event.reason.split("\n")]
    else:
        lines += _ask_lines(document) if document["kind"] == "ask" else _app_lines(document)
    return "\n".join(map(plain, lines))


def _ask_lines(document: Document) -> Iterator[str]:
    yield from _wait_lines(document)
    for field in ("placed", "preempted", "releasing", "ended"):
        if part := document.get(field):
            yield from _paragraph(part)
    yield from _marks("It evicted", document["evicted"])
    yield from _where_to_look(document)


def _where_to_look(document: Document) -> Iterator[str]:
    if seq := document["last_waiting_seq"]:
        yield f"To see why it waited, explain it at event {seq}."


def _app_lines(document: Document) -> Iterator[str]:
    yield from document["details"]
    yield from _where_to_look(document)
    for group in document["waiting"]:
        keys = group["asks"]
        yield ""
        yield f"{count(len(keys), 'ask')} waiting: {some(keys)}"
        yield group["message"]
        yield from _wait_lines(group)
    yield from _marks("To preemption it lost", document["preempted"])
    yield from _marks("It evicted", document["evicted"])


def _wait_lines(document: Document) -> Iterator[str]:
    if not document.get("outlook"):
        return
    yield document["outlook"]["message"]
    for reason in document["reasons"]:
        never = " (never as configured)" if reason["never"] else ""
        yield from _paragraph(reason, f"  {reason['code']}{never}: ", "      ")
    if document["preemption"]:
        yield from _paragraph(document["preemption"])


def _paragraph(part: Document, label: str = "", indent: str = "  ") -> Iterator[str]:
    yield label + part["message"]
    yield from (indent + detail for detail in part.get("details", ()))


def _marks(heading: str, marks: list[Document]) -> Iterator[str]:
    if marks:
        yield f"{heading} {count(len(marks), 'allocation')}:"
        yield from (f"  {mark['summary']}" for mark in marks[-_SHOWN:])
        if len(marks) > _SHOWN:
            yield f"  (the last {_SHOWN}; --json has them all)"

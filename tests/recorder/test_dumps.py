import gzip
import json

from tests.kubernetes.manifests import node, stamp, stored
from tests.running import output, run

ITEMS = [node("n1", creationTimestamp=stamp(0)), stored("done", 10, 15, 40), stored("runs", 20, 40)]


def dump(log, items):
    text = json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=4)
    log.file.write_bytes(gzip.compress(text.encode()))
    return log.file


def test_a_dump_is_recorded_once(log):
    (done,) = log.ask("record", dump(log, ITEMS), "--until", stamp(100))
    assert (done["format"], done["jobs"], done["running"]) == ("kubernetes", 2, 1)
    assert sum(log.core_seconds().values()) == 25 + 60
    assert log.ask("record", log.file, "--until", stamp(100))[0]["events"] == 0
    log.audit()


def test_a_refused_dump_creates_no_log(log):
    refused = run("record", dump(log, ITEMS[1:]), "--db", log.db)
    assert (refused.exit_code, log.db.exists()) == (2, False)
    assert "the dump has no node" in refused.stderr


def test_a_trace_does_not_go_into_a_log_of_kubernetes(log, row):
    output("record", dump(log, ITEMS), "--db", log.db)
    refused = run("record", log.write(row(1, "COMPLETED", 0, 0, 9)), "--db", log.db)
    assert "holds history from kubernetes, not from sacct" in refused.stderr

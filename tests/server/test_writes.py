"""Commands that would otherwise lose work or leak a secret."""

import json

from tests.server.servers import CONFIG, ask

SECRET = "hunter2-hunter2"


def test_an_id_that_is_reused_for_another_command_is_a_conflict(server):
    def send(key):
        [outcome] = server.send(ask(key, id="mine"))["outcomes"]
        return outcome

    first = send("one")
    assert not first.keys() & {"conflict", "warning"}
    assert send("one") == first | {"repeated": True}
    warning = f"its id belongs to another command (event {first['seq']}), so it was not applied"
    assert send("two") == first | {"repeated": True, "conflict": True, "warning": warning}


def test_of_helm_values_only_the_queues_reach_the_log(server):
    values = {"password": SECRET, "yunikornDefaults": {"queues.yaml": CONFIG}}
    texts = [json.dumps(values), f"password: {SECRET}\nreplicaCount: 1\n"]
    answer = server.send(*({"op": "configure", "config": text} for text in texts))
    assert [outcome["accepted"] for outcome in answer["outcomes"]] == [True, False]
    events = server.get("/v1/events", after=answer["outcomes"][0]["seq"] - 1)["events"]
    assert (events[0]["text"], events[-1]["type"]) == (CONFIG, "command_rejected")
    assert SECRET not in json.dumps([answer, events])

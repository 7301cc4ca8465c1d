import base64
import gzip
import json
from pathlib import Path

import msgspec
import pytest
import yaml

from hoofprint.domain.errors import InputError
from hoofprint.kubernetes import mapping
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.mapping import YUNIKORN, Options
from hoofprint.kubernetes.requests import pod_requests
from tests.kubernetes.manifests import stamp, stored

CASES = yaml.safe_load(Path(__file__).with_name("requests.yaml").read_text())
RECORDING, SCHEDULING = Options(user_label="owner"), Options(scheduler_name="hoofprint")


def facts(pod, options=RECORDING, **how):
    return mapping.map_pod(msgspec.convert(pod, k8s.Pod), msgspec.json.encode(pod), options, **how)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_pod_counts_as_it_does_for_kube_scheduler(case):
    assert pod_requests(msgspec.convert(case["pod"], k8s.Pod)) == case["request"]


def test_the_first_source_of_an_application_wins():
    labels = {YUNIKORN + "app-id": "a", "applicationId": "c", "spark-app-selector": "d"}
    annotations = {YUNIKORN + "app-id": "b-uniqueautogen"}
    owners = [{"kind": "Team", "name": "x"}, {"kind": "Job", "name": "etl", "controller": True}]
    metadata = {"labels": labels, "annotations": annotations, "ownerReferences": owners}
    pod, seen = stored("p", 0, metadata=metadata), []
    for source in (labels, annotations, labels, labels, owners):
        seen.append(facts(pod).app)
        source.pop(next(iter(source)) if isinstance(source, dict) else -1)
    assert seen == ["a", "b-uid-p", "c", "d", "default/Job/etl"]
    assert facts(pod).app == "default/Pod/p"
    assert facts(pod, SCHEDULING).app == "yunikorn-default-autogen"


@pytest.mark.parametrize(
    ("info", "labels", "options", "identity"),
    [
        ('{"user": "ana", "groups": ["ml"]}', {"owner": "bo"}, RECORDING, ("ana", ("ml",))),
        ("{broken", {"owner": "bo"}, RECORDING, ("bo", ())),
        ('{"user": "a\\u0000"}', {}, RECORDING, ("a\ufffd", ())),
        ("", {}, RECORDING, ("system:serviceaccount:default:etl", ())),
        ("", {}, SCHEDULING, ("nobody", ())),
    ],
)
def test_who_owns_a_pod(info, labels, options, identity):
    metadata = {"labels": labels, "annotations": {YUNIKORN + "user.info": info}}
    found = facts(stored("p", 0, metadata=metadata, serviceAccountName="etl"), options)
    assert (found.user, found.groups) == identity


def test_only_a_daemon_set_requires_a_node():
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n7"]}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    pod = stored("p", 0, affinity={"nodeAffinity": required})
    assert facts(pod).required_node is None
    pod["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "name": "logs"}]
    assert facts(pod).required_node == "n7"


@pytest.mark.parametrize(
    ("phase", "reason", "deleted", "disruption", "result"),
    [
        ("Succeeded", "", None, None, "succeeded"),
        ("Succeeded", "", 60, None, "succeeded"),
        ("Succeeded", "", 40, None, "cancelled"),
        ("Failed", "", None, None, "failed"),
        ("Failed", "DeadlineExceeded", None, None, "timeout"),
        ("Failed", "", 40, "PreemptionByScheduler", "preempted"),
        ("Failed", "", 40, "DeletionByPodGC", "node_lost"),
    ],
)
def test_how_a_pod_ended(phase, reason, deleted, disruption, result):
    pod = stored("p", 0, 1, 50, phase=phase)
    pod["status"]["reason"] = reason
    if deleted:
        pod["metadata"]["deletionTimestamp"] = stamp(deleted + 30)
        pod["metadata"]["deletionGracePeriodSeconds"] = 30
    if disruption:
        target = {"type": "DisruptionTarget", "status": "True", "reason": disruption}
        pod["status"]["conditions"].append(target)
    assert facts(pod).result == result


def test_a_namespace_gives_tags():
    said = {"namespace.max.cpu": "2", "namespace.guaranteed": "{oops", "parentqueue": "root.a"}
    metadata = k8s.Metadata(annotations={YUNIKORN + name: value for name, value in said.items()})
    tags = mapping.namespace_tags(k8s.Namespace(metadata))
    quota = json.loads(tags.pop("namespace.resourcequota"))
    assert quota == {"resources": {"vcore": {"value": 2000}}}
    assert tags == {"namespace.parentqueue": "root.a"}


def test_yunikorn_configs_overrides_the_defaults():
    first, second = (f"partitions: [{{name: {n}, queues: [{{name: root}}]}}]" for n in "xy")
    second = second.replace("name: y", "name: default")
    packed = {"queues.yaml.gz": base64.b64encode(gzip.compress(second.encode())).decode()}
    defaults = k8s.ConfigMap(k8s.Metadata("yunikorn-defaults"), {"queues.yaml": first})
    configs = k8s.ConfigMap(k8s.Metadata("yunikorn-configs"), {"log.level": "INFO"}, packed)
    assert mapping.queues_yaml([configs, defaults]) == second
    assert mapping.queues_yaml([]) == mapping.DEFAULT_CONFIG
    with pytest.raises(InputError, match="no partition named default"):
        mapping.queues_yaml([defaults])


def test_yunikorn_names_the_preemptor_in_its_message():
    uid = "0b7c3a52-6d0f-4c57-9a53-0d6a1f1a2b3c"
    message = f"Preempted by {uid} from application etl in root.a"
    event = k8s.Event(k8s.Metadata(), k8s.Reference("victim"), message=message)
    assert mapping.preemption(event) == mapping.Preemption("victim", uid)

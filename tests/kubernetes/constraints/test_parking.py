import json

import pytest

from hoofprint.domain.facts import AffinityTerm, Requirement
from hoofprint.kubernetes.constraints.pods import claims_of, foreign_facts, pod_facts
from hoofprint.kubernetes.constraints.volumes import Storage, volume_name_of

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
BOUND = {"pv.kubernetes.io/bind-completed": "yes"}


def pod(**spec):
    metadata = {"name": "p", "namespace": "ns", "uid": "u1", "labels": {"app": "a", "hash": "1"}}
    return json.dumps({"metadata": metadata, "spec": {"containers": [{}], **spec}}).encode()


def claim(volume, **metadata):
    fields = {"metadata": {"annotations": BOUND, **metadata}, "spec": {"volumeName": volume}}
    return json.dumps(fields).encode()


STORAGE = Storage(
    {
        "ns/good": claim("nfs"),
        "ns/going": claim("nfs", deletionTimestamp="2026-01-01T00:00:00Z"),
        "ns/unbound": claim(""),
        "ns/orphan": claim("gone"),
        "ns/old": claim("ebs"),
        "ns/p-mine": claim("nfs", ownerReferences=[{"uid": "u1", "controller": True}]),
        "ns/p-theirs": claim("nfs", ownerReferences=[{"uid": "u2", "controller": True}]),
    },
    {
        "nfs": b'{"metadata": {}, "spec": {"nfs": {}}}',
        "ebs": b'{"metadata": {}, "spec": {"awsElasticBlockStore": {}}}',
    },
)


def using(name):
    return {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": name}}]}


def node_term(**term):
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        (using("none"), "claim ns/none does not exist"),
        (using("going"), "claim ns/going is being deleted"),
        (using("unbound"), "claim ns/unbound is not bound"),
        (using("orphan"), "volume gone of claim ns/orphan does not exist"),
        (using("old"), "awsElasticBlockStore"),
        ({"volumes": [{"name": "theirs", "ephemeral": {}}]}, "belongs to another pod"),
        ({"volumes": [{"name": "v", "rbd": {}}]}, "inline rbd volume"),
        ({"resourceClaims": [{"name": "gpu"}]}, "device claims"),
        ({"workloadRef": {}}, "spec.workloadRef is unknown"),
        ({"affinity": {"rackAffinity": {}}}, "spec.affinity.rackAffinity is unknown"),
        ({"affinity": {"podAffinity": {"requiredAlways": []}}}, "requiredAlways"),
        ({"tolerations": [{"key": "k", "operator": "Gt", "value": "1"}]}, "'Gt'"),
        (node_term(matchExpressions=[{"key": "k", "operator": "Like"}]), "'Like'"),
        (node_term(matchExpressions=[{"key": "k", "operator": "Gt", "values": ["x"]}]), "number"),
        (node_term(matchFields=[{"key": "spec.x", "operator": "In"}]), "the field spec.x"),
        (node_term(matchExpressions=[{"key": "k", "operator": "Exists"}] * 9000), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_we_cannot_honour_parks_the_pod(spec, why):
    assert why in pod_facts(pod(**spec), STORAGE).parked


def test_bound_claims_and_harmless_volumes_do_not():
    others = [{"name": "mine", "ephemeral": {}}, {"name": "token", "projected": {}}]
    source = pod(volumes=using("good")["volumes"] + others)
    assert pod_facts(source, STORAGE).parked is None
    assert claims_of(source) == ["ns/good", "ns/p-mine"]
    assert volume_name_of(STORAGE.claims["ns/good"]) == "nfs"


def test_a_running_pod_that_we_would_park_still_repels_and_holds_its_volumes():
    avoids = {"podAntiAffinity": {REQUIRED: [{"topologyKey": "zone", "labelSelector": {}}]}}
    facts = foreign_facts(pod(affinity=avoids, workloadRef={}, **using("going")), STORAGE)
    assert (facts.parked, facts.anti_affinity[0].topology) == (None, "zone")
    assert [volume.name for volume in facts.volumes] == ["nfs"]


@pytest.mark.parametrize(
    "odd",
    [
        {"newField": True},
        {"labelSelector": {"matchExpressions": [{"key": "k", "operator": "Like"}]}},
        {"namespaces": ["n" * 60] * 9000},
        {"namespaces": ["\0"]},
    ],
)
def test_anti_affinity_that_cannot_be_kept_repels_every_pod_from_its_domains(odd):
    avoids = {"podAntiAffinity": {REQUIRED: [{"topologyKey": "zone", **odd}]}}
    facts = foreign_facts(pod(affinity=avoids), STORAGE)
    assert facts.anti_affinity == tuple(
        AffinityTerm(topology, selector=(), namespace_selector=())
        for topology in ("kubernetes.io/hostname", "zone")
    )


def test_the_label_keys_of_a_spread_are_merged_for_an_older_api_server():
    spread = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
    spread |= {"labelSelector": {}, "matchLabelKeys": ["hash", "absent"]}
    facts = pod_facts(pod(topologySpreadConstraints=[spread]), STORAGE)
    assert facts.spread[0].selector == (Requirement("hash", "In", ("1",)),)

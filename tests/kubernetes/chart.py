"""The Helm chart on a real API server. Nothing runs its pod, so a test runs `serve` itself."""

import subprocess
from pathlib import Path

from tests.programs import find_program

CHART = Path(__file__).parents[2] / "deploy/helm/hoofprint"


def render(plane, *settings, namespace="audit"):
    options = [f"--set={setting}" for setting in ("tokensSecret=tokens", *settings)]
    command = [find_program("helm"), "template", "hoofprint", CHART, f"--namespace={namespace}"]
    return subprocess.check_output(
        [*command, *options, "--kubeconfig", plane.kubeconfig], text=True
    )


def install(plane, *settings, namespace="audit"):
    """Returns the chart's options for `serve`, under its service account."""
    restricted = {"pod-security.kubernetes.io/warn": "restricted"}
    plane.create("/api/v1/namespaces", {"metadata": {"name": namespace, "labels": restricted}})
    text = render(plane, *settings, namespace=namespace)
    plane.kubectl("apply", "--warnings-as-errors", "-f", "-", input=text)
    deployment = plane.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/hoofprint")
    spec = deployment["spec"]["template"]["spec"]
    token = plane.token_of(spec["serviceAccountName"], namespace)
    kubeconfig = plane.write_kubeconfig(f"chart-{namespace}", token)
    serve, *options = spec["containers"][0]["args"]
    assert serve == "serve"
    of_the_pod = "--host=", "--port=", "--tokens="
    return *(o for o in options if not o.startswith(of_the_pod)), f"--kubeconfig={kubeconfig}"

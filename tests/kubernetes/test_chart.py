from types import SimpleNamespace

import pytest
import yaml

from tests.kubernetes.chart import render


@pytest.mark.parametrize("settings", [(), ("postgresqlSecret=db",)])
def test_the_pod_can_write_its_cache(settings, tmp_path):
    (kubeconfig := tmp_path / "kubeconfig").touch(0o600)
    objects = yaml.safe_load_all(render(SimpleNamespace(kubeconfig=kubeconfig), *settings))
    (deployment,) = (found for found in objects if found["kind"] == "Deployment")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    cache = {entry["name"]: entry.get("value") for entry in container["env"]}["XDG_CACHE_HOME"]
    writable = [m["mountPath"] for m in container["volumeMounts"] if not m.get("readOnly")]
    assert any(cache.startswith(f"{path}/") for path in writable)

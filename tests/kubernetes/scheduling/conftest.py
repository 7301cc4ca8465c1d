import pytest

from tests.kubernetes.chart import install
from tests.kubernetes.control_plane import ControlPlane
from tests.kubernetes.scheduling.cluster import Cluster, queues


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as started:
        yield started


@pytest.fixture(scope="session")
def account(plane):
    return install(plane, "mode=schedule", "configNamespace=default", namespace="scheduler")


@pytest.fixture
def cluster(plane):
    with Cluster(plane) as watched:
        watched.configure(queues({"name": "jobs"}))
        yield watched
        watched.clear()

import pytest

from tests.kubernetes.control_plane import ControlPlane


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """An empty cluster. A test that needs kube-scheduler starts it."""
    with ControlPlane(tmp_path_factory.mktemp("plane")) as started:
        yield started

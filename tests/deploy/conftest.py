import pytest

from tests.deploy.tools import Tools
from tests.support.programs import from_conda_forge

_PACKAGES = ("kubernetes-server", "kubernetes-client", "etcd", "kubernetes-helm", "docker-compose")


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return Tools(from_conda_forge("deploy", *_PACKAGES), tmp_path_factory.mktemp("tools"))

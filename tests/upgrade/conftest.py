import shutil

import pytest

from feedsite.launcher.data_directory import DataDirectory
from tests.upgrade.releases import RELEASES
from tests.upgrade.snapshot import create_snapshot


@pytest.fixture(scope="session", params=RELEASES, ids=lambda release: release.version)
def snapshot(request, tmp_path_factory):
    """Tests copy its data directory, and leave the original unchanged."""
    directory = tmp_path_factory.mktemp("release")
    snapshot = create_snapshot(request.param, directory)
    yield snapshot
    DataDirectory(snapshot.data_directory).remove()
    shutil.rmtree(directory)

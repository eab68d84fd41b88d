import shutil

import pytest

from support.venv import Venv


@pytest.fixture(scope="session")
def wheel_installed(tmp_path_factory):
    """An environment with Hushbell's wheel, for the tests of the group "wheel". The guide's runs first."""
    pytest.importorskip("pip", reason="needs pip")
    made = Venv(tmp_path_factory.mktemp("install"))
    made.install_the_wheel("pip")
    yield made
    shutil.rmtree(made.folder / "venv")

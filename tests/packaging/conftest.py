import pytest

from tests.packaging.installing import BIN, INSTALLING, run
from tests.tools import ROOT


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """`uv build` makes the sdist first, and the wheel from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(BIN / "uv", "build", "--out-dir", folder, ROOT, env=INSTALLING)
    return next(folder.glob("*.whl"))


@pytest.fixture
def user(tmp_path, monkeypatch):
    """No JEVK_HOME: the platform's own folders, under a home with a space and accents."""
    folder = tmp_path / "Zoë Müller"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("JEVK_HOME")
    return folder

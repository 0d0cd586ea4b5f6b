import pytest

from tests.tui.shop import SHOP


@pytest.fixture(autouse=True)
def settings_folder(monkeypatch, tmp_path):
    folder = tmp_path / "settings"
    monkeypatch.setenv("MINIDBT_CONFIG_DIR", str(folder))
    for name in ("NO_COLOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def shop(make_project):
    return make_project(SHOP)

from uuid import uuid4

import pytest

from tests.warehouses.targets import Warehouse


@pytest.fixture
def warehouse(request, tmp_path, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)  # a profile's paths start from the working folder
    return Warehouse(request.param, root, f"test_{uuid4().hex[:10]}")

from pathlib import Path

import pytest
import yaml


@pytest.fixture
def every_kind(make_project):
    """The folder of a project that has a node of every kind."""
    return make_project(yaml.safe_load(Path(__file__).with_name("every_kind.yml").read_text()))

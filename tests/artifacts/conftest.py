from pathlib import Path

import pytest
import yaml


@pytest.fixture
def every_kind(make_project):
    """The folder of a project that has a node of every kind."""
    return make_project(yaml.safe_load(Path(__file__).with_name("every_kind.yml").read_text()))


@pytest.fixture
def semantic_layer(make_project):
    """The folder of a project with the semantic YAML of dbt 1.12, and an OSI document."""
    return make_project(yaml.safe_load(Path(__file__).with_name("semantic_layer.yml").read_text()))

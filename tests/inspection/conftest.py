import pytest

from minidbt.session import Session


@pytest.fixture(params=["duckdb", "sqlite"])
def engine(request):
    return request.param


@pytest.fixture
def session(make_project, engine):
    """An empty project, for queries that bring their own rows."""
    return Session(make_project({}, engine))


@pytest.fixture
def duckdb_session(make_project):
    return Session(make_project({"seeds/towns.csv": "id\n1\n"}))

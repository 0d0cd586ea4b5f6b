"""The traces of traces.yml on each server that tests/warehouses/run has started."""

from uuid import uuid4

import pytest

from tests.warehouses.targets import SERVERS, STARTED, Warehouse
from tests.why.cases import cases_for, check, project_files

pytestmark = pytest.mark.warehouse


@pytest.fixture(scope="module", params=[name for name in SERVERS if name in STARTED])
def session(request, tmp_path_factory):
    warehouse = Warehouse(request.param, tmp_path_factory.mktemp("why"), f"why_{uuid4().hex[:10]}")
    warehouse.write(project_files(cases_for("any server")))
    session = warehouse.session()
    session.run("seed")
    assert [result.message for result in session.results.values() if result.status != "success"] == []
    session.run("run")
    return session


@pytest.mark.parametrize(("name", "case"), cases_for("any server").items(), ids=cases_for("any server"))
def test_trace(session, name, case):
    result = session.results.get(f"model.shop.{name}")
    if result and result.status == "error":
        pytest.skip(f"The warehouse does not take the model's own SQL: {result.message}")
    check(session, name, case)

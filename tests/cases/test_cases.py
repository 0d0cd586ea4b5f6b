from pathlib import Path

import pytest

from tests.support.cases import case_faults, case_files


@pytest.mark.parametrize(
    "path", case_files([Path(__file__).parent]), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_case(path, forked_minidbt, tmp_path):
    if faults := case_faults(path, forked_minidbt, tmp_path):
        pytest.fail("\n".join(faults), pytrace=False)

import re
from pathlib import Path

from minidbt.session import Session

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text()


def test_the_examples_run(sample, monkeypatch, capsys):
    monkeypatch.chdir(sample)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert "int_trips_with_plan.with_membership" in printed
    assert "'multiplied'" in printed
    assert (sample / "trips.csv").read_text().startswith("trip_id")


def test_every_public_member_is_listed():
    members = [name for name in dir(Session()) if not name.startswith("_")]
    assert [name for name in members if not re.search(rf"`{name}[(`]", PAGE)] == []

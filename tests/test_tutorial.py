"""Follows docs/tutorial.md: runs each `console` block, and applies each `diff` block."""

import re

from tests.support.cases import results
from tests.support.projects import REPOSITORY


def apply(root, block):
    heading, *lines = block.splitlines(keepends=True)
    path = root / heading.removeprefix("--- ").strip()
    old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
    if old:
        assert old in path.read_text(), block
        new = path.read_text().replace(old, new)
    path.write_text(new)


def pattern(line):
    return ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))


def test_the_tutorial_can_be_followed(sample, run_minidbt):
    tutorial = (REPOSITORY / "docs/tutorial.md").read_text("utf-8")
    for language, block in re.findall(r"```(console|diff)\n(.*?)```", tutorial, re.DOTALL):
        if language == "diff":
            apply(sample, block)
            continue
        for exchange in block.split("$ minidbt ")[1:]:
            command, *shown = exchange.splitlines()
            done = run_minidbt(sample, command)
            printed = re.sub(" +", " ", done.stdout + done.stderr)
            assert done.returncode == 0, printed
            assert [line for line in shown if not re.search(pattern(line), printed)] == [], printed
    assert {result["status"] for result in results(sample)} == {"success", "pass", "no-op"}

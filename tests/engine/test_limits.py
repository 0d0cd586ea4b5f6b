"""Input that would take for ever is refused. Each runs in a process with caps on time and memory."""

import resource
import subprocess
import sys

import pytest

ALIASES = "\n".join(["a0: &a0 [x]", *(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]" for n in range(12))])
NESTED_RANGES = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def caps():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("models/p.yml", ALIASES, "Aliases expand"),
        ("models/p.yml", "a: " + "{a: " * 200 + "}" * 200, "nested more than"),
        ("models/a.sql", "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "too deeply"),
        ("models/a.sql", NESTED_RANGES, "steps"),
        ("models/a.sql", "{{ modules.itertools.count() | list }}", "items"),
    ],
    ids=["aliases", "nesting", "recursion", "ranges", "iterator"],
)
def test_a_bomb_is_refused(make_project, name, text, words):
    command = [sys.executable, "-m", "minidbt.cli.main", "parse"]
    done = subprocess.run(
        command, cwd=make_project({name: text}), capture_output=True, text=True, preexec_fn=caps
    )
    said = done.stdout + done.stderr
    assert (done.returncode, f"{name}:" in said, words in said) == (2, True, True), said

"""Whatever is done to a project's files, loading and compiling give a result or an error of ours."""

import os
import random
import re
from contextlib import suppress

import pytest
import yaml

from minidbt.errors import MinidbtError
from minidbt.session import Session

ROUNDS = int(os.environ.get("MINIDBT_FUZZ_ROUNDS", "40"))
JUNK = [
    "{{",
    "}}",
    "{%",
    "%}",
    "'",
    '"',
    ":",
    "-",
    "\n",
    "\t",
    "[",
    "]",
    "&a",
    "*a",
    "null",
    "0",
    "\ufeff",
    "ref(",
    "\\",
]
ODD_VALUES = [
    None,
    0,
    1.5,
    True,
    "",
    "x",
    "{{ 1 }}",
    "{{ none }}",
    [],
    [None],
    [1],
    ["x"],
    [[]],
    [{}],
    {},
    {1: 2},
    {"name": "x"},
]


def mutate_text(rng, text):
    pieces = re.findall(r"\w+|\W", text)
    at = rng.randrange(len(pieces))
    pieces[at : at + rng.choice([0, 1, 1, 5])] = rng.choice([[], [rng.choice(JUNK)], [rng.choice(pieces)]])
    return "".join(pieces)


def mutate_value(rng, text):
    data = yaml.safe_load(text)
    places, containers = [], [data]
    for container in containers:
        for key in container if isinstance(container, dict) else range(len(container)):
            places.append((container, key))
            if isinstance(container[key], dict | list):
                containers.append(container[key])
    container, key = rng.choice(places)
    container[key] = rng.choice(ODD_VALUES)
    return yaml.safe_dump(data, sort_keys=False)


@pytest.mark.parametrize(
    ("suffix", "mutate"), [("sql", mutate_text), ("yml", mutate_text), ("yml", mutate_value)]
)
def test_no_traceback(sample, suffix, mutate):
    rng = random.Random(suffix + mutate.__name__)
    paths = sorted(sample.rglob(f"*.{suffix}"))
    session, refused = Session(sample), 0
    for _ in range(ROUNDS):
        path = rng.choice(paths)
        original = path.read_text()
        path.write_text(mutate(rng, original))
        try:
            nodes = session.load().nodes.values()
            session.write_manifest()
        except MinidbtError as error:
            refused += 1
            assert error.path, error
        else:
            for node in nodes:
                if node.raw_code and node.file == str(path.relative_to(sample)):
                    with suppress(MinidbtError):
                        session.compile(node.unique_id, offline=True)
        path.write_text(original)
    assert 0 < refused < ROUNDS

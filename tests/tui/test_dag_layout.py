"""Whatever the graph, the picture can be read back as exactly that graph."""

import random

import pytest

from minidbt_tui.dag.layout import lay_out
from minidbt_tui.dag.neighbourhood import MORE_CHILDREN, MORE_PARENTS, neighbourhood

UP, DOWN = "│╰╯├┤┴┼", "│╭╮├┤┬┼"
LEFT, RIGHT = "─╮╯┤┬┴┼", "─╭╰├┬┴┼"


def random_graph(chance):
    names = [f"n{index}" for index in range(chance.randint(1, 24))]
    most = chance.randint(1, 5)
    parents = {
        name: chance.sample(names[:at], min(at, chance.randint(0, most))) for at, name in enumerate(names)
    }
    return parents, {name: [each for each in names if name in parents[each]] for name in names}


def read_edges(layout):
    """Follow the glyphs as an eye does: rightwards, turning wherever a glyph has the arms for it."""
    glyphs = layout.glyphs
    starts = {(box.x, box.y): name for name, box in layout.boxes.items()}

    def along(x, y):
        if (x, y) in starts:
            return {starts[x, y]}
        glyph = glyphs.get((x, y))
        assert glyph, "a line ends in nothing"
        found = set()
        if glyph in LEFT:
            for step, arms in ((-1, UP), (1, DOWN)):
                row = y
                while glyphs[x, row] in arms:
                    row += step
                    if glyphs[x, row] in RIGHT:
                        found |= along(x + 1, row)
        if glyph in RIGHT or glyph == "│" or glyphs.get((x + 1, y)) == "─":
            found |= along(x + 1, y)
        return found

    return {
        (name, child)
        for name, box in layout.boxes.items()
        if (box.x + box.width, box.y) in glyphs
        for child in along(box.x + box.width, box.y)
    }


@pytest.mark.parametrize("batch", range(3))
def test_no_edge_is_dropped_or_reads_as_another(batch):
    for seed in range(batch * 200, batch * 200 + 200):
        chance = random.Random(seed)
        parents, children = random_graph(chance)
        centre, keep = chance.choice(list(parents)), chance.sample(list(parents), chance.randint(0, 1))
        depths = chance.randint(0, 4), chance.randint(0, 4)
        area = neighbourhood(parents, children, centre, depths, chance.randint(2, 8), keep)
        layout = lay_out(area.parents, centre, {name: chance.randint(3, 12) for name in area.parents})

        drawn = read_edges(layout)
        assert drawn == {(parent, child) for child in area.parents for parent in area.parents[child]}, seed
        shown = set(layout.boxes) - {MORE_PARENTS, MORE_CHILDREN}
        assert shown >= {centre, *keep}
        for name in shown:
            assert sum((each, name) in drawn for each in shown) + area.hidden_parents[name] == len(
                parents[name]
            )
            assert sum((name, each) in drawn for each in shown) + area.hidden_children[name] == len(
                children[name]
            )
        cells = [(box.x + dx, box.y) for box in layout.boxes.values() for dx in range(box.width)]
        assert len({*cells, *layout.glyphs}) == len(cells) + len(layout.glyphs), seed


def test_a_chain_is_a_straight_line():
    layout = lay_out({"a": [], "b": ["a"], "c": ["b"]}, "b", dict.fromkeys("abc", 1))
    assert (layout.height, set(layout.glyphs.values())) == (1, {"─"})

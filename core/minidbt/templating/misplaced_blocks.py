"""dbt's own blocks where they define nothing, as a `{% test %}` outside tests/generic does."""

from __future__ import annotations

from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser


class MisplacedBlocks(Extension):
    """As in dbt, such a block is valid in any template, and prints nothing."""

    tags = {"docs", "test", "materialization"}  # noqa: RUF012 - Jinja declares it so

    def parse(self, parser: Parser) -> list[Node]:
        kind = next(parser.stream).value
        while not parser.stream.current.test_any("block_end", "eof"):
            next(parser.stream)
        parser.parse_statements((f"name:end{kind}",), drop_needle=True)
        return []

"""Descriptions, from Markdown to HTML that can neither run script nor reach the network."""

from __future__ import annotations

import mimetypes
import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from minidbt.resources.project import Project

# A line with no markup in it, like most descriptions of columns. It needs no Markdown parser.
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 .,;:'()/%?!-]*")


class Descriptions:
    """Renders each distinct text once."""

    def __init__(self, project: Project) -> None:
        self._packages = project.packages
        self._rendered = {"": ""}
        # With `html` off, tags are escaped. The parser also refuses links such as `javascript:`.
        self._markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._markdown.add_render_rule("image", lambda _, tokens, index, *rest: self._image(tokens, index))

    def html(self, text: Any) -> str:
        text = str(text or "").strip()
        if text not in self._rendered:
            self._rendered[text] = f"<p>{text}</p>" if _PLAIN.fullmatch(text) else self._markdown.render(text)
        return self._rendered[text]

    def _image(self, tokens: Sequence[Token], index: int) -> str:
        """A picture from `asset-paths` goes into the page. Any other becomes a link."""
        token = tokens[index]
        address = str(token.attrs["src"])
        source = address if address.startswith("data:") else self._asset(unquote(address))
        if source:
            return f'<img src="{escape(source)}" alt="{escape(token.content)}">'
        return f'<a href="{escape(address)}">{escape(token.content or address)}</a>'

    def _asset(self, path: str) -> str | None:
        """The picture as a `data:` address, if it is within the `asset-paths` of a package."""
        kind = mimetypes.guess_type(path)[0] or ""
        if not kind.startswith("image/"):
            return None
        for package in self._packages:
            try:
                file = (package.root / path.lstrip("/")).resolve()
                folders = [(package.root / folder).resolve() for folder in package.folders("asset")]
                if any(map(file.is_relative_to, folders)):
                    return f"data:{kind};base64,{b64encode(file.read_bytes()).decode()}"
            except (OSError, ValueError):
                continue
        return None

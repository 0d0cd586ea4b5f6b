"""The app's own themes, and the style that a theme gives each role of a span."""

from __future__ import annotations

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from minidbt.report.text import Line, line_width, visible

DARK = Theme(
    "minidbt-dark",
    primary="#7aa9f0",
    secondary="#b49cf0",
    accent="#6cc7cf",
    success="#86c591",
    warning="#e3b866",
    error="#f07f88",
    foreground="#d3d8e2",
    background="#15181e",
    surface="#1c2028",
    panel="#232833",
)
LIGHT = Theme(
    "minidbt-light",
    primary="#2560c4",
    secondary="#7448c2",
    accent="#0f7580",
    success="#247a3b",
    warning="#9a6200",
    error="#c42e3e",
    foreground="#272c35",
    background="#fbfaf7",
    surface="#f2f1ec",
    panel="#e9e8e2",
    dark=False,
)
COLOURLESS = "ansi-dark"  # the terminal's own colours, which Textual then leaves out under NO_COLOR


class Palette:
    def __init__(self, theme: Theme) -> None:
        self._roles = _terminal_roles() if theme.ansi else _theme_roles(theme)
        self._roles |= {name: Style.parse(name) for name in ("bold", "italic", "underline", "reverse")}
        self._styles: dict[str, Style] = {}

    def style(self, roles: str) -> Style:
        """The style for roles separated by spaces, such as "bold error". Later roles win."""
        if roles not in self._styles:
            names = roles.split()
            if "cursor" in names:  # grey text is unreadable on the cursor's background
                names = [name for name in names if name not in ("muted", "faint")]
            self._styles[roles] = Style.combine(self._roles[name] for name in ["text", *names])
        return self._styles[roles]

    def strip(self, line: Line, start: int, width: int, over: str = "") -> Strip:
        """`width` cells of a line, with the roles `over` laid over all of them."""
        segments = [Segment(visible(text), self.style(f"{roles} {over}")) for text, roles in line if text]
        length = line_width(line)
        if length < start + width:
            segments.append(Segment(" " * (start + width - length), self.style(over)))
        return Strip(segments, max(length, start + width)).crop(start, start + width)


def _theme_roles(theme: Theme) -> dict[str, Style]:
    variables = theme.to_color_system().generate()
    background = Color.parse(variables["background"])
    foreground = Color.parse(variables["foreground"])
    names = ("primary", "secondary", "accent", "success", "warning", "error")
    colours = {name: Color.parse(variables[name]) for name in names}
    colours |= {
        "text": foreground,
        "muted": background.blend(foreground, 0.68),
        "faint": background.blend(foreground, 0.48),
        "frame": background.blend(foreground, 0.22),
    }
    fills = {
        "cursor": background.blend(colours["primary"], 0.28),
        "resting": background.blend(foreground, 0.09),
        "marked": background.blend(colours["warning"], 0.16),
        "faulty": background.blend(colours["error"], 0.18),
    }
    roles = {name: Style(color=colour.rich_color) for name, colour in colours.items()}
    roles["text"] += Style(bgcolor=background.rich_color)  # every span starts from this
    return roles | {name: Style(bgcolor=colour.rich_color) for name, colour in fills.items()}


def _terminal_roles() -> dict[str, Style]:
    styles = {
        "text": "default", "primary": "blue", "secondary": "magenta", "accent": "cyan", "success": "green",
        "warning": "yellow", "error": "red", "muted": "default", "faint": "dim",
        "frame": "dim",
        "cursor": "default not dim reverse", "resting": "bold underline", "marked": "bold", "faulty": "bold",
    }  # fmt: skip
    return {name: Style.parse(style) for name, style in styles.items()}

"""Lengths of time and sizes, in words."""

from __future__ import annotations


def duration(seconds: float) -> str:
    """In the unit that suits it: "12 ms", "1.5 s", "2 min 5 s"."""
    if seconds < 0.001:
        return "<1 ms"
    if seconds < 0.9995:  # any more would round to "1000 ms"
        return f"{seconds * 1000:.0f} ms"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 2:
        return f"{seconds:.1f} s"
    return f"{minutes} min {rest} s"


def compact_duration(seconds: float) -> str:
    """For a narrow column of printed lines: "0.01s", "2m 05s", "3h 10m", "2d 4h"."""
    if seconds < 59.995:
        return f"{seconds:.2f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest:02}s"
    hours, minutes = divmod(minutes, 60)
    if hours < 48:
        return f"{hours}h {minutes:02}m"
    return f"{hours // 24:,}d {hours % 24}h"


def byte_size(size: float) -> str:
    """In decimal units: "512 B", "1.23 GB"."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"

"""The cursor's neighbourhood, laid out left to right. Knows ids and widths, not nodes or widgets."""

"""Adapters that minidbt finds by their entry points."""

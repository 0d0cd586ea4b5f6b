"""The `minidbt` command: flags in, lines and an exit code out."""

"""The `minidbt` process: its streams, progress bar, signals and exit. The commands are in `commands`."""

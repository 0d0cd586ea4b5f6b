"""The command line: flags, printers and exit codes."""

"""What the commands share: flags, parsing, output, cancelling, and following a run."""

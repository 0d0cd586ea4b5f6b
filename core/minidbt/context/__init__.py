"""What templates can call: the only place where Jinja meets a connection."""

"""For tests that cancel a query while it is under way."""

from queue import SimpleQueue

from minidbt.adapters.base.connection import Connection

PATIENCE = 60  # seconds


def watch_queries(monkeypatch, marker):
    """Gives a function that waits for the next statement with `marker` in it, and gives its connection."""
    senders = SimpleQueue()
    execute = Connection.execute

    def watched(connection, sql, *args, **kwargs):
        if marker in sql:
            senders.put(connection)
        return execute(connection, sql, *args, **kwargs)

    monkeypatch.setattr(Connection, "execute", watched)
    return lambda: senders.get(timeout=PATIENCE)

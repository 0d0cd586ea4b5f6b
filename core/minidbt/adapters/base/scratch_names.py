"""Names for the relations that a node needs only while it runs, where other runs can see them.

Each name is unique, so overlapping runs never share one. It also holds the time at which it was made,
so a later run can drop what a killed one has left.
"""

from __future__ import annotations

import os
import re
import time

_ENDING = r"(?i)__dbt_(?P<purpose>[a-z]+)_(?P<made_at>\d{10})_[0-9a-f]{8}$"
_LIFETIME_SECONDS = 2 * 24 * 3600  # Snowflake's default limit for one statement


def unique_suffix(suffix: str) -> str:
    return f"{suffix}_{int(time.time())}_{os.urandom(4).hex()}"


def is_scratch(name: str) -> bool:
    return re.search(_ENDING, name) is not None


def is_abandoned(name: str) -> bool:
    """Never a backup: after a crash, that may be the only copy of a table."""
    ending = re.search(_ENDING, name)
    if ending is None or ending["purpose"].lower() == "backup":
        return False
    return time.time() - int(ending["made_at"]) > _LIFETIME_SECONDS

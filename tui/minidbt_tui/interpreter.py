"""Settings of the interpreter that keep the start short and keys quick."""

from __future__ import annotations

import gc
import sys


def tune() -> None:
    gc.set_threshold(50_000, 20, 100)  # a full collection walks every node, and a key would wait for it
    gc.disable()  # until `start_collecting`: nearly all that the start makes is kept
    sys.setswitchinterval(0.001)  # a paint takes the interpreter back from a run many times


def start_collecting() -> None:
    if not gc.isenabled():
        gc.freeze()
        gc.enable()

"""The envelope of a JSON line, which is dbt's."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from minidbt.resources.project import custom_variables
from minidbt.resources.secrets import Secrets

# dbt's code for each of its events that minidbt sends. minidbt's own events have none.
_CODES = {
    "AdapterRegistered": "E034",
    "CommandCompleted": "Q039",
    "CompiledNode": "Q042",
    "ConcurrencyLine": "Q027",
    "EndOfRunSummary": "Z030",
    "JinjaLogDebug": "I063",
    "JinjaLogInfo": "I062",
    "JinjaLogWarning": "I061",
    "LogBatchResult": "Q046",
    "LogFreshnessResult": "Q018",
    "LogFunctionResult": "Q047",
    "LogHookEndLine": "Q033",
    "LogHookStartLine": "Q032",
    "LogModelResult": "Q012",
    "LogNodeNoOpResult": "Q019",
    "LogSeedResult": "Q016",
    "LogSnapshotResult": "Q015",
    "LogStartLine": "Q011",
    "LogTestResult": "Q007",
    "MainEncounteredError": "Z002",
    "MainReportVersion": "A001",
    "NodeFinished": "Q025",
    "NodeStart": "Q024",
    "Note": "Z050",
    "PrintEvent": "Z052",
    "RunResultError": "Z024",
    "RunResultFailure": "Z022",
    "RunResultWarning": "Z021",
    "RunResultWarningMessage": "Z046",
    "RunningOperationCaughtError": "Q001",
    "ShowNode": "Q041",
    "SkippingDetails": "Q034",
    "StatsLine": "Z023",
}


class Envelope:
    """What all lines of one command have in common."""

    def __init__(self) -> None:
        self.invocation_id = str(uuid4())
        # The first lines are written before there is a session to hide the environment's secrets.
        self._extra = Secrets().mask_code(custom_variables(os.environ))

    def info(self, name: str, level: str, message: str, thread: str, mask: Callable[[str], str]) -> Any:
        """A line's `info`."""
        return {
            "name": name,
            "level": level,
            "msg": message,
            "ts": datetime.now(UTC),
            "invocation_id": self.invocation_id,
            "code": _CODES.get(name, ""),
            "category": "",
            "extra": {key: mask(value) for key, value in self._extra.items()},
            "pid": os.getpid(),
            "thread": thread,
        }

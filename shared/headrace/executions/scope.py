"""The names that an execution's expressions can use before any of its jobs has run."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from headrace.model.states import Status
from headrace.store.executions import Execution


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def base_scope(
    execution: Execution, last_success_at: datetime | None, global_values: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "vars": execution.variables,
        "globals": global_values,
        "trigger": {"type": execution.trigger, **execution.trigger_data},
        "run": {
            "id": str(execution.id),
            "pipeline": execution.pipeline,
            "origin": execution.origin,
            "mode": execution.mode.value,
            "status": Status.RUNNING.value,
            "error": None,
            "scheduled_for": _iso(execution.scheduled_for),
            "last_success_at": _iso(last_success_at),
        },
    }

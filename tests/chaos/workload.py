"""The requests, sent as a careful client would: again and again, under one idempotency key."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import httpx

from tests.support.api import body_of
from tests.support.waiting import eventually

_MIX = {"PLAIN": 35, "EFFECTS": 30, "WRITER": 10, "READER": 10, "LOAD": 8, "FLOW": 7}
_CANCELLED_SHARE = 0.04
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Request:
    pipeline: str
    variables: dict
    cancel: bool = False
    """Cancel it a little later."""


def draw_requests(random, size):
    requests = []
    for number, pipeline in enumerate(random.choices(list(_MIX), list(_MIX.values()), k=size)):
        variables = {"key": f"k{number}"}
        if pipeline == "PLAIN":
            variables["pause"] = random.choice(["1ms", "300ms", "3s"])
        requests.append(Request(pipeline, variables, random.random() < _CANCELLED_SHARE))
    return requests


class Client:
    def __init__(self, api, marks):
        self._api = api
        self._marks = marks
        self._extras = count()
        self.accepted = {}
        """The id that the server gave for each key."""
        self.cancelled = set()
        self.backfilled = []
        self.errors = []

    def _post(self, path, body, key=""):
        def answer():
            with suppress(httpx.TransportError):
                response = self._api.post(path, json=body, headers={"Idempotency-Key": key})
                if response.status_code == 500:
                    self.errors.append(f"POST {path} gave 500")
                return None if response.is_server_error else response

        return body_of(eventually(answer, timeout=120, interval=0.1))

    def set_up(self):
        self._marks.touch()
        body_of(self._api.put("/globals/marks", json={"value": str(self._marks)}))
        self._api.apply(Path(__file__).with_name("pipelines.yaml").read_text())

    def start_ticking(self):
        """Gives the first tick that is sure to be due."""
        schedule = {"name": "clock", "cron": "* * * * * *", "missed": "all", "overlap": "allow"}
        self._post("/pipelines/TICK/schedules", schedule)
        return datetime.now(UTC).replace(microsecond=0) + _SECOND

    def stop_ticking(self, first):
        """Gives every second from `first` until now, once the scheduler has got past them."""
        now = datetime.now(UTC)

        def caught_up():
            (newest,) = body_of(self._api.get("/executions?pipeline=TICK&limit=1"))["items"]
            return datetime.fromisoformat(newest["scheduled_for"]) > now

        with suppress(AssertionError):
            eventually(caught_up, interval=0.2)
        self._post("/pipelines/TICK/schedules/clock/pause", {})
        return [first + n * _SECOND for n in range((now - first) // _SECOND + 1)]

    def _start(self, request, priority=0):
        key, body = request.variables["key"], {"variables": request.variables, "priority": priority}
        self.accepted[key] = self._post(f"/pipelines/{request.pipeline}/executions", body, key)[
            "id"
        ]

    def start_extra(self, pipeline, **variables):
        """One that a fault needs, ahead of the others. Gives its key."""
        key = f"extra{next(self._extras)}"
        self._start(Request(pipeline, {"key": key, **variables}), priority=1)
        return key

    def has_marked(self, key):
        return f"{key} " in self._marks.read_text()

    def has_ended(self, key):
        return body_of(self._api.get(f"/executions/{self.accepted[key]}"))["finished_at"]

    def backfill(self, name, size):
        keys = [f"{name}-{n}" for n in range(size)]
        body = {"variable": "key", "values": keys, "concurrency": 2, "on_failure": "continue"}
        self._post("/pipelines/EFFECTS/backfills", body, name)
        self.backfilled += keys

    def send(self, requests, seconds):
        """Spread over about this time."""
        for earlier, request in zip([None, *requests], [*requests, None], strict=True):
            if request:
                self._start(request)
            time.sleep(seconds / (len(requests) + 1))
            if earlier and earlier.cancel:
                self.cancelled.add(key := earlier.variables["key"])
                self._post(f"/executions/{self.accepted[key]}/cancel", {})

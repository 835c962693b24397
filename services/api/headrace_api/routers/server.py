"""What this server is made of: its services, its job types and its schema."""

from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from headrace.jobs.catalogue import catalogue
from headrace.jobs.description import JobTypeDescription, describe
from headrace.pipelines.json_schema import manifest_schema
from headrace.store.services import live_services
from headrace_api.context import Server, SignedIn
from headrace_api.paging import Page, Paging

router = APIRouter(tags=["server"])
_version = cache(lambda: version("headrace"))


class Service(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    host: str | None
    """Only for admins, as is `pid`."""
    pid: int | None
    started_at: datetime


class SchedulerView(Service):
    leader: bool


class WorkerView(Service):
    pool: str
    slots: int
    running: int


class ServerStatus(BaseModel):
    version: str
    online: bool
    """A scheduler leads, and a worker takes work. If not, executions are stored and wait."""
    schedulers: list[SchedulerView]
    workers: list[WorkerView]


@router.get("/status")
async def show_status(server: Server, caller: SignedIn) -> ServerStatus:
    """The schedulers and workers that are alive."""
    live = await live_services(server.pool)
    schedulers = [SchedulerView.model_validate(each) for each in live if each.kind == "scheduler"]
    workers = [WorkerView.model_validate(each) for each in live if each.kind == "worker"]
    if not caller.is_admin:
        for service in (*schedulers, *workers):
            service.host = service.pid = None
    online = any(each.leader for each in schedulers) and any(each.slots for each in workers)
    return ServerStatus(version=_version(), online=online, schedulers=schedulers, workers=workers)


@router.get("/job-types")
async def list_job_types(paging: Paging) -> Page[JobTypeDescription]:
    return paging.slice([describe(job_type) for job_type in catalogue().values()])


@router.get("/schema")
async def show_schema() -> dict[str, Any]:
    """JSON Schema of a manifest's documents. That of a draft is `$defs.Definition`."""
    return manifest_schema()

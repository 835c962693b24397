import pytest

from tests.support.definitions import staged


@pytest.fixture
def run(api, code):
    """`run(stages, ...)` applies a pipeline and runs it; gives the execution and its jobs."""

    def apply_and_run(*stages, request=None, settings=None, **definition):
        api.apply(staged(code, *stages, settings=settings, **definition))
        execution = api.run(code, **(request or {}))
        return execution, api.jobs(execution)

    return apply_and_run

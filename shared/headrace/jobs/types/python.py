from functools import partial

from headrace.jobs.declaration import JobType
from headrace.jobs.scripts import ScriptParams, run_script

PYTHON = JobType(
    name="python",
    summary="Run a Python script in a process of its own.",
    group="control",
    params=ScriptParams,
    run=partial(run_script, "python"),
    example="""\
script: |
  import json, os
  with open(os.environ["HEADRACE_VALUES"], "w") as file:
      json.dump({"length": len(os.environ["NAME"])}, file)
env: {NAME: "${run.origin}"}
""",
    values=lambda params: None,
    effects=True,
    admin_only=True,
    verbatim=("script",),
)

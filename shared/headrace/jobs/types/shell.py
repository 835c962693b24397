from functools import partial

from headrace.jobs.declaration import JobType
from headrace.jobs.scripts import ScriptParams, run_script

SHELL = JobType(
    name="shell",
    summary="Run a shell script, which stops at the first command that fails.",
    group="control",
    params=ScriptParams,
    run=partial(run_script, "shell"),
    example="""\
script: |
  echo "Hello, $NAME"
  echo '{"greeted": true}' > "$HEADRACE_VALUES"
env: {NAME: "${run.origin}"}
""",
    values=lambda params: None,
    effects=True,
    admin_only=True,
    verbatim=("script",),
)

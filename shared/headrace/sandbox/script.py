"""How a child turns into a user's script."""

# pathlib would add its imports to every fork.
# ruff: noqa: PTH102, PTH118, PTH123

import builtins
import os
import signal
import sys
import time
from importlib.machinery import SourceFileLoader
from types import ModuleType


def run(language: str, source: str, folder: str, env: dict[str, str]) -> None:
    work = os.path.join(folder, "work")
    path = os.path.join(folder, "script.py" if language == "python" else "script.sh")
    os.mkdir(folder, 0o700)
    os.mkdir(work)
    with open(path, "wb") as file:
        file.write(source.encode())
    os.chdir(work)
    os.environ.update(env, PWD=work)
    if language == "python":
        _imitate_new_interpreter(path, work, env)
        _run_as_main(path, source)
    else:
        _become_shell(path)


def _become_shell(path: str) -> None:
    # Python ignores these two, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # The script's own PATH is for its commands, and need not hold a shell.
    search = [*os.environ.get("PATH", "").split(os.pathsep), *os.defpath.split(os.pathsep)]
    candidates = (os.path.join(folder, "bash") for folder in search)
    bash = next(filter(os.path.isfile, candidates), None)
    command = [bash, "-e", "-o", "pipefail", path] if bash else ["/bin/sh", "-e", path]
    try:
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]} could not start with this `env`: {error.strerror}")


def _imitate_new_interpreter(path: str, work: str, env: dict[str, str]) -> None:
    sys.argv = [path]
    sys.path[:0] = [work, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    time.tzset()
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        stream = os.fdopen(descriptor, "w", 1, "utf-8", "backslashreplace", closefd=False)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def _run_as_main(path: str, source: str) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __builtins__=builtins, __loader__=loader, __cached__=None)
    try:
        exec(compile(source.removeprefix("\ufeff"), path, "exec", dont_inherit=True), vars(main))
    except SystemExit:
        raise
    except BaseException as error:
        below_us = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(below_us), below_us)
        sys.exit(1)

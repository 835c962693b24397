import subprocess

import pytest

from headrace_cli.home import Home
from headrace_cli.launch.leftovers import end_leftovers


@pytest.mark.parametrize(("log", "ended"), [("api", True), ("stranger", False)])
def test_a_pid_file_ends_only_a_process_of_that_home(tmp_path, log, ended):
    home = Home(tmp_path)
    home.claim()
    with home.log_file(log).open("ab") as stderr:
        process = subprocess.Popen(["sleep", "60"], stderr=stderr)
    home.pid_file("api").write_text(str(process.pid))
    home.pid_file("redis").write_text("")

    end_leftovers(home)

    assert (process.poll() is not None) == ended
    assert not list(tmp_path.glob("run/*.pid"))
    process.kill()
    process.wait()

import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support.command import HEADRACE, environment, run_cli
from tests.support.manifests import QUICKSTART, one_stage


def counts(done):
    assert done.returncode == 0, done.stdout + done.stderr
    (batch,) = json.loads(done.stdout)["batches"]
    return {name: count for name, count in batch["tables"]["STOCK"].items() if count}


def test_with_no_server_a_second_run_sees_the_first(tmp_path):
    manifest, file = QUICKSTART / "stock.yaml", tmp_path / "stock.csv"
    file.write_text((QUICKSTART / "stock.csv").read_text())
    assert counts(run_cli("run", manifest, "--file", file, "--json", cwd=tmp_path)) == {"new": 5}
    assert not list(tmp_path.glob(".headrace/run/*.pid"))

    file.write_text(file.read_text().replace(",240,", ",199,"))
    again = run_cli("run", "LOAD_STOCK", "--file", f"count={file}", "--json", cwd=tmp_path)
    assert counts(again) == {"updated": 1, "unchanged": 4}


def test_a_piped_file_is_loaded_and_its_counts_are_shown(cli, api, code):
    manifest = (QUICKSTART / "stock.yaml").read_text().replace("STOCK", code)
    api.apply(manifest.replace('count}"', 'count}", format: csv'))
    content = (QUICKSTART / "stock.csv").read_text()
    done = cli("run", f"LOAD_{code}", "--file", "/dev/stdin", input=content)
    assert done.returncode == 0, done.stdout + done.stderr
    (line,) = (line for line in done.stdout.splitlines() if line.startswith(code))
    assert line.split()[2:5] == ["5", "0", "0"]


def test_variables_and_the_origin_reach_the_jobs(cli, tmp_path, code):
    (tmp_path / "p.yaml").write_text(
        one_stage(
            code,
            '{name: tell, type: log, with: {message: "${run.origin} ${vars.n + 1} ${vars.s}"}}',
            settings="origins: [{code: FR}, {code: NO}]",
            definition="variables: {n: {type: integer}, s: {type: text}}",
        )
    )
    done = cli("run", "p.yaml", "--origin", "NO", "--var", "n=41", "--var", "s=007=x")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "NO 42 007=x" in cli("logs", code).stdout


def test_a_failure_gives_status_1_and_its_message_stays_text(cli, api, code):
    api.apply(one_stage(code, r'{name: stop, type: fail, with: {message: "[/b]\e[2Jgone"}}'))
    done = cli("run", code)
    assert done.returncode == 1
    assert r"[/b]\x1b[2Jgone" in done.stdout
    assert "\x1b" not in done.stdout + cli("logs", code).stdout


def test_a_manifest_of_several_pipelines_is_not_applied_until_one_is_chosen(
    cli, api, tmp_path, code
):
    (tmp_path / "p.yaml").write_text(f"{one_stage(code + 'A')}---\n{one_stage(code + 'B')}")
    assert "--pipeline" in cli("run", "p.yaml").stderr
    assert api.get(f"/pipelines/{code}A").status_code == 404
    done = cli("run", "p.yaml", "--pipeline", f"{code}B", "--json")
    assert json.loads(done.stdout)["pipeline"] == f"{code}B"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--file", "absent.csv"], "absent.csv"),
        (["--file", QUICKSTART / "stock.csv"], "takes no file"),
        (["--var", "novalue"], "NAME=VALUE"),
        (["--var", "a=1", "--var", "a=2"], "twice"),
        (["--origin", "MARS"], "MARS"),
    ],
)
def test_a_bad_option_is_one_line_and_starts_nothing(cli, api, code, arguments, cause):
    api.apply(one_stage(code))
    done = cli("run", code, *arguments)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, cause in line) == (1, True), line
    assert api.items("/executions", pipeline=code) == []


def test_a_terminal_sees_progress_and_ctrl_c_cancels(server, api, code):
    api.apply(one_stage(code, "{name: linger, type: shell, with: {script: sleep 60}}"))
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*HEADRACE, "run", code, "--home", server.home],
        env=environment({"TERM": "xterm"}),
        stdout=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"0 of 1 jobs done  linger" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert b"CANCELLED" in process.communicate(timeout=60)[0]
    os.close(screen)
    assert process.returncode == 3


def test_following_a_log_shows_each_line_once_and_ends_with_the_execution(cli, api, code):
    api.apply(
        one_stage(
            code,
            "{name: early, type: log, with: {message: first}}",
            "{name: pause, type: wait, with: {duration: 1s}}",
            "{name: late, type: log, with: {message: second, level: error}}",
        )
    )
    execution = cli("run", code, "--no-wait").stdout.strip()
    followed = cli("logs", "-f", execution).stdout
    assert [line.split()[-1] for line in followed.splitlines()] == ["first", "second"]
    assert "first" not in cli("logs", "-f", execution, "--level", "error").stdout
    entry = json.loads(cli("logs", execution, "--job", "early", "--json").stdout)
    assert entry["message"] == "first"

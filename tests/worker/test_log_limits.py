import re

from hypothesis import given
from hypothesis import strategies as st

from headrace.model.states import Level
from headrace.settings import Settings
from headrace_worker.log_limits import LogLimits

SETTINGS = Settings(max_job_log_bytes=200, max_execution_log_bytes=500)
chunks = st.lists(st.lists(st.text("aé", max_size=20), min_size=1, max_size=8), max_size=12)


def kept(logs):
    written = {job: [] for job in logs}
    limits = LogLimits(SETTINGS, {}, lambda lines, _, job: written[job].extend(lines.split("\n")))
    for job, writes in logs.items():
        for lines in writes:
            limits.add("\n".join(lines), Level.INFO, job)
        limits.end(job)
    return written


def size(lines):
    return sum(len(line.encode()) + 1 for line in lines if not line.startswith("["))


@given(chunks)
def test_a_log_keeps_its_head_its_tail_and_a_count(writes):
    lines = [line for chunk in writes for line in chunk]
    result = kept({"job": writes})["job"]
    notices = [at for at, line in enumerate(result) if line.startswith("[")]
    if size(lines) <= 200:
        assert result == lines
        return
    (at,) = notices
    dropped = int(re.match(r"\[(\d+) lines", result[at])[1])
    assert result[:at] + result[at + 1 :] == lines[:at] + lines[at + dropped :]
    assert 100 < size(result) <= 200


@given(st.lists(chunks, max_size=8))
def test_an_execution_stays_within_its_limit(logs):
    assert sum(map(size, kept(dict(enumerate(logs))).values())) <= 500


def test_one_endless_line_keeps_both_its_ends():
    head, notice, tail = kept({"job": [["start" + "x" * 9999 + "end"]]})["job"]
    assert (head[:5], tail[-3:]) == ("start", "end")
    assert "HEADRACE_MAX_JOB_LOG_BYTES" in notice

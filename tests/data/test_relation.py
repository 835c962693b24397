import subprocess
import sys

from pydantic import TypeAdapter

from headrace.model.units import Unit
from tests.support.tabular import Jobs


def test_a_unit_survives_json(tmp_path):
    unit = Jobs(tmp_path).read("a;a;b\n1;2;3\n", decimal=",").unit
    adapter = TypeAdapter(Unit)
    assert adapter.validate_json(adapter.dump_json(unit)) == unit


def test_the_job_types_load_no_engine_or_parser():
    script = (
        "import sys; from headrace.jobs.catalogue import catalogue; catalogue();"
        "print(sorted({'duckdb', 'lxml', 'python_calamine'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_what_a_dead_process_spilled_is_removed_by_the_next(tmp_path):
    script = "from headrace.data.engine import warm\nwith warm(): pass"
    folders = []
    for _ in range(2):
        subprocess.run([sys.executable, "-c", script], env={"TMPDIR": tmp_path}, check=True)
        folders += tmp_path.iterdir()
    assert [folder.exists() for folder in folders] == [False, True]
    assert folders[1].stat().st_mode & 0o777 == 0o700

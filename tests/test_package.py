"""The built wheel, installed outside the checkout."""

import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support.command import run_cli
from tests.support.manifests import CHECKOUT, QUICKSTART


def install_wheel(folder):
    """A new environment with the wheel in it. It borrows our dependencies, to be quick."""
    build = ["wheel", "--quiet", "--no-deps", "--wheel-dir", folder, CHECKOUT]
    subprocess.run([sys.executable, "-m", "pip", *build], check=True)
    (wheel,) = folder.glob("*.whl")
    venv = folder / "venv"
    python = venv / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The .pth files in a folder that is added this way are not read, so the checkout stays out.
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return venv / "bin"


def test_the_wheel_starts_a_server_and_loads_a_file(tmp_path, start_server):
    programs = install_wheel(tmp_path)
    paths = run_cli(
        "-c", "import sys; print(sys.path)", command=[programs / "python"], cwd=tmp_path
    )
    assert str(CHECKOUT / "shared") not in paths.stdout

    headrace = [programs / "headrace"]
    server = start_server(command=headrace)
    arguments = (QUICKSTART / "stock.yaml", "--file", QUICKSTART / "stock.csv")
    done = run_cli("run", *arguments, "--home", server.home, command=headrace, cwd=tmp_path)

    assert done.returncode == 0, done.stdout + done.stderr
    assert len(server.api.rows("STOCK")) == 5

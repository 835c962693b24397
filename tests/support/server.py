import json
import signal
import subprocess

from headrace_cli.launch.process import end_with_parent
from tests.support.api import Api
from tests.support.command import HEADRACE, environment
from tests.support.waiting import eventually


class Server:
    """A real `headrace up`. It can be stopped and started again on the same home."""

    def __init__(self, home, output, env=None, workers=1, port=0, command=HEADRACE):
        self.home = home
        self.output = output
        self.env = {"HEADRACE_ALLOWED_NETWORKS": "127.0.0.0/8", **(env or {})}
        self.command = [*command, "up", f"--home={home}", f"--port={port}", f"--workers={workers}"]
        self.process = None
        self.api = None

    def start(self):
        client_file = self.home / "client.json"
        client_file.unlink(missing_ok=True)
        with self.output.open("ab") as output:
            self.process = subprocess.Popen(
                self.command,
                env=environment(self.env),
                cwd=self.output.parent,
                stdout=output,
                stderr=output,
                preexec_fn=lambda: end_with_parent(signal.SIGTERM),
            )
        eventually(lambda: client_file.exists() or self.process.poll() is not None, timeout=120)
        assert self.process.poll() is None, f"headrace up failed:\n{self.log_tails()}"
        client = json.loads(client_file.read_text())
        stores = json.loads((self.home / "run" / "stores.json").read_text())
        self.url, self.token = client["url"], client["token"]
        self.database_url = stores["HEADRACE_DATABASE_URL"]
        self.redis_url = stores["HEADRACE_REDIS_URL"]
        self.api = Api(self.url, self.token)
        return self

    def stop(self):
        """Gives the launcher's exit status."""
        if self.api:
            self.api.close()
        self.process.terminate()
        return self.process.wait(timeout=200)

    def pid(self, name):
        """Of `api`, `scheduler`, `worker-1`, `postgres` or `redis`."""
        return int((self.home / "run" / f"{name}.pid").read_text())

    def log_tails(self, lines=15):
        tails = []
        for file in (self.output, *sorted(self.home.glob("logs/*.log"))):
            if tail := file.read_text(errors="replace").splitlines()[-lines:]:
                tails += [f"--- {file.name}", *tail]
        return "\n".join(tails)

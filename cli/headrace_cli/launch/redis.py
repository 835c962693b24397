"""The home's own Redis."""

import signal
import socket
from contextlib import ExitStack

from headrace_cli.home import Home
from headrace_cli.launch.ports import LOOPBACK, reserve
from headrace_cli.launch.process import Program, plain_environment
from headrace_cli.launch.programs import redis_program


class PrivateRedis:
    def __init__(self, home: Home, held: ExitStack) -> None:
        self._data = home.path / "redis"
        self._program = redis_program()
        self._password = home.password("redis")
        self._port = reserve(held)
        self.url = f"redis://:{self._password}@{LOOPBACK}:{self._port}/0"

    def prepare(self) -> Program:
        configuration = (
            f"bind {LOOPBACK}",
            f"port {self._port}",
            f"requirepass {self._password}",
            "appendonly yes",
            "appendfsync always",
            'save ""',
        )
        # Given on standard input, since every user of the machine can read a command line.
        return Program(
            "redis",
            [self._program, "-"],
            plain_environment(),
            orphan_signal=signal.SIGTERM,
            stdin="\n".join(configuration) + "\n",
            folder=self._data,
        )

    def ready(self) -> bool:
        try:
            with socket.create_connection((LOOPBACK, self._port), timeout=1) as connection:
                connection.sendall(f"AUTH {self._password}\r\nPING\r\nQUIT\r\n".encode())
                with connection.makefile("rb") as answers:
                    return b"+PONG" in answers.read()
        except OSError:
            return False

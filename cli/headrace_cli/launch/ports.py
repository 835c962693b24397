"""Ports for the processes to come."""

import socket
import sys
from contextlib import ExitStack

from headrace.errors import Unavailable

LOOPBACK = "127.0.0.1"


def reserve(held: ExitStack, port: int = 0, host: str = LOOPBACK) -> int:
    """Check that a port is free, or choose one for 0."""
    reservation = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    held.enter_context(reservation)
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        reservation.bind((host, port))
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on port {port} of {host} ({error.strerror}): "
            "choose another with --port, or --port 0 for any free one."
        ) from None
    chosen: int = reservation.getsockname()[1]
    # Linux lets a server bind beside a socket that does not listen, and meanwhile hands the port to
    # nobody else, so it is still free whenever that server restarts.
    if sys.platform != "linux":
        reservation.close()
    return chosen

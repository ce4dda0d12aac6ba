"""Ports on this machine, for the servers that tests and benchmarks start."""

import socket
import time
from contextlib import suppress


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_for_port(port, seconds=60):
    for _ in range(seconds * 10):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError(f"Nothing listens on port {port} after {seconds} seconds.")

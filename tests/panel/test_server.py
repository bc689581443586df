import socket
from contextlib import ExitStack

import pytest


@pytest.mark.parametrize("sent_bytes", [b"", b"GET / HTTP/1.1\r\n"])
def test_idle_connections_do_not_lock_out_users(panel, sent_bytes):
    with ExitStack() as connections:
        for _ in range(250):
            idle = socket.create_connection(("127.0.0.1", panel.config.panel.port))
            connections.enter_context(idle).sendall(sent_bytes)

        assert panel.http.get("/").status_code == 200

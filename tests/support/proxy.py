"""A TCP proxy that injects disconnections."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class DisconnectingProxy(socketserver.ThreadingTCPServer):
    """Forwards to a loopback port, and can close a connection in the middle of a packet."""

    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target_port = target_port
        self.port = self.server_address[1]
        self.disconnect_count = 0
        self._bytes_left = None
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def disconnect_after(self, byte_count):
        """Close the connection that carries byte `byte_count` from now, in either direction."""
        self._bytes_left = byte_count

    def limit_data(self, data):
        with self._lock:
            if self._bytes_left is None:
                return data
            allowed, self._bytes_left = data[: self._bytes_left], self._bytes_left - len(data)
            if self._bytes_left < 0:
                self._bytes_left = None
                self.disconnect_count += 1
            return allowed


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        target = ("127.0.0.1", self.server.target_port)
        with suppress(OSError), socket.create_connection(target) as server:
            peer_sockets = {self.request: server, server: self.request}
            while True:
                for ready in select.select(list(peer_sockets), [], [])[0]:
                    data = ready.recv(65536)
                    allowed = self.server.limit_data(data)
                    peer_sockets[ready].sendall(allowed)
                    if not data or allowed != data:
                        return

"""A lock that gives a database one writing process, and an RPC channel to that process.

Other processes send their requests to the lock's holder, or take the lock themselves if it is free.
"""

import errno
import os
import secrets
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from edge.common.types.addresses import LOOPBACK
from edge.common.types.errors import UnavailableError, UserError

RequestHandler = Callable[[bytes], bytes]

_TIMEOUT_S = 120
_DISK_ERRNOS = (errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EIO)
_MAX_REQUEST_BYTES = 200_000_000
# An empty request asks only whether the holder is serving.
_PING_REQUEST, _PING_RESPONSE = b"", b"here"


class SingleWriterLock:
    """An inter-process file lock whose holder serves requests.

    Requests use loopback TCP, with a token that only the owner of `data_dir` can read. A Unix
    socket would be simpler, but its path is limited to 107 bytes, which `data_dir` can exceed.
    """

    def __init__(self, data_dir: Path, service_name: str) -> None:
        self._data_dir = data_dir
        self._service_name = service_name
        self._lock = FileLock(data_dir / f"{service_name}.lock")
        self._address_file = data_dir / f"{service_name}.address"

    @contextmanager
    def hold_lock(self) -> Iterator[None]:
        """Hold the lock during the block.

        Waits for a short-lived holder such as a CLI command. Raises UserError if the holder serves
        requests, since that is another instance of the service.
        """
        for _ in _retry_until_timeout(self._lock.lock_file):
            if self._try_lock():
                break
            if self._request_from_holder(_PING_REQUEST) is not None:
                raise UserError(
                    f"{self._data_dir}: `penside {self._service_name}` is already running on "
                    "this directory. Stop it first, or use another data_dir."
                )
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def serve_requests(self, handler: RequestHandler) -> Iterator[None]:
        """Serve requests with `handler` during the block. The caller must hold the lock."""
        with _RequestServer(handler, self._address_file) as server:
            threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
            try:
                yield
            finally:
                server.shutdown()
                self._address_file.unlink(missing_ok=True)

    def send_request(self, request: bytes, fallback: RequestHandler) -> bytes:
        """Return the holder's response. If the lock is free, take it and call `fallback`."""
        for _ in _retry_until_timeout(self._lock.lock_file):
            if self._try_lock():
                try:
                    return fallback(request)
                finally:
                    self._lock.release()
            if reply := self._request_from_holder(request):
                break
        assert reply
        return reply

    def _try_lock(self) -> bool:
        try:
            self._data_dir.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            # The exit code differs: systemd restarts the service after a disk error, but not after
            # a config error.
            error_type = UnavailableError if error.errno in _DISK_ERRNOS else UserError
            raise error_type(f"data_dir {self._data_dir}: {error.strerror}") from None
        return True

    def _request_from_holder(self, request: bytes) -> bytes | None:
        """Return the holder's response, or None if it is not serving (starting or stopping)."""
        try:
            port, token = self._address_file.read_bytes().split()
            with socket.create_connection((LOOPBACK, int(port)), _TIMEOUT_S) as connection:
                connection.sendall(token + request)
                connection.shutdown(socket.SHUT_WR)
                with connection.makefile("rb") as reply:
                    return reply.read() or None
        except PermissionError:
            raise UserError(
                f"{self._address_file}: run this as the user who runs Penside"
            ) from None
        except (OSError, ValueError):
            return None


class _RequestServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler: RequestHandler, address_file: Path) -> None:
        super().__init__((LOOPBACK, 0), _ConnectionHandler)
        self.handler = handler
        self.token = secrets.token_hex(16).encode()
        self._address_file = address_file
        self._is_address_written = False
        self.service_actions()

    def service_actions(self) -> None:
        """Write the address file. Also called between requests, which retries on a full disk."""
        if not self._is_address_written:
            with suppress(OSError):
                with open(self._address_file, "wb", opener=_open_owner_only) as file:
                    file.write(b"%d %s" % (self.server_address[1], self.token))
                self._is_address_written = True


class _ConnectionHandler(socketserver.StreamRequestHandler):
    server: _RequestServer
    timeout = _TIMEOUT_S

    def handle(self) -> None:
        token = self.server.token
        with suppress(OSError):
            if secrets.compare_digest(self.rfile.read(len(token)), token):
                request = self.rfile.read(_MAX_REQUEST_BYTES)
                self.wfile.write(self.server.handler(request) if request else _PING_RESPONSE)


def create_store_lock(data_dir: Path) -> SingleWriterLock:
    return SingleWriterLock(data_dir, "run")


def create_graph_lock(data_dir: Path) -> SingleWriterLock:
    return SingleWriterLock(data_dir, "sync")


def _open_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _retry_until_timeout(lock_path: str) -> Iterator[None]:
    """Yield once for each attempt. Raises UnavailableError after `_TIMEOUT_S`."""
    deadline = time.monotonic() + _TIMEOUT_S
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)
    raise UnavailableError(
        f"timed out after {_TIMEOUT_S} s waiting for the lock {lock_path}: "
        "the process that holds it does not respond"
    )

import socket

from edge.common.system.single_writer import SingleWriterLock


def test_send_request_runs_fallback_when_lock_is_free(tmp_path):
    assert (
        SingleWriterLock(tmp_path, "run").send_request(b"hello", fallback=bytes.upper) == b"HELLO"
    )


def test_server_retries_writing_address_file(tmp_path):
    lock, blocking_directory = SingleWriterLock(tmp_path, "run"), tmp_path / "run.address"
    blocking_directory.mkdir()

    with lock.hold_lock(), lock.serve_requests(bytes.upper):
        blocking_directory.rmdir()

        assert (
            SingleWriterLock(tmp_path, "run").send_request(b"Hello", fallback=bytes.lower)
            == b"HELLO"
        )


def test_server_ignores_request_with_wrong_token(tmp_path):
    lock, address = SingleWriterLock(tmp_path, "run"), tmp_path / "run.address"

    with lock.hold_lock(), lock.serve_requests(bytes.upper):
        assert address.stat().st_mode & 0o077 == 0
        port, token = address.read_bytes().split()
        with socket.create_connection(("127.0.0.1", int(port))) as connection:
            connection.sendall(bytes(len(token)))
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(100) == b""

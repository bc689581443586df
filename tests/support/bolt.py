"""A real Bolt server: ArcadeDB, in a process that runs this file as a script."""

import subprocess
import sys

USER, PASSWORD, DATABASE = "root", "barn-test-password", "barn"


class BoltServer:
    def __init__(self, directory, port, http_port):
        self._arguments = [str(directory), str(port), str(http_port)]
        self._directory = directory
        self.settings = {
            "uri": f"bolt://127.0.0.1:{port}",
            "username": USER,
            "password": PASSWORD,
            "database": DATABASE,
        }

    def __enter__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-I", __file__, *self._arguments],
            cwd=self._directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert b"serving\n" in self._process.stdout, "the Bolt server did not start"
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()


def run_server(directory, port, http_port):
    import arcadedb_embedded

    server = arcadedb_embedded.create_server(
        directory,
        root_password=PASSWORD,
        config={
            "host": "127.0.0.1",
            "http_port": int(http_port),
            "bolt_port": int(port),
            "server_plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        },
    )
    server.start()
    server.create_database(DATABASE)
    sys.stdout.write("\nserving\n")
    sys.stdout.flush()
    sys.stdin.read()


if __name__ == "__main__":
    run_server(*sys.argv[1:])

"""Apply CLI commands: through the daemon if it is running, or else directly to the store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import msgspec

from edge.common.config.schema import Config
from edge.common.system.single_writer import create_store_lock
from edge.common.types.commands import Command, Response
from edge.engine.store.backup import finish_restore
from edge.engine.store.database import Database, open_for_writing, open_transaction
from edge.engine.store.epochs import Epochs, begin_epoch
from edge.features.pipeline import create_engine


@contextmanager
def open_writable_store(config: Config) -> Iterator[tuple[Database, Epochs]]:
    """Open the store for writing, and begin a new epoch. The caller must hold its lock."""
    finish_restore(config.data_dir)
    with closing(open_for_writing(config.data_dir)) as db:
        with open_transaction(db):
            epochs = begin_epoch(db)
        yield db, epochs


def submit_command(config: Config, command: Command) -> Response:
    def apply_locally(request: bytes) -> bytes:
        with open_writable_store(config) as (db, _):
            return msgspec.json.encode(create_engine(config, db).apply_command(request))

    reply = create_store_lock(config.data_dir).send_request(
        msgspec.json.encode(command), fallback=apply_locally
    )
    return msgspec.json.decode(reply, type=Response)

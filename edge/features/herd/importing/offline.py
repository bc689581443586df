"""Build a `Herd` from a file, for commands that run without a store."""

from pathlib import Path

from edge.adapters.tables.columns import ReadOptions
from edge.features.herd.importing.preview import build_import_preview
from edge.features.herd.importing.reader import read_herd_list
from edge.features.herd.registry import Herd


def read_herd_file(path: Path, read_options: ReadOptions) -> Herd:
    """Return the herd that `penside herd import` would create from `path` in an empty store."""
    command = read_herd_list(path, read_options).command
    return Herd(build_import_preview(command, None, Herd(), read_options.zone).news)

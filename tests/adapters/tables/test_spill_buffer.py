import numpy as np
import pytest

from edge.adapters.tables.spill_buffer import SpillBuffer
from edge.common.types.errors import UnavailableError


def test_unwritable_temporary_directory_raises_unavailable(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(UnavailableError, match=r"gone: .*TMPDIR"):
        SpillBuffer().add_array(0, np.zeros(3_000_000))

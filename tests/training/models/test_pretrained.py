import pytest

from edge.common.types.errors import UnavailableError
from edge.training.models.pretrained import fetch_pretrained_weights


def test_weights_are_cached_and_failed_download_creates_no_files(tmp_path):
    source, cache = tmp_path / "source.pt", tmp_path / "cache"
    with pytest.raises(UnavailableError, match="cannot be fetched"):
        fetch_pretrained_weights(cache, source.as_uri())
    assert not cache.exists()
    source.write_bytes(b"weights")
    fetch_pretrained_weights(cache, source.as_uri())
    source.unlink()
    assert fetch_pretrained_weights(cache, source.as_uri()).read_bytes() == b"weights"

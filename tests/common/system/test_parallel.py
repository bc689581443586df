import os

import pytest

from edge.common.system.parallel import map_on_cores
from edge.common.system.subprocesses import ChildDiedError


@pytest.mark.parametrize("core_count", [1, 3])
def test_map_on_cores_preserves_item_order(core_count):
    assert list(map_on_cores(abs, range(-7, 0), core_count)) == [7, 6, 5, 4, 3, 2, 1]


def test_map_on_cores_raises_when_a_worker_exits():
    with pytest.raises(ChildDiedError, match="child process ended"):
        list(map_on_cores(os._exit, [1, 1], core_count=2))

"""On PYTHONPATH, this shifts a process's wall clock by the seconds in the file $CLOCK_SHIFT."""

import mmap
import os
import struct
import time

with open(os.environ["CLOCK_SHIFT"], "rb") as file:  # noqa: PTH123
    _shift = mmap.mmap(file.fileno(), 8, access=mmap.ACCESS_READ)
_true_time = time.time
time.time = lambda: _true_time() + struct.unpack("d", _shift)[0]

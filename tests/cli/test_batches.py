"""A long list of files, when one of the processes that share it is ended."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from assayd import batches
from assayd.errors import RefusedError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")
PARTS = [[Path(str(number))] for number in range(batches.LEAST_BATCHES_TO_SHARE)]


def test_workers_end_with_their_parent():
    script = f"""
import os, time
from assayd.batches import _map
parent = os.getpid()
def work(part):
    if part == [0]:
        os.kill(parent, 15)
    time.sleep(30)
_map(work, [[number] for number in range({len(PARTS)})], 2)
"""
    # This returns only once no process holds the pipes.
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=20, check=False
    )
    assert done.returncode == -15


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_worker_that_dies_gives_a_sentence_and_no_traceback():
    with pytest.raises(RefusedError, match="fewer files"):
        batches._map(lambda part: os._exit(1), PARTS, 2)

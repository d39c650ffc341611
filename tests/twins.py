"""What is asked of every twin."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [found for child in children for found in (child, *descendants(child))]


def assert_dies_with_its_parent(board, image, tmp_path):
    """And that it opens no socket, and copes with an odd temporary folder."""
    script = (
        "import pathlib, sys, time\n"
        "from edgealign.boards import catalog\n"
        f"with catalog.load({board!r}).twin(pathlib.Path(sys.argv[1])):\n"
        "    time.sleep(0.5)\n"
        "    print(flush=True)\n"
        "    time.sleep(600)"
    )
    scratch = tmp_path / "a b [é]"
    scratch.mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", script, image], stdout=subprocess.PIPE, env=environment) as parent:
        try:
            assert parent.stdout.readline() == b"\n"
            processes = [Path("/proc", pid) for pid in descendants(parent.pid)]
            assert processes
            assert all((process / "cwd").exists() for process in processes)
            assert [link for process in processes for link in (process / "fd").iterdir() if link.is_socket()] == []
        finally:
            parent.send_signal(signal.SIGKILL)
    assert until(lambda: not any((process / "cwd").exists() for process in processes))

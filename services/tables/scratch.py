"""A private folder for a user's data, which does not outlive this process, however that ends."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# Its input closes when this process ends, also by a kill that lets no code of ours run.
SWEEP = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1])"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with (
        TemporaryDirectory(prefix="convener-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", SWEEP, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of Ctrl-C, and of a terminal that closes
        ) as sweeper,
    ):
        try:
            yield Path(folder)
        finally:
            sweeper.kill()

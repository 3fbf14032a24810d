"""The body of test_a_full_disk, which runs where its argument is a small file system of its own."""

import io
import pickle
import shutil
import sys
from contextlib import redirect_stderr
from pathlib import Path

from untemplate.cli import main

# Each lets the run get further: not past its pages, not past its tables, and not through the warehouse.
FREE_BYTES = (0, 40_000, 600_000)

if __name__ == "__main__":
    disk = Path(sys.argv[1])
    nights = pickle.load(sys.stdin.buffer).copy(disk / "shops")
    command, ballast = ["run", str(nights.project), "--out", str(nights.out)], disk / "ballast"
    for free in FREE_BYTES:
        ballast.write_bytes(bytes(shutil.disk_usage(disk).free - free))
        with redirect_stderr(io.StringIO()) as stderr:
            status = main(command)
        said = " ".join(stderr.getvalue().split())
        assert (status, "No space left on device" in said, "Traceback" in said) == (1, True, False), said
        assert nights.everything() == nights.first
        ballast.unlink()
    assert main(command) == 3
    nights.assert_second_night_is_published()

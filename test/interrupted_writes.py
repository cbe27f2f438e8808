#!/usr/bin/env python3
"""Check that a write which is killed, or runs out of room, leaves the old or the new data whole.

Room is limited with RLIMIT_FSIZE. With --small-disk, which names a folder on a file system of 1 MB at most, that
disk is filled too.
"""

import argparse
import os
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

# Each version differs from the one before in size and format, so that a wrong .mtd file cannot go unnoticed, and
# lists make folders and files replace each other. Version v is a v x 3 matrix of v.
WRITER = """
formats = list("csv", "binary", "text", "mm", "npy", "libsvm")
for (i in 1:1000000) {
  v = 1 + i %% 11
  X = matrix(v, v, 3)
  format = as.scalar(formats[1 + i %% 6])
  if (i %% 5 < 2) write(list(X), "out/x", format=format)
  else write(X, "out/x", format=format)
  if (i == 1) write(1, "started")
}
"""
READER = """
X = as.matrix(read("out/x"))
print(ncol(X) == 3 & min(X) == nrow(X) & max(X) == nrow(X))
"""
WRITE_ONCE = 'write(matrix(2, 2, 3), "out/x")'


class Sandbox:
    def __init__(self, hoplop: str, folder: Path) -> None:
        self.hoplop, self.folder = hoplop, folder

    def command(self, script: str) -> list[str]:
        path = self.folder / "script.dml"
        path.write_text(script)
        return [self.hoplop, "-f", str(path)]

    def run(self, script: str, room: int = resource.RLIM_INFINITY) -> subprocess.CompletedProcess[str]:
        def limit() -> None:
            if room != resource.RLIM_INFINITY:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        command = self.command(script)
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, preexec_fn=limit, check=False)

    def check_whole(self, after: str) -> None:
        done = self.run(READER)
        assert done.stdout == "TRUE\n", f"after {after}: {done.stdout}{done.stderr}{self.names()}"

    def names(self) -> list[str]:
        return sorted(os.listdir(self.folder / "out"))


def kill_writers(sandbox: Sandbox, kills: int) -> None:
    generator = random.Random(1)
    started = sandbox.folder / "started"
    within_commit = 0
    for _ in range(kills):
        started.unlink(missing_ok=True)
        with subprocess.Popen(sandbox.command(WRITER), cwd=sandbox.folder) as writer:
            while not started.exists():
                assert writer.poll() is None, "the writer failed"
                time.sleep(0.001)
            time.sleep(generator.uniform(0, 0.005))
            writer.kill()
        within_commit += any(name.startswith(".x.") and "staged" not in name for name in sandbox.names())
        sandbox.check_whole("a kill")
        if generator.random() < 0.5:
            assert sandbox.run(WRITE_ONCE).returncode == 0
            assert sandbox.names() == ["x", "x.mtd"], f"a later write left {sandbox.names()}"
    print(f"{kills} kills, {within_commit} of them with a commit under way: the data always read back whole")


def run_out_of_room(sandbox: Sandbox, rooms: list[int], message: str) -> None:
    assert sandbox.run(WRITE_ONCE).returncode == 0
    values = [("X", form) for form in ("csv", "text", "mm", "libsvm", "binary", "hdf5", "npy")]
    for room in rooms:
        for value, form in [*values, ("as.frame(X)", "binary"), ("list(1, X)", "csv")]:
            done = sandbox.run(f'X = rand(rows=500, cols=400, seed=1)\nwrite({value}, "out/x", format="{form}")', room)
            assert done.returncode == 1, f"{form}: exit status {done.returncode}"
            assert "cannot write out/x" in done.stderr and message in done.stderr, done.stderr
            assert sandbox.names() == ["x", "x.mtd"], f"{form} left {sandbox.names()}"
            sandbox.check_whole(f"running out of room in {form}")
    print(f"{message}: the old data stayed in every format")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hoplop", required=True, type=os.path.abspath)
    parser.add_argument("--kills", type=int, default=60)
    parser.add_argument("--small-disk", type=os.path.abspath)
    options = parser.parse_args()
    # In memory, a writer spends its time where kills are dangerous, and not in waiting for the disk.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        sandbox = Sandbox(options.hoplop, Path(folder))
        kill_writers(sandbox, options.kills)
        run_out_of_room(sandbox, [0, 300_000], "File too large")
    if options.small_disk:
        with tempfile.TemporaryDirectory(dir=options.small_disk) as folder:
            run_out_of_room(Sandbox(options.hoplop, Path(folder)), [resource.RLIM_INFINITY], "No space left on device")


if __name__ == "__main__":
    main()

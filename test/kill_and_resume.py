#!/usr/bin/env python3
"""Kill runs at random moments, resume them on other numbers of ranks, and compare their results with a calm run's.

A run is killed with SIGKILL on any one rank, or asked to stop with SIGUSR1 or SIGTERM. Checkpoints follow each other
so closely that many kills fall into one. Each job is disturbed up to three times before it may finish.
"""

import argparse
import collections
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

SCRIPT = Path(__file__).resolve().parent / "checkpoint" / "everything.dml"
ROUNDS = 12
ENDINGS = (".cells", ".partial", ".checkpoint")


def children_of(pid: int) -> list[int]:
    try:
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        return [int(child) for task in tasks for child in (task / "children").read_text().split()]
    except OSError:
        return []


class Job:
    """One job's folder, in which runs follow each other."""

    def __init__(self, hoplop: str, folder: Path) -> None:
        self.hoplop, self.folder = hoplop, folder
        folder.mkdir()
        rows = (f"a longer name {i % 37},{i % 11},{i % 5}\n" for i in range(12000))
        (folder / "table.csv").write_text("name,x,y\n" + "".join(rows))
        (folder / "counter").write_text("0")

    def start(self, ranks: int, *options: str) -> subprocess.Popen[str]:
        launcher = ["mpirun", "-n", str(ranks), "--bind-to", "none"] if ranks else []
        command = [*launcher, self.hoplop, str(SCRIPT), *options, "-nvargs", f"rounds={ROUNDS}"]
        return subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def rounds_done(self) -> int:
        return int((self.folder / "counter").read_text())

    def saved_files(self) -> list[str]:
        return os.listdir(self.folder / "saved") if (self.folder / "saved").exists() else []

    def has_torn_checkpoint(self) -> bool:
        def recency(path: Path) -> tuple[int, bool]:
            return path.stat().st_mtime_ns, path.suffix == ".checkpoint"

        parts = [self.folder / "saved" / name for name in self.saved_files() if name.endswith(ENDINGS)]
        return bool(parts) and max(parts, key=recency).suffix != ".checkpoint"

    def outcome(self) -> tuple[str, int]:
        return (self.folder / "result").read_text(), self.rounds_done()


class Trial:
    def __init__(self, seed: int, patience: float) -> None:
        self.random, self.patience = random.Random(seed), patience
        self.counts: collections.Counter[str] = collections.Counter()
        self.slowest_stop = 0.0

    def start(self, job: Job, ranks: int) -> subprocess.Popen[str]:
        mode = self.random.choice([["-exec", "hybrid"], ["-exec", "hybrid", "-memory", "40M"], ["-exec", "mpi"]])
        every = self.random.choice(["0.0005", "0.002", "0.01"]) if mode[1] != "mpi" or not ranks else "0.02"
        threads = self.random.choice(["1", "3"]) if not ranks else "1"
        options = ["-checkpoint", "saved", "-checkpoint-every", every, "-threads", threads, "-blocksize", "50"]
        return job.start(ranks, *options, *mode)

    def wait(self, run: subprocess.Popen[str], seconds: float) -> str:
        try:
            return run.communicate(timeout=seconds)[1]
        except subprocess.TimeoutExpired:
            for pid in [*children_of(run.pid), run.pid]:
                os.kill(pid, signal.SIGKILL)
            raise

    def disturb(self, job: Job, ranks: int) -> bool:
        """Give whether the run was stopped before its end."""
        run = self.start(job, ranks)
        # Going by the script's progress spreads the moments on a machine of any speed. Round 0 is the start-up.
        target = self.random.choice([0, *range(job.rounds_done() + 1, ROUNDS)])
        while run.poll() is None and (job.rounds_done() < target or len(children_of(run.pid)) < ranks):
            time.sleep(0.0005)
        time.sleep(self.random.uniform(0, 0.3 if ranks and not target else 0.02 if ranks else 0.005))
        how = self.random.choice([signal.SIGKILL] * 4 + [signal.SIGUSR1, signal.SIGTERM])
        processes = children_of(run.pid) if ranks else [run.pid]
        victims = self.random.sample(processes, 1) if processes and how == signal.SIGKILL else processes
        began = time.monotonic()
        for pid in victims if run.poll() is None else []:
            try:
                os.kill(pid, how)
            except ProcessLookupError:
                break
        errors = self.wait(run, self.patience)
        self.slowest_stop = max(self.slowest_stop, time.monotonic() - began)
        assert "hoplop: error" not in errors and ": error:" not in errors and "hoplop: warning" not in errors, errors
        # A signal in the first millisecond, before its handler, ends the process as a kill does.
        assert run.returncode in (0, 75, -how, 128 + how) or (ranks and how == signal.SIGKILL), errors
        if (job.folder / "result").exists() and not any(name.endswith(".checkpoint") for name in job.saved_files()):
            return False
        self.counts[how.name] += 1
        self.counts["stops amid a checkpoint"] += job.has_torn_checkpoint()
        return True

    def run_job(self, job: Job, most_ranks: int) -> None:
        choices = [0, *range(2, most_ranks + 1)]
        ranks = self.random.choice(choices)
        for _ in range(3):
            if not self.disturb(job, ranks):
                return
            ranks = self.random.choice([other for other in choices if other != ranks] or choices)
        run = self.start(job, ranks)
        errors = self.wait(run, 300)
        assert run.returncode == 0, errors
        assert not job.saved_files(), f"a finished run left {job.saved_files()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hoplop", required=True, type=os.path.abspath)
    parser.add_argument("--kills", type=int, default=4, help="runs to kill with SIGKILL")
    parser.add_argument("--ranks", type=int, default=3, help="the most to use; 0 for no MPI")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patience", type=float, default=120, help="seconds in which a disturbed run must end")
    options = parser.parse_args()
    trial = Trial(options.seed, options.patience)
    with tempfile.TemporaryDirectory() as folder:
        calm = Job(options.hoplop, Path(folder, "calm"))
        with calm.start(0) as run:
            assert run.wait() == 0, run.communicate()[1]
        assert calm.rounds_done() == ROUNDS and "noise kept TRUE\nclock TRUE" in calm.outcome()[0]
        while trial.counts["SIGKILL"] < options.kills:
            job = Job(options.hoplop, Path(folder, "disturbed"))
            trial.run_job(job, options.ranks)
            assert job.outcome() == calm.outcome(), f"{job.outcome()}\nis not\n{calm.outcome()}"
            trial.counts["jobs ended right"] += 1
            shutil.rmtree(job.folder)
    counts = ", ".join(f"{count} {what}" for what, count in sorted(trial.counts.items()))
    print(f"{counts}; the slowest stop took {trial.slowest_stop:.1f} s")


if __name__ == "__main__":
    main()

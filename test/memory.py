#!/usr/bin/env python3
"""Check spilling, the stated limits, and what is taken from a launcher's environment."""

import argparse
import os
import re
import resource
import stat
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

MB = 1 << 20
CUT = "if (time() < 0) print(0)"  # Ends a block, so that what comes before is stored.

# Each prints one number. Its matrices are many times the budget of 8 MB.
SPILLING = {
    "gradient steps": """X = rand(rows=50000, cols=100, seed=1); w = matrix(1, 100, 1)
        for (i in 1:3) w = t(X) %*% (X %*% w) / 1e6
        print(sum(w))""",
    "writes to matrices that have gone cold": f"""A = rand(rows=3000, cols=100, seed=1); B = A * 2; {CUT}
        C = rand(rows=3000, cols=100, seed=2); D = C + A; {CUT}
        for (i in 1:3000) {{ A[i, 7] = i; B[i, ] = A[i, ] + C[i, ] }}
        print(sum(A * B + C * D))""",
    "sorting and transposing": f"""X = rand(rows=200000, cols=10, seed=1); Y = t(order(target=X, by=3)); {CUT}
        print(sum(cumsum(t(Y)) * X) + median(X[, 1]))""",
    "sparse": f"""X = rand(rows=100000, cols=1000, sparsity=0.02, seed=1); Y = t(X); {CUT}
        print(sum(Y %*% rowSums(X)))""",
    "parfor": """R = matrix(0, 8, 300000); X = rand(rows=1, cols=300000, seed=1)
        parfor (i in 1:8) { T = cumsum(t(X * i)); R[i, ] = t(T) }
        print(sum(R))""",
    "small matrices": """all = list()
        for (i in 1:3000) all = append(all, rand(rows=30, cols=10 + i %% 50, seed=i))
        total = 0
        for (i in 1:3000) total = total + i * sum(as.matrix(all[i]))
        print(total)""",
}

DEEP = 500_000
RECURSION = "f = function(matrix[double] X) return(double r) {{ r = f(X + 1); r = r + sum(X) }}; print(f({}))"
PAST_LIMITS = [
    ("x = " + "(" * DEEP + "1" + ")" * DEEP, "1000 levels"),
    ("x = " + "-" * DEEP + "1", "1000 levels"),
    ("x = " + "2^" * DEEP + "1", "1000 levels"),
    ("x = " + "abs(" * DEEP + "1" + ")" * DEEP, "1000 levels"),
    ("X = seq(1, 3); x = X" + "[1,]" * DEEP, "1000 levels"),
    ("if (TRUE) {" * DEEP + "}" * DEEP, "1000 levels"),
    ("f = function(int n) return(int r) { r = f(n + 1) + 1 }; print(f(1))", "200000 deep"),
    ('f = function(int n) return(double r) { r = as.scalar(eval("f", list(n))) }; print(f(1))', "200000 deep"),
    ("f = function() return(int r) { r = 1; parfor (i in 1:2) { x = f(); print(x) } }; print(f())", "500 deep"),
    (RECURSION.format("matrix(1, 4, 4)"), "200000 deep"),
    ("print(sum(solve(matrix(1, 1e9, 1e9), matrix(1, 1e9, 1))))", "out of memory"),
    ("print(sum(solve(matrix(0, 1e9, 1e9), matrix(1, 1e9, 1))))", "out of memory"),
    ("print(sum(solve(rand(rows=1e9, cols=1e9), rand(rows=1e9, cols=1))))", "out of memory"),
    ("print(sum(solve(rand(rows=1e9, cols=1e9, sparsity=1e-15), rand(rows=1e9, cols=1))))", "out of memory"),
    ("X = matrix(0, 4e9, 4e9); print(sum(X))", "2^62 cells"),
]
# These fill whatever memory they may have.
ENDLESS_GROWTH = [
    RECURSION.format("matrix(1, 20, 20)"),
    RECURSION.format("matrix(1, 1000, 1000)"),
    's = "ab"; while (TRUE) s = s + s',
    "all = list(); while (TRUE) all = append(all, matrix(time(), 2, 2))",
]
WITHIN_LIMITS = [
    ("f = function(int n) return(int r) { if (n == 0) r = 0 else r = f(n - 1) + 1 }; print(f(100000))", "100000"),
    ("print(" + "(" * 990 + "7" + ")" * 990 + ")", "7"),
    ("a = as.integer(time() > 0); print(" + "a + " * 50_000 + "0)", "50000"),
    ("a = time(); " + "if (a == 1) print(1) else " * 10_000 + "print(2)", "2"),
    ("all = list(1); for (i in 1:200000) all = list(all); print(length(all))", "1"),
]

Done = subprocess.CompletedProcess[str]


class Checks:
    def __init__(self, hoplop: str, folder: Path) -> None:
        self.hoplop, self.folder = hoplop, folder
        # The address sanitizer needs terabytes of addresses, and its own memory hides ours.
        self.is_sanitized = "sanitize" in hoplop

    def command(self, script: str, *options: str) -> list[str]:
        (self.folder / "s.dml").write_text(f"# The script starts on line 2.\n{script}\n")
        return [self.hoplop, "s.dml", "-threads", "2", *options]

    def run(self, script: str, *options: str, limit: tuple[int, int] | None = None, **environment: str) -> Done:
        def restrict() -> None:
            if limit:
                resource.setrlimit(limit[0], (limit[1], limit[1]))

        command, env = self.command(script, *options), os.environ | environment
        return subprocess.run(
            command, cwd=self.folder, env=env, preexec_fn=restrict, capture_output=True, text=True, check=False
        )

    def answers_do_not_change(self) -> None:
        for name, script in SPILLING.items():
            roomy, tight = self.run(script), self.run(script, "-memory", "8M", "-stats")
            assert roomy.returncode == 0 and tight.stdout.startswith(roomy.stdout), f"{name}: {roomy} {tight}"
            assert "Spilled" in tight.stdout or self.is_sanitized, f"{name} did not spill: {tight.stdout}"

    def ranks_spill(self) -> None:
        script = SPILLING["gradient steps"]
        command = ["mpirun", "-n", "3", *self.command(script, "-memory", "8M")]
        env = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
        on_ranks = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=True)
        assert abs(float(on_ranks.stdout) / float(self.run(script).stdout) - 1) < 1e-12, on_ranks

    def scratch_files_are_private_and_nameless(self) -> None:
        scratch = self.folder / "scratch"
        scratch.mkdir()
        script = f"X = rand(rows=5000, cols=1000); {CUT}; print(sum(X)); while (TRUE) X[1, 1] = time()\nprint(sum(X))"
        command = self.command(script, "-memory", "8M", "-scratch", str(scratch))
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout and process.stdout.readline()
                lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
                mapped = [line for line in lines if str(scratch) in line]
                assert mapped and all(line.endswith("(deleted)") for line in mapped), lines
                link = Path(f"/proc/{process.pid}/map_files/{mapped[0].split()[0]}")
                assert os.geteuid() != 0 or stat.S_IMODE(link.stat().st_mode) == 0o600
            finally:
                process.kill()
        assert not list(scratch.iterdir())

    def no_room_to_spill(self) -> None:
        script = f"X = rand(rows=5000, cols=1000); {CUT}; print(sum(X))"
        expect_error(self.run(script, "-memory", "8M", "-scratch", "none"), "needs 41.9 MB more", "budget is 8.39 MB")
        full = self.run(script, "-memory", "8M", limit=(resource.RLIMIT_FSIZE, 10 * MB))
        expect_error(full, "needs 41.9 MB more", "cannot make a scratch file")
        for folder, message in [("missing", "No such file"), ("/dev/shm", "lie in memory")]:
            refused = self.run("print(1)", "-scratch", folder)
            assert refused.returncode == 1 and message in refused.stderr, refused

    def budget_follows_slurm(self) -> None:
        script = f"X = matrix(1, 10000, 1000); {CUT}; print(sum(X))"
        for environment in [{"SLURM_MEM_PER_NODE": "64"}, {"SLURM_MEM_PER_CPU": "32", "SLURM_CPUS_ON_NODE": "2"}]:
            done = self.run(script, limit=None, **environment)
            assert done.stdout == "1.0E7\n" and "budget of 53.7 MB, and spills" in done.stderr, done
        expect_error(self.run(script, "-scratch", "none", SLURM_MEM_PER_NODE="64"), "Slurm allows 67.1 MB")

    def copies_are_refused(self) -> None:
        copy = self.run("print(1)", SLURM_STEP_NUM_TASKS="4")
        assert (copy.returncode, copy.stdout) == (1, "") and "4 tasks were started" in copy.stderr, copy
        assert self.run("print(1)", SLURM_NTASKS="4").stdout == "1\n", "a batch script is one task"
        assert self.run("print(1)", SLURM_STEP_NUM_TASKS="4", SLURM_PTY_PORT="1").stdout == "1\n", "so is a shell"
        assert self.run("", "-version", SLURM_STEP_NUM_TASKS="4").stdout.startswith("hoplop "), "it writes no file"

    def limits(self) -> None:
        limit = None if self.is_sanitized else (resource.RLIMIT_AS, 8192 * MB)
        for script, message in PAST_LIMITS:
            if limit or message != "out of memory":
                expect_error(self.run(script, limit=limit), message)
        for script, answer in WITHIN_LIMITS:
            done = self.run(script, limit=limit)
            assert done.stdout == answer + "\n", f"{script[:80]}: {done.stderr[:500]}"

    def endless_growth(self) -> None:
        for script in [] if self.is_sanitized else ENDLESS_GROWTH:
            expect_error(self.run(script, limit=(resource.RLIMIT_AS, 400 * MB)), "out of memory")
        for script in [] if self.is_sanitized else ENDLESS_GROWTH:
            expect_error(self.run(script, "-scratch", "none", SLURM_MEM_PER_NODE="100"), "out of memory")


def expect_error(done: Done, *parts: str) -> None:
    error = re.search(r"^s\.dml:2:\d+: error: .*", done.stderr, re.MULTILINE)
    assert done.returncode == 1 and error and all(part in error[0] for part in parts), (parts, done.stderr[:500])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hoplop", required=True, type=os.path.abspath, help="the program to test")
    hoplop = parser.parse_args().hoplop
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        checks = Checks(hoplop, Path(folder))
        all_checks: list[Callable[[], None]] = [
            checks.answers_do_not_change,
            checks.ranks_spill,
            checks.scratch_files_are_private_and_nameless,
            checks.no_room_to_spill,
            checks.budget_follows_slurm,
            checks.copies_are_refused,
            checks.limits,
            checks.endless_growth,
        ]
        for check in all_checks:
            check()
    print(f"memory: {len(all_checks)} checks passed")


if __name__ == "__main__":
    main()

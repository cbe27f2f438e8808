#!/usr/bin/env python3
"""Test the MPI backend: ranks agree with one process, each method is chosen, and faults end every rank."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from run_scripts import MPI_ENVIRONMENT, lines_agree  # noqa: E402

Runs = Sequence[tuple[int, list[str]]]  # The ranks and the options of each.

TINY_BLOCKS = ["-exec", "mpi", "-blocksize", "7"]

# With 10 x 10 blocks, up to 800 cells may be broadcast. Each statement is followed by the method that it must get.
PLAN_INPUTS = """
X = rand(rows=2000, cols=20, seed=1); Y = rand(rows=2000, cols=20, seed=2); A = rand(rows=90, cols=90, seed=3)
S = rand(rows=2000, cols=400, sparsity=0.01, seed=4); H = rand(rows=20, cols=400, seed=5)
x = rand(rows=2000, cols=1, seed=6); g = ceil(9 * x); v = rand(rows=1, cols=20, seed=7); means = colMeans(X)
few = rand(rows=9, cols=5, seed=8); W = rand(rows=20, cols=2000, seed=9)
"""
PLANS = [
    ("R = X * Y", "Binary"),
    ("R = X - means", "BinaryM"),
    ("R = X - v", "RepMat and Binary"),
    ('R = outer(x, v, "<")', "Outer"),
    ("R = X / rowSums(X)", "Chain"),
    ("R = ifelse(X, Y, 2)", "Binary"),
    ("R = replace(target=X, pattern=0, replacement=1)", "Map"),
    ("R = colVars(X)", "Aggregate"),
    ("R = rowMaxs(X)", "Map"),
    ("R = rowSums(W)", "Aggregate"),
    ("R = cumsum(X)", "Scan"),
    ("R = cumprod(X)", "Relay"),
    ("R = as.matrix(moment(x, g, 3))", "Merge moments"),
    ('R = aggregate(target=x, groups=g, weights=g, fn="mean")', "Aggregate by group"),
    ("R = as.matrix(median(x, g))", "Select or PickByCount"),
    ("R = interQuantile(x, 0.1)", "SortKeys and PickByCount"),
    ("R = order(target=x)", "Sample sort"),
    ("R = order(target=X, by=2)", "Sample sort of keys"),
    ("R = order(target=few, by=2)", "Broadcast the permutation"),
    ("R = X[, 2:9]", "Slice aligned"),
    ("R = X[5:700, ]", "Slice and reindex"),
    ("R = X; R[3, 4] = 1", "Assign a scalar"),
    ("R = X; R[3, ] = means", "Assign a broadcast value"),
    ("R = X; R[, 3] = x", "Group and assign"),
    ("R = cbind(X, Y)", "Bind aligned"),
    ("R = rbind(X, Y)", "Group and bind"),
    ('R = removeEmpty(target=S, margin="rows")', "Select and prefix sum"),
    ('R = removeEmpty(target=S, margin="cols")', "Broadcast the selection"),
    ('R = removeEmpty(target=diag(g), margin="rows") %*% X', "Scale rows"),
    ("R = table(g, g + 1)", "Add tables or Shuffle"),
    ("R = table(g * 99, g * 99)", "Add tables or Shuffle"),
    ("R = table(seq(1, 2000), g)", "Expand"),
    ("R = t(X)", "Transpose in place"),
    ("R = rev(X)", "Mirror"),
    ("R = roll(X, 3)", "Rotate"),
    ("R = diag(x)", "Diagonal"),
    ("R = matrix(X, rows=400, cols=100)", "Reshape"),
    ("R = lower.tri(target=A)", "Triangle"),
    ("R = unique(g)", "Merge distinct values"),
    ("R = X %*% t(v)", "Broadcast the right side"),
    ("R = v %*% W", "Broadcast the left side"),
    ("R = t(X) %*% Y", "Align and Aggregate"),
    ("R = t(X) %*% X", "Align and Aggregate"),
    ("R = t(X) %*% (x * (X %*% t(v)))", "Chain and Aggregate"),
    ("R = A %*% A", "SUMMA"),
    ("R = (S / (X %*% H + 1)) %*% t(H)", "Chain on non-zeros"),
    ("R = seq(1, 500)", "Make in place"),
]

MOVEMENTS = {"Group", "RepMat", "Shuffle", "SortKeys", "PickByCount", "Select"}

# A script whose line 3 fails, perhaps on one rank only, and a part of its message.
FAULTS = [
    ("g = seq(1, 900)\ng[900, 1] = -2\nprint(sum(table(g, 1)))", "must be 1 or more, but one is -2"),
    ("w = matrix(1, 900, 1)\nw[800, 1] = 0.5\nprint(median(w, w))", "in row 800 is 0.5"),
    ("X = rand(rows=900, cols=90)\nY = rand(rows=90, cols=900)\nprint(sum(X + Y))", "900 x 90 and 90 x 900"),
    ("X = rand(rows=2000, cols=2000)\n\nprint(sum(inv(X)))", "beyond the memory budget"),
    ('R = matrix(0, 9, 1)\nparfor (i in 1:9) {\nif (i > 4) stop("bad " + i)\nR[i, 1] = i }\nprint(sum(R))', "bad 5"),
]

GRADIENT_DESCENT = """
X = rand(rows=30000, cols=20, seed=1); y = rand(rows=30000, cols=1, seed=2); w = matrix(0, rows=20, cols=1)
for (i in 1:$steps) w = w - 1e-6 * t(X) %*% (1 / (1 + exp(-(X %*% w))) - y)
print(sum(w))
"""


class Checks:
    def __init__(self, hoplop: Path, launcher: Sequence[str] = ()) -> None:
        self.hoplop = str(hoplop.resolve())
        self.launcher = launcher

    def run(self, ranks: int, words: Sequence[str], wrapper: Sequence[str] = ()) -> subprocess.CompletedProcess[str]:
        """Without a launcher if `ranks` is 0."""
        mpirun = ["mpirun", *self.launcher, "-n", str(ranks)] if ranks else []
        with tempfile.TemporaryDirectory() as scratch:
            return subprocess.run(
                ["timeout", "-k", "5", "600", *mpirun, *wrapper, self.hoplop, *words],
                cwd=scratch,
                env=os.environ | MPI_ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
            )

    def output(self, ranks: int, words: Sequence[str]) -> str:
        done = self.run(ranks, words)
        if done.returncode != 0:
            sys.exit(f"FAIL on {ranks} ranks, {' '.join(words):.200}: status {done.returncode}\n{done.stderr}")
        return done.stdout

    def agreement(self, script: str, runs: Runs, arguments: Sequence[str] = ()) -> Iterator[str]:
        words = ["-f", str(HERE / script), *arguments]
        expected = self.output(0, words).splitlines()
        for ranks, options in runs:
            for got, want in zip_longest(self.output(ranks, options + words).splitlines(), expected, fillvalue=""):
                if not lines_agree(got, want, 1e-9):
                    yield f"{script} on {ranks} ranks with {options}: {got!r}, not {want!r}"
                    break

    def plans(self) -> Iterator[str]:
        barrier = "if (time() < 0) print(0)"
        lines = [*PLAN_INPUTS.splitlines(), barrier]
        first = len(lines) + 1
        for statement, _ in PLANS:
            lines += [statement, f"{barrier}; print(nrow(R)); {barrier}"]
        text = self.output(4, ["-exec", "mpi", "-blocksize", "10", "-explain", "-stats", "-s", "\n".join(lines)])
        explained, used = text.split("method or movement")
        for number, (statement, method) in enumerate(PLANS):
            plans = re.findall(rf"^PLAN \S*:{first + 2 * number}\n((?: .*\n)*)", explained, re.MULTILINE)
            if f"  by {method}\n" not in "".join(plans):
                yield f"{statement} is not planned by {method}:\n{''.join(plans)}"
        for name in sorted({method for _, method in PLANS} | MOVEMENTS):
            if f"  {name}\n" not in used:
                yield f"-stats does not show {name}"
        if "Bytes collected: 0\n" not in explained:
            yield "something was collected on the driver"

    def vectorized_cells(self) -> Iterator[str]:
        script = """X = matrix(seq(1, 600), rows=100, cols=6); if (time() < 0) print(0)
            a = as.scalar(X[5, 1]) + as.scalar(X[5, 2]); X[5, 3] = a; X[5, 4] = 2 * a
            print(toString(X[5, ], decimal=0))"""
        text = self.output(3, [*TINY_BLOCKS, "-explain", "-s", script])
        if "index-vectorization" not in text or "25 26 51 102 29 30" not in text:
            yield f"the cells of one row should be read and written together: {text}"

    def faults(self) -> Iterator[str]:
        tell_status = ["sh", "-c", '"$@"; echo "status $?"', "sh"]
        # Only the last rank runs out of memory, as the address space of that one is limited.
        starve = ["sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" = 2 ] && ulimit -v 1000000; "$@"; echo "status $?"', "sh"]
        too_large = ("n = 400000\n\nX = matrix(0, n, 1000); X[(n * 0.7):n, ] = 1\nprint(sum(X))", "(on rank 2)")
        for script, message in FAULTS + ([] if "sanitize" in self.hoplop else [too_large]):
            wrapper = starve if (script, message) == too_large else tell_status
            done = self.run(3, ["-exec", "mpi", "-memory", "16M", "-scratch", "none", "-s", script], wrapper)
            errors = [line for line in done.stderr.splitlines() if "error" in line]
            if len(errors) != 1 or ":3:" not in errors[0] or message not in errors[0]:
                yield f"{script!r} should give one error on line 3 with {message!r}: {done.stderr}"
            if done.stdout != "status 1\n" * 3:
                yield f"{script!r} should end every rank with status 1: {done.stdout}"

    def unshared_files(self) -> Iterator[str]:
        """One rank works in an empty folder, and so sees neither the data nor the sourced file."""
        with tempfile.TemporaryDirectory() as shared:
            Path(shared, "empty").mkdir()
            Path(shared, "data.csv").write_text("".join(f"{i},1\n" for i in range(1, 101)))
            Path(shared, "twice.dml").write_text("twice = function(double x) return (double y) { y = 2 * x }")
            script = """source("twice.dml") as lib; X = read("data.csv", format="csv")
                parfor (i in 1:100) X[i, 2] = lib::twice(i)
                print(sum(X))"""
            wrapper = ["sh", "-c", 'cd "$0"; [ "$OMPI_COMM_WORLD_RANK" = 2 ] && cd empty; exec "$@"', shared]
            done = self.run(3, [*TINY_BLOCKS, "-s", script], wrapper)
        if done.stdout != "15150.0\n":
            yield f"the driver should stand in for a rank that lacks the files: {done.stdout}{done.stderr}"

    def cost_of_step(self, ranks: int, script: str) -> dict[str, float]:
        """What one more iteration of a script's loop adds to the counts of -stats."""

        def counts(steps: int) -> dict[str, int]:
            text = self.output(ranks, ["-stats", "-s", script, "-nvargs", f"steps={steps}"])
            return {name: int(count) for name, count in re.findall(r"^([A-Z][a-z ]+): (\d+)$", text, re.MULTILINE)}

        few, many = counts(3), counts(8)
        return {name: (many[name] - few[name]) / 5 for name in many}

    def encoding_in_place(self) -> Iterator[str]:
        script = """
            write(frame(data=["a", "2", "3"], rows=900, cols=3), "F.csv", format="csv")
            F = read("F.csv", data_type="frame")
            [X, M] = transformencode(target=F[, 1:2], spec="{ids: true, dummycode: [1]}")
            print(sum(X) + nrow(F) + sum(transformapply(target=F[, 1:2], spec="{ids: true, dummycode: [1]}", meta=M)))
        """
        text = self.output(3, ["-exec", "mpi", "-stats", "-s", script])
        for line in ("Bytes collected: 0", "  Learn and encode in place", "  Encode in place", "  Pick columns"):
            if f"{line}\n" not in text:
                yield f"encoding a frame on ranks should show {line!r}:\n{text}"

    def gradient_step(self) -> Iterator[str]:
        cost = self.cost_of_step(3, GRADIENT_DESCENT)
        if (cost["Jobs"], cost["Collectives"], cost["Bytes collected"]) != (1, 1, 0) or cost["Bytes sent"] > 1000:
            yield f"a gradient step should be one job with one small Allreduce: {cost}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hoplop", type=Path, required=True, help="the program to test")
    parser.add_argument("--thorough", action="store_true", help="compare on 1, 2, 3, 4 and 7 ranks, in every mode")
    parser.add_argument("--mpirun", default="", help="more words for mpirun, as in --mpirun='--hostfile hosts'")
    parser.add_argument("--ranks", type=int, default=3, help="for the quick comparison")
    arguments = parser.parse_args()

    checks = Checks(arguments.hoplop, arguments.mpirun.split())
    small_budget = ["-memory", "1M"]  # Hybrid plans then distribute some of the matrices.
    runs = [(arguments.ranks, TINY_BLOCKS), (2, small_budget)]
    if arguments.thorough:
        modes = (TINY_BLOCKS, [*TINY_BLOCKS, "-optlevel", "0"], ["-exec", "mpi"], small_budget)
        runs = [(ranks, mode) for ranks in (1, 2, 3, 4, 7) for mode in modes]
    groups: list[Callable[[], Iterator[str]]] = [
        lambda: checks.agreement("operators.dml", runs, ["-nvargs", f"thorough={str(arguments.thorough).upper()}"]),
        lambda: checks.agreement("files.dml", runs),
        lambda: checks.agreement("frames.dml", runs),
        checks.encoding_in_place,
        lambda: checks.agreement("parfor.dml", [*runs, (2, [])]),
        checks.plans,
        checks.vectorized_cells,
        checks.faults,
        checks.unshared_files,
        checks.gradient_step,
    ]
    failed = 0
    for group in groups:
        for fault in group():
            failed += 1
            print("FAIL", fault, flush=True)
    print(f"MPI: {len(groups)} groups of checks, {failed} faults")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

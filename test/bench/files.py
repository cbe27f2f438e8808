#!/usr/bin/env python3
"""Time each reader and writer, and transformencode, against SystemDS.

    test/bench/files.py --hoplop build/hoplop --systemds /path/to/systemds [--scale 0.5] [WORD...]

Both programs run the same DML on the same files, which lie in the page cache, and time it with time(). A reader's
time includes one use of the result, because SystemDS reads lazily. Hoplop starts afresh for each run and its best
run counts; SystemDS runs all cases in one JVM, so that it is warm. "memory" is Hoplop's peak resident size less
that of an idle script, divided by the size of the result: 8 bytes for a dense cell, 12 for a sparse one and 8 for
its row, and for a frame 8 for a cell plus the texts that are longer than seven bytes.
"""

import argparse
import os
import random
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SPEC = (
    "{ids: true, recode: [1, 2, 3], dummycode: [4, 5], bin: [{id: 6, method: equi-width, numbins: 10},"
    " {id: 7, method: equi-height, numbins: 10}]}"
)


@dataclass
class Case:
    name: str
    setup: str
    work: str
    result_bytes: float = 0
    has_rival: bool = True


def write_table(path: Path, rows: int) -> int:
    """Writes five columns of words and five of numbers, and returns the size of the frame."""
    generator = random.Random(1)
    words = [[f"{stem}{i}" for i in range(n)] for stem, n in [("customer-", rows // 20), ("c", 900), ("k", 30)]]
    words += [["red", "green", "blue"], ["north", "south", "east", "west"]]
    long_texts = 0
    with path.open("w") as file:
        for _ in range(rows):
            fields = [generator.choice(column) for column in words]
            long_texts += len(fields[0])
            print(*fields, *(f"{generator.uniform(0, 1000):.2f}" for _ in range(5)), sep=",", file=file)
    return 80 * rows + long_texts


def make_cases(folder: Path, scale: float) -> list[Case]:
    rows = int(200_000 * scale)
    cases = []
    matrices = [
        ("dense", f"X = rand(rows={rows}, cols=50, seed=1)", 400 * rows, "csv csv.gz text mm libsvm binary hdf5 npy"),
        ("sparse", f"X = rand(rows={rows}, cols=20000, sparsity=0.002, seed=1)", 488 * rows, "text mm libsvm binary"),
    ]
    for kind, make, size, formats in matrices:
        for suffix in formats.split():
            form = suffix.removesuffix(".gz")
            options = f'format="{form}"' + (', dataset="x"' if form == "hdf5" else "")
            write = f'write(X, "$out/{kind}.{suffix}", {options})'
            read = f'X = read("input/{kind}.{suffix}", {options}); s = sum(X)'
            cases.append(Case(f"write {kind} {suffix}", f"{make}; s = sum(X)", write, size, form == suffix != "npy"))
            cases.append(Case(f"read {kind} {suffix}", "", read, size, form != "npy"))
    size = write_table(folder / "table.csv", 5 * rows)
    use = "s = as.scalar(F[1, 1])"
    load = f'F = read("table.csv", data_type="frame", format="csv"); {use}'
    for form in ("csv", "text", "binary"):
        cases.append(Case(f"write frame {form}", load, f'write(F, "$out/frame.{form}", format="{form}")', size))
        cases.append(Case(f"read frame {form}", "", f'F = read("input/frame.{form}"); {use}', size))
    encode = f'[X, M] = transformencode(target=F, spec="{SPEC}"); s = sum(X)'
    return [*cases, Case("transformencode", load, encode, size + 5 * rows * 15 * 8)]


def script_of(cases: list[Case], out: str) -> str:
    cut = "while (FALSE) {}\n"
    return "".join(
        f"{case.setup}\n{cut}start = time()\n{cut}{case.work.replace('$out', out)}\n{cut}"
        f'print("seconds " + (time() - start) / 1e9)\n{cut}print(s)\n{cut}'
        for case in cases
    )


def run(command: list[str], script: str, folder: Path) -> tuple[list[float], int]:
    """Returns the seconds that the script printed, and the peak resident bytes."""
    (folder / "case.dml").write_text(script)
    # A small process starts it, because a child's peak includes that of its parent at the fork.
    timed = ["/usr/bin/time", "-f", "peak %M", *command, "-f", "case.dml"]
    done = subprocess.run(timed, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    seconds = [float(text) for text in re.findall(r"^seconds (\S+)", done.stdout, re.MULTILINE)]
    if len(seconds) != script.count("start = time()"):
        raise SystemExit(done.stdout[-3000:])
    return seconds, 1024 * int(re.findall(r"^peak (\d+)", done.stdout, re.MULTILINE)[-1])


def time_hoplop(hoplop: list[str], case: Case, folder: Path, repeat: int) -> tuple[float, int]:
    runs = []
    for _ in range(repeat):
        with tempfile.TemporaryDirectory(dir=folder) as out:
            runs.append(run(hoplop, script_of([case], out), folder))
    return min(seconds[0] for seconds, _ in runs), max(peak for _, peak in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="run the cases whose names hold all of these")
    parser.add_argument("--hoplop", required=True)
    parser.add_argument("--systemds")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    hoplop = [os.path.abspath(options.hoplop)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        every = make_cases(folder, options.scale)
        cases = [case for case in every if all(word in case.name for word in options.words)]
        needed = {case.name.replace("read", "write") for case in cases if case.name.startswith("read")}
        run(hoplop, script_of([case for case in every if case.name in needed], "input"), folder)
        os.sync()
        idle = run(hoplop, "print(1)", folder)[1]
        ours = [time_hoplop(hoplop, case, folder, options.repeat) for case in cases]
        rivals = [case for case in cases if case.has_rival and options.systemds]
        command = [*shlex.split(options.systemds or ""), "-exec", "singlenode"]
        seconds = run(command, script_of(rivals, "theirs"), folder)[0] if rivals else []
        theirs = {case.name: time for case, time in zip(rivals, seconds, strict=True)}
        print(f"{'':22}{'Hoplop':>8}{'SystemDS':>10}{'ratio':>7}{'memory':>8}")
        for case, (time, peak) in zip(cases, ours, strict=True):
            rival = f"{theirs[case.name]:10.3f}{theirs[case.name] / time:7.1f}" if case.name in theirs else " " * 17
            print(f"{case.name:22}{time:8.3f}{rival}{(peak - idle) / case.result_bytes:8.2f}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Run the script tests: each NAME.dml must print what NAME.out holds.

A case runs in a scratch folder with a copy of the `data/` and `lib/` folders beside it, once with the default
settings and once with `-optlevel 0`. One that does not fail must also pass `-check` without a warning.
Comment lines in it steer the test:

    # args: -nvargs n=3   more words for the command line
    # tolerance: 1e-6     the relative tolerance for numbers with a point or an exponent (default 1e-9)
    # exact               compare the text byte for byte
    # fails: line 4       must exit with 1 and name that line on stderr (`# fails` alone: any line)
    # error: TEXT         stderr must hold this text
    # quiet               stderr must be empty
    # contains: TEXT      stdout must hold this text
    # lacks: TEXT         stdout must not hold this text
    # once                run only with the default settings
    # local               leave the case out when running on ranks

`error`, `contains` and `lacks` may be repeated. A case with `fails`, `contains` or `lacks` needs no NAME.out.
"""

import argparse
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

SUPPORT_FOLDERS = ("data", "lib")
DIRECTIVE = re.compile(r"# (args|tolerance|exact|fails|error|quiet|contains|lacks|once|local)(?:: *(.*?))?\s*")
REAL_NUMBER = re.compile(r"(-?\d+(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]?\d+))")
# The tests start more ranks than there are cores, perhaps as root in a container.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


@dataclass
class Case:
    script: Path
    directives: dict[str, list[str]]

    @staticmethod
    def load(script: Path) -> "Case":
        directives: dict[str, list[str]] = {}
        for line in script.read_text(errors="replace").splitlines():
            if found := DIRECTIVE.fullmatch(line):
                directives.setdefault(found[1], []).append(found[2] or "")
        return Case(script, directives)

    def all(self, directive: str) -> list[str]:
        return self.directives.get(directive, [])


def find_scripts(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for script in sorted(path.rglob("*.dml")):
            if not any(folder in SUPPORT_FOLDERS for folder in script.relative_to(path).parent.parts):
                yield script


def lines_agree(got: str, want: str, tolerance: float) -> bool:
    got_pieces, want_pieces = REAL_NUMBER.split(got.rstrip()), REAL_NUMBER.split(want.rstrip())
    return got_pieces[::2] == want_pieces[::2] and all(
        math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=tolerance / 100)
        for a, b in zip(got_pieces[1::2], want_pieces[1::2], strict=True)
    )


def output_faults(case: Case, stdout: str) -> Iterator[str]:
    yield from (f"stdout lacks {text!r}" for text in case.all("contains") if text not in stdout)
    yield from (f"stdout holds {text!r}" for text in case.all("lacks") if text in stdout)
    expected = case.script.with_suffix(".out")
    if not expected.exists():
        if not case.directives.keys() & {"fails", "contains", "lacks"}:
            yield f"there is no {expected.name}"
        return
    tolerance = float((case.all("tolerance") or ["1e-9"])[0])
    got_lines, want_lines = (text.rstrip("\n").split("\n") for text in (stdout, expected.read_text(errors="replace")))
    for number, (got, want) in enumerate(zip_longest(got_lines, want_lines), 1):
        if got != want and (None in (got, want) or case.all("exact") or not lines_agree(got, want, tolerance)):
            yield f"line {number} of stdout is {got!r:.200}, not {want!r:.200}"


def faults(case: Case, run: subprocess.CompletedProcess[str]) -> Iterator[str]:
    status = 1 if case.all("fails") else 0
    if run.returncode != status:
        yield f"exit status {run.returncode}, not {status}: {run.stderr:.500}"
    lines = [f"{case.script.name}:{text.removeprefix('line').strip()}:" for text in case.all("fails") if text]
    yield from (
        f"stderr lacks {text!r}: {run.stderr:.500}" for text in lines + case.all("error") if text not in run.stderr
    )
    if case.all("quiet") and run.stderr:
        yield f"stderr is not empty: {run.stderr:.500}"
    yield from output_faults(case, run.stdout)


def execute(case: Case, command: list[str], seconds: int) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(case.script, scratch)
        for name in SUPPORT_FOLDERS:
            if (case.script.parent / name).is_dir():
                shutil.copytree(case.script.parent / name, Path(scratch, name))
        # `timeout` ends mpirun gently, so that it takes its ranks along; the status is then 124.
        arguments = " ".join(case.all("args"))
        words = ["timeout", "-k", "5", str(seconds), *command, "-f", case.script.name]
        return subprocess.run(
            words + shlex.split(arguments),
            cwd=scratch,
            env=os.environ | MPI_ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )


def false_alarm(case: Case, command: list[str], seconds: int) -> str | None:
    if case.all("fails") or "-check" in " ".join(case.all("args")):
        return None
    run = execute(case, [*command, "-check"], seconds)
    if run.returncode != 0 or ": warning: " in run.stderr:
        return f"{case.script} -check: a false alarm, with exit status {run.returncode}: {run.stderr:.500}"
    return None


def first_fault(case: Case, command: list[str], seconds: int) -> str | None:
    for options in [[]] if case.all("once") else [[], ["-optlevel", "0"]]:
        for fault in faults(case, execute(case, command + options, seconds)):
            return f"{' '.join([str(case.script), *options])}: {fault}"
    return None if command[0] == "mpirun" else false_alarm(case, command, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "paths", nargs="*", type=Path, default=[Path(__file__).parent / "scripts"], help="cases or folders"
    )
    parser.add_argument("--hoplop", type=Path, required=True, help="the program to test")
    parser.add_argument("--ranks", type=int, help="run under mpirun on this many ranks, with -exec mpi")
    parser.add_argument("--options", default="", help="more words for every run, as in --options='-blocksize 2'")
    parser.add_argument("--jobs", type=int, default=2, help="cases to run at a time")
    parser.add_argument("--timeout", type=int, default=120, help="seconds for one run")
    arguments = parser.parse_args()

    command = [str(arguments.hoplop.resolve()), *shlex.split(arguments.options)]
    cases = [Case.load(script) for script in find_scripts(arguments.paths)]
    if arguments.ranks:
        command = ["mpirun", "-n", str(arguments.ranks), *command, "-exec", "mpi"]
        cases = [case for case in cases if not case.all("local")]
    failed = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for fault in filter(None, pool.map(lambda case: first_fault(case, command, arguments.timeout), cases)):
            failed += 1
            print("FAIL", fault, flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 0 if cases and not failed else 1


if __name__ == "__main__":
    sys.exit(main())

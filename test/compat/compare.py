#!/usr/bin/env python3
"""Run SystemDS's own library and nn scripts on Hoplop and on SystemDS, and compare the results.

The scripts are unpacked from the jar into a temporary folder. Each call in this folder (see cases.py) runs on SystemDS,
on Hoplop, and on Hoplop with `-optlevel 0`. SystemDS comes from `pip install systemds==3.4.0 pyspark`, and needs a JDK.
"""

import argparse
import math
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from cases import FINISHED, Case, load_cases
from systemds import SystemDS

HERE = Path(__file__).resolve().parent
VALUE = re.compile(r"^@begin (.*?)\n(.*?)\n@end\n", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
GROUPS = {
    "library functions": ("scripts/builtin", ""),
    "nn layers": ("scripts/nn/layers", "layers/"),
    "nn optimizers": ("scripts/nn/optim", "optim/"),
}
NOT_CALLABLE = {"xdummy1", "xdummy2"}


@dataclass
class Outcome:
    values: dict[str, list[str]]
    error: str | None

    @staticmethod
    def parse(case: Case, stdout: str, stderr: str = "") -> "Outcome":
        stdout, _, failure = stdout.partition("@failed ")
        values = defaultdict(list)
        for expression, text in VALUE.findall(stdout):
            values[expression].append(text)
        if case.compares_stdout:
            # SystemDS may reorder prints, and ends with a footer.
            lines = VALUE.sub("", stdout.split("SystemDS Statistics:")[0]).splitlines()
            values["stdout"] = ["\n".join(sorted(filter(None, lines)))]
        failed = failure or FINISHED not in stdout
        return Outcome(values, (failure or stderr or "no output").strip() if failed else None)


def text_difference(got: str, want: str, tolerance: float) -> str | None:
    got_lines, want_lines = got.strip().splitlines(), want.strip().splitlines()
    if len(got_lines) != len(want_lines):
        return f"{len(got_lines)} lines, not {len(want_lines)}"
    for number, (got_line, want_line) in enumerate(zip(got_lines, want_lines, strict=True), 1):
        a, b = NUMBER.split(got_line.rstrip()), NUMBER.split(want_line.rstrip())
        if a[::2] != b[::2] or not all(
            math.isclose(float(x), float(y), rel_tol=tolerance, abs_tol=tolerance / 10)
            for x, y in zip(a[1::2], b[1::2], strict=True)
        ):
            return f"line {number} is {got_line!r:.150}, not {want_line!r:.150}"
    return None


def difference(got: Outcome, want: Outcome, tolerance: float) -> str | None:
    if got.error:
        return f"fails: {got.error:.600}"
    if not want.values or {k: len(v) for k, v in got.values.items()} != {k: len(v) for k, v in want.values.items()}:
        return "other values are printed, or none"
    for expression, texts in want.values.items():
        for got_text, want_text in zip(got.values[expression], texts, strict=True):
            if found := text_difference(got_text, want_text, tolerance):
                return f"{expression}: {found}"
    return None


@dataclass
class Hoplop:
    command: list[str]
    folder: Path

    def outcome(self, case: Case, *options: str) -> Outcome:
        (self.folder / "case.dml").write_text(case.script)
        words = [*self.command, "-f", "case.dml", *options]
        run = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, errors="replace", check=False)
        return Outcome.parse(case, run.stdout, run.stderr or f"exit status {run.returncode}")


def verdict(case: Case, hoplop: Hoplop, systemds: SystemDS | None) -> str | None:
    """What is wrong with a case, if anything."""
    ours = hoplop.outcome(case)
    if ours.error and not systemds:
        return f"Hoplop fails: {ours.error:.600}"
    if not ours.error and (found := difference(hoplop.outcome(case, "-optlevel", "0"), ours, case.tolerance)):
        return f"-optlevel 0 against the default: {found}"
    if not systemds:
        return None
    theirs = Outcome.parse(case, systemds.output(case.script))
    if theirs.error:
        return f"SystemDS fails: {theirs.error:.300}" + (
            f"\n  and so does Hoplop: {ours.error:.300}" if ours.error else ""
        )
    found = difference(ours, theirs, case.tolerance)
    return found and f"Hoplop against SystemDS: {found}"


def print_counts(library: Path, matched: set[str], unmatched: set[str]) -> None:
    for title, (folder, prefix) in GROUPS.items():
        names = {prefix + path.stem for path in (library / folder).glob("*.dml")} - NOT_CALLABLE
        print(f"{title}: {len(names & matched - unmatched)} of {len(names)} match in every case")
        for label, others in (
            ("in some cases", names & matched & unmatched),
            ("in no case", names & unmatched - matched),
            ("without a case", names - matched - unmatched),
        ):
            if others:
                print(f"  {len(others)} {label}: {' '.join(sorted(others))}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="?", help="a regular expression for the names to check")
    parser.add_argument("--hoplop", type=Path, required=True, help="the program to test")
    parser.add_argument("--packages", type=Path, required=True, help="the site-packages folder that holds SystemDS")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/hoplop-compat", help="for its outputs")
    parser.add_argument("--options", default="", help="more words for every run of Hoplop")
    parser.add_argument("--shift", type=int, default=0, help="add this to the seeds, for other inputs")
    parser.add_argument("--alone", action="store_true", help="only compare Hoplop's two levels of optimization")
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one run")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cases = [
        case
        for case in load_cases(HERE, arguments.shift)
        if any(re.fullmatch(arguments.only or ".*", n) for n in case.names)
    ]
    matched: set[str] = set()
    unmatched: set[str] = set()
    surprises = 0
    with tempfile.TemporaryDirectory() as scratch:
        library, folder = Path(scratch, "library"), Path(scratch, "work")
        shutil.copytree(HERE / "support", folder)
        systemds = SystemDS(arguments.packages.resolve(), folder, arguments.cache, arguments.timeout)
        systemds.unpack_scripts(library)
        command = ["timeout", str(arguments.timeout), str(arguments.hoplop.resolve()), "-lib", str(library)]
        hoplop = Hoplop(command + shlex.split(arguments.options), folder)
        for case in cases:
            found = verdict(case, hoplop, None if arguments.alone else systemds)
            (unmatched if found else matched).update(case.names)
            if found:
                surprises += not case.known_cause
                print("known" if case.known_cause else "FAIL", *case.names, "-", case.known_cause or found, flush=True)
        systemds.close()
        if not (arguments.only or arguments.alone):
            print_counts(library, matched, unmatched)
    print(f"{len(cases)} cases, {surprises} with an unexplained difference")
    return 0 if cases and not surprises else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Time each native builtin on Hoplop and on its peers, and list the worst speed-up first.

Run this with a Python that has NumPy and SciPy. Each time is the best of several rounds of one call.
"""

import argparse
import importlib
import re
import shlex
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cases import ROWS
from inputs import SHAPES, VARIABLES

ROUND_SECONDS = 0.01
MODULES = {
    "np": "numpy",
    "la": "scipy.linalg",
    "sp": "scipy.sparse",
    "fft": "scipy.fft",
    "special": "scipy.special",
    "stats": "scipy.stats",
    "tricks": "numpy.lib.stride_tricks",
}

# The branch is never taken, but no optimizer can know that: it keeps the call alive and inside the loop.
DML_CASE = """
case{number} = function() {{
  {setup}
  never = time() == 0
  calls = 1
  rounds = 0
  best = 1e300
  while (rounds < {rounds}) {{
    start = time()
    for (call in 1:calls) {{
      {statement}
      if (never) {{
        {disturbance}
      }}
    }}
    elapsed = (time() - start) / 1e9
    best = min(best, elapsed / calls)
    if (elapsed < {round_seconds})
      calls = calls * 2
    else
      rounds = rounds + 1
  }}
  print("case {number} " + best)
}}
case{number}()
"""


@dataclass
class Case:
    dml: str
    numpy: str | None
    input: str
    hoplop: float | None = None
    peers: dict[str, float] = field(default_factory=dict)

    def speed_up(self) -> float:
        if self.hoplop is None:
            return 0
        return min(self.peers.values(), default=float("inf")) / self.hoplop


def names_in(code: str) -> set[str]:
    """The variables that `code` reads; quoted text, named parameters and functions are not among them."""
    return set(re.findall(r"\b[A-Za-z]\w*\b(?![=(])", re.sub(r"'.*?'", "", code)))


def variables_for(code: str, language: str) -> list[str]:
    """Those that `code` needs, directly or not, in the order of their definitions."""
    needed = names_in(code)
    for name in reversed(VARIABLES):
        if name in needed:
            needed |= names_in(getattr(VARIABLES[name], language))
    return [name for name in VARIABLES if name in needed]


def dml_of(number: int, case: Case, rounds: int) -> str:
    setup = [f"{name} = {value}" for name, value in SHAPES[case.input]._asdict().items()]
    setup += [f"{name} = {VARIABLES[name].dml}" for name in variables_for(case.dml, "dml")]
    statement = case.dml if case.dml.startswith("[") else f"R = {case.dml}"
    read = sorted(names_in(case.dml) & {"m", "n", *VARIABLES})
    results = re.findall(r"\bR\d?\b", statement)
    disturbance = [f"{name} = {name} * 2" for name in read] + [f"print(toString({name}))" for name in results]
    return DML_CASE.format(
        number=number,
        setup="; ".join(setup),
        statement=statement,
        disturbance="; ".join(disturbance),
        rounds=rounds,
        round_seconds=ROUND_SECONDS,
    )


def time_dml(command: str, cases: list[Case], rounds: int) -> dict[int, float]:
    """Runs the cases in one process, and gives the seconds by position."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "bench.dml"
        script.write_text("".join(dml_of(number, case, rounds) for number, case in enumerate(cases)))
        run = subprocess.run([*shlex.split(command), "-f", str(script)], capture_output=True, text=True, check=False)
    seconds = {
        int(number): float(value) for number, value in re.findall(r"^case (\d+) (\S+)$", run.stdout, re.MULTILINE)
    }
    if len(seconds) < len(cases):
        print(f"{command} failed at {cases[len(seconds)].dml}:\n{(run.stdout + run.stderr)[-800:]}", file=sys.stderr)
    return seconds


def time_twin(code: str, scope: dict[str, Any], rounds: int) -> float:
    for name in variables_for(code, "numpy"):
        if name not in scope:
            scope[name] = eval(VARIABLES[name].numpy, scope)
    timer = timeit.Timer(code, globals=scope)
    calls = 1
    while (elapsed := timer.timeit(calls)) < ROUND_SECONDS:
        calls *= 2
    return min([elapsed, *timer.repeat(rounds - 1, calls)]) / calls


def time_twins(cases: list[Case], rounds: int) -> None:
    modules = {name: importlib.import_module(module) for name, module in MODULES.items()}
    modules["np"].seterr(all="ignore")
    for name, shape in SHAPES.items():
        scope: dict[str, Any] = {**modules, **shape._asdict(), "rng": modules["np"].random.default_rng(1)}
        for case in cases:
            if case.input == name and case.numpy:
                case.peers["NumPy"] = time_twin(case.numpy, scope, rounds)


def describe_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "us") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.1f} {unit}"


def print_table(cases: Iterable[Case]) -> None:
    print(f"{'speed-up':>8} {'Hoplop':>10} {'NumPy':>10} {'SystemDS':>10}  {'input':<9} expression")
    for case in sorted(cases, key=Case.speed_up):
        ratio = "failed" if case.hoplop is None else f"{case.speed_up():.2f}" if case.peers else "-"
        times = [case.hoplop, case.peers.get("NumPy"), case.peers.get("SystemDS")]
        print(f"{ratio:>8}", *(f"{describe_seconds(t):>10}" for t in times), f" {case.input:<9} {case.dml[:70]}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that picks DML expressions")
    parser.add_argument("--input", action="append", choices=SHAPES, help="only this input; may be repeated")
    parser.add_argument("--hoplop", default=str(Path(__file__).parents[2] / "build/hoplop"), metavar="COMMAND")
    parser.add_argument("--systemds", metavar="COMMAND", help="race SystemDS in the cases that have no NumPy twin")
    parser.add_argument("--both", action="store_true", help="race SystemDS in the other cases too")
    parser.add_argument("--rounds", type=int, default=4)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    cases = [
        Case(row.dml, row.numpy, name)
        for row in ROWS
        for name in row.inputs.split()
        if re.search(options.pattern, row.dml) and name in (options.input or SHAPES)
    ]
    for case in cases:
        case.hoplop = time_dml(options.hoplop, [case], options.rounds).get(0)
    waiting = [case for case in cases if options.systemds and (options.both or not case.numpy)]
    while waiting:
        # The extra rounds let the JVM warm up. After a case that fails, a new process goes on with the next.
        done = time_dml(options.systemds, waiting, 2 * options.rounds)
        for position, seconds in done.items():
            waiting[position].peers["SystemDS"] = seconds
        waiting = waiting[len(done) + 1 :]
    time_twins(cases, options.rounds)  # Last, because NumPy's idle threads spin for a while.
    print_table(cases)
    return int(any(case.hoplop is None for case in cases))


if __name__ == "__main__":
    sys.exit(main())

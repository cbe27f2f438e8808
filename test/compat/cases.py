"""Reads the files of calls in this folder.

A file starts with inputs that all of its cases share. Comment lines steer the rest:

    ## NAME...          starts a case that checks these library functions, or files of nn such as layers/relu
    ## each NAME...     starts one case for each name, with the name in place of EACH
    #> A; sum(B)        prints these values, which the two systems must agree on
    #> stdout           compares the lines that the function itself prints, in any order
    # tolerance: 1e-4   the relative tolerance for numbers (default 1e-7)
    # differs: CAUSE    a known exception
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FINISHED = "@finished"


@dataclass(frozen=True)
class Case:
    names: tuple[str, ...]
    script: str
    tolerance: float
    compares_stdout: bool
    known_cause: str | None


def print_statements(directive: re.Match[str]) -> str:
    shown = [expression.strip() for expression in directive[1].split(";")]
    return " ".join(
        f'print("@begin {expression.replace(chr(34), "")}\\n" + toString({expression}, decimal=10) + "\\n@end");'
        for expression in shown
        if expression != "stdout"
    )


def make_case(names: list[str], inputs: str, body: str) -> Case:
    tolerance = re.search(r"^# tolerance: (.*)", body, re.MULTILINE)
    cause = re.search(r"^# differs: (.*)", body, re.MULTILINE)
    script = re.sub(r"#> (.*)", print_statements, inputs + body) + f'\nprint("{FINISHED}")\n'
    return Case(
        names=tuple(names),
        script=script,
        tolerance=float(tolerance[1]) if tolerance else 1e-7,
        compares_stdout="#> stdout" in body,
        known_cause=cause[1] if cause else None,
    )


def with_seeds_shifted(text: str, shift: int) -> str:
    return re.sub(r"(?<=seed=)\d+", lambda seed: str(int(seed[0]) + shift), text)


def load_cases(folder: Path, seed_shift: int) -> Iterator[Case]:
    for path in sorted(folder.glob("*.dml")):
        inputs, *sections = re.split(r"^## ", with_seeds_shifted(path.read_text(), seed_shift), flags=re.MULTILINE)
        for section in sections:
            marker, body = section.split("\n", 1)
            names = marker.split()
            if names[0] == "each":
                yield from (make_case([name], inputs, body.replace("EACH", name)) for name in names[1:])
            else:
                yield make_case(names, inputs, body)

#!/usr/bin/env python3
"""Run the examples in README.md and docs/*.md, and compare what they print with what the page shows.

A page runs from top to bottom in a scratch folder, with `hoplop` on the PATH. The word after the fence says what
a block is:

    console          lines `$ COMMAND` for bash, each followed by what it prints; a backslash continues a command
    r                a script that must run; an `output` block right after it is what it prints
    prompt           lines `> ENTRY` and `+ MORE` for one session of the prompt, each followed by what it prints
    ANY file=NAME    saved under that name

Other blocks, such as `sh` and `r fragment`, do not run. In what is printed, stdout and stderr are joined, and `...`
stands for any text within a line or, alone on its line, for any lines.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from run_scripts import MPI_ENVIRONMENT

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(.*)\n((?:.*\n)*?)```\n(?:\s*^```output\n((?:.*\n)*?)```\n)?", re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ENTRY = re.compile(r"^[>+] (.*\n)", re.MULTILINE)


@dataclass
class Example:
    command: str
    shown: str | None  # If the page shows nothing, the command only has to succeed.
    typed: str = ""


def examples_in(kind: str, text: str, output: str | None) -> Iterator[Example]:
    if saved := re.search(r"\bfile=([\w.]+)", kind):
        yield Example(f"cat >{saved[1]}", None, text)
    elif kind == "r":
        yield Example("cat >example.dml && hoplop example.dml", output, text)
    elif kind == "prompt":
        yield Example("hoplop -i", ENTRY.sub("", text), "".join(ENTRY.findall(text)))
    elif kind == "console":
        yield from (Example(command, shown) for command, shown in COMMAND.findall(text))


def matches(printed: str, shown: str) -> bool:
    def line_pattern(line: str) -> str:
        return r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"

    lines = "".join(line.rstrip() + "\n" for line in printed.rstrip().splitlines())
    return re.fullmatch("".join(map(line_pattern, shown.rstrip().splitlines())), lines) is not None


def fault_of(example: Example, folder: Path, hoplop: Path) -> str | None:
    run = subprocess.run(
        ["timeout", "-k", "5", "120", "bash", "-c", example.command],
        cwd=folder,
        env=os.environ | MPI_ENVIRONMENT | {"PATH": f"{hoplop.parent}:{os.environ['PATH']}"},
        input=example.typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    is_right = run.returncode == 0 if example.shown is None else matches(run.stdout, example.shown)
    return None if is_right else f"`{example.command}` ended with status {run.returncode}, and printed:\n{run.stdout}"


def run_page(page: Path, hoplop: Path) -> list[str | None]:
    """For each example, its fault or None."""
    text = page.read_text()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            for example in examples_in(*block.groups()):
                fault = fault_of(example, Path(scratch), hoplop)
                results.append(fault and f"{page}:{line}: {fault}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path, default=[ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
    parser.add_argument("--hoplop", type=Path, default=ROOT / "build/hoplop", help="the program to test")
    arguments = parser.parse_args()

    with ThreadPoolExecutor(2) as pool:
        pages = pool.map(lambda page: run_page(page, arguments.hoplop.resolve()), arguments.pages)
        results = [result for page in pages for result in page]
    faults = list(filter(None, results))
    for fault in faults:
        print("FAIL", fault)
    print(f"{len(results) - len(faults)} examples passed, {len(faults)} failed")
    return 0 if results and not faults else 1


if __name__ == "__main__":
    sys.exit(main())

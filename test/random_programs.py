#!/usr/bin/env python3
"""Runs seeded random DML programs under two commands and reports where their output differs.

    random_programs.py --count 500 'build/hoplop -optlevel 0' build/hoplop

Programs mix shapes, sparsity, NaN, loops, calls, indexing and mistakes. The generator knows how far rounding can
move each value, and so never feeds a rounded one to a comparison or a division.
"""

import argparse
import math
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

PROGRAMS_PER_SCRIPT = 25
WHOLE, REPEATABLE, ROUNDED = range(3)  # Small integers; the same bits under any plan; equal up to rounding.

PRELUDE = """
report = function(string label, matrix[double] M, double tolerance) {
  if (length(M) == 0) { print(label + " " + nrow(M) + "x" + ncol(M)) } else {
    F = replace(target=replace(target=replace(target=M, pattern=NaN, replacement=0), pattern=Inf, replacement=0),
                pattern=-Inf, replacement=0)
    weighted = sum(F * (seq(1, nrow(M)) %% 7 + 1) * t(seq(1, ncol(M)) %% 3 + 1))
    print(label + " " + nrow(M) + "x" + ncol(M) + " " + sum(is.nan(M)) + " " + sum(M == Inf) + " " + sum(M == -Inf)
          + " ~ " + weighted + " " + tolerance)
  }
}
blend = function(matrix[double] A, matrix[double] B, double k = 2) return (matrix[double] C) { C = A * k - B }
clipped = function(matrix[double] A, int limit) return (matrix[double] A) { if (limit > 0) A = min(A, limit) }
"""


@dataclass(frozen=True)
class Expr:
    text: str
    rows: int
    cols: int
    bound: float  # On the magnitude of its finite cells.
    level: int = WHOLE


def made(text, rows, cols, bound, *parts, level=WHOLE):
    level = max([level, *(part.level for part in parts)])
    return Expr(text, rows, cols, bound, max(level, REPEATABLE) if bound > 1e9 else level)


def summed(text, rows, cols, bound, *parts):
    """Sums of whole numbers are exact in any order; other sums are not."""
    exact = bound < 1e9 and all(part.level == WHOLE for part in parts)
    return Expr(text, rows, cols, bound, WHOLE if exact else ROUNDED)


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed = seed
        self.lines = []
        self.setup = []
        self.variables = []
        self.names = 0
        self.counter = None  # The loop variable, which runs from 1 to at most 6.
        self.special = self.random.random() < 0.3
        tall = self.pick(1, 2, 9, 40, 150, 530, 1100, 2300)
        self.sizes = [tall, self.pick(1, 2, 3, 8, 13, 33, 140 if tall <= 150 else 5), self.pick(1, 4, 17)]
        if self.random.random() < 0.15:
            self.sizes[:2] = self.pick((130, 140), (3, 9000), (200, 200))

    def pick(self, *choices):
        return self.random.choice(choices)

    def new_name(self):
        self.names += 1
        return f"V{self.names}"

    def source(self, rows, cols):
        name, seed = self.new_name(), self.random.randrange(10**6)
        low, sparsity = self.pick(-3, -3, 0.6), self.pick(1, 1, 0.5, 0.05, 0.01, 0)
        self.setup.append(
            f"{name} = round(rand(rows={rows}, cols={cols}, min={low}, max=3, sparsity={sparsity}, seed={seed}))"
        )
        if self.special and self.random.random() < 0.4:
            cell = f"{self.random.randint(1, rows)}, {self.random.randint(1, cols)}"
            self.setup.append(f"{name}[{cell}] = {self.pick('NaN', 'Inf', '-Inf')}")
        self.variables.append(Expr(name, rows, cols, 3))
        return self.variables[-1]

    def leaf(self, rows, cols, level):
        fitting = [
            v for v in self.variables if (v.rows, v.cols) == (rows, cols) and v.level <= level and v.bound < 1e12
        ]
        return self.pick(*fitting[-3:]) if fitting and self.random.random() < 0.85 else self.source(rows, cols)

    def scalar(self, depth, level):
        choice = self.random.random()
        if choice < 0.15 and self.counter:
            return Expr(self.counter, 1, 1, 6)
        if choice < 0.75 or depth <= 0:
            return Expr(self.pick("0", "1", "2", "2", "3", "(-1)", "k"), 1, 1, 3)
        x = self.matrix(*self.sizes[:2], depth - 1, WHOLE)
        if choice < 0.82:
            cell = self.leaf(*self.sizes[:2], level)
            return replace(cell, text=f"as.scalar({cell.text}[{self.random.randint(1, cell.rows)}, 1] * 1 + 0)")
        result = summed(f"{self.pick('sum', 'sum', 'max', 'min')}({x.text})", 1, 1, x.bound * x.rows * x.cols, x)
        return result if result.level <= level else Expr("2", 1, 1, 2)

    def matrix(self, rows, cols, depth, level=ROUNDED):
        if depth > 0:
            forms = [self.arithmetic] * 5 + [self.stepwise, self.smooth, self.idiom, self.aggregate, self.reorganized]
            result = self.pick(*forms, self.product, self.product, self.product_idiom)(rows, cols, depth - 1, level)
            if result and result.level <= level and result.bound < 1e30:
                return result
        return self.leaf(rows, cols, level)

    def operands(self, rows, cols, depth, level):
        x = self.matrix(rows, cols, depth, level)
        shape = self.pick((rows, cols), (rows, cols), (rows, cols), (rows, 1), (1, cols), None, None)
        if shape:
            return x, self.matrix(*shape, depth, level)
        s = self.scalar(depth, level)
        return self.pick((x, s), (s, x))

    def arithmetic(self, rows, cols, depth, level):
        x, y = self.operands(rows, cols, depth, level)
        op = self.pick("+", "-", "*", "*", "min", "max")
        # Times infinity, the rounding of a near-zero would decide between NaN and either sign.
        if op == "*" and ROUNDED in (x.level, y.level):
            return None
        text = f"{op}({x.text}, {y.text})" if op[0] == "m" else f"({x.text} {op} {y.text})"
        return made(text, rows, cols, x.bound * y.bound if op == "*" else x.bound + y.bound, x, y)

    def stepwise(self, rows, cols, depth, level):
        x, y = self.operands(rows, cols, depth, REPEATABLE)
        if self.random.random() < 0.25:
            a, b = self.matrix(rows, cols, depth, level), self.scalar(0, WHOLE)
            return made(f"ifelse({x.text} > {y.text}, {a.text}, {b.text})", rows, cols, a.bound + b.bound, a)
        return Expr(f"({x.text} {self.pick('<', '<=', '>', '==', '!=', '&', '|')} {y.text})", rows, cols, 1)

    def smooth(self, rows, cols, depth, level):
        x, y = self.matrix(rows, cols, depth, WHOLE), self.matrix(*self.pick((rows, cols), (rows, 1)), depth, WHOLE)
        forms = ("({x} / {y})", "({x} / (abs({y}) + 1))", "({x} * log({y}))", "sqrt({x})", "(1 / (1 + exp(-{x})))",
                 "tanh({x})", "({x} %% 3)", "log(abs({x}) + 1)")  # fmt: skip
        return made(self.pick(*forms).format(x=x.text, y=y.text), rows, cols, 30 * x.bound + 3, level=REPEATABLE)

    def idiom(self, rows, cols, depth, level):
        x, y = (self.matrix(rows, cols, depth, min(level, REPEATABLE)) for _ in range(2))
        forms = ("({x} ^ 2)", "({x} + k * {y})", "({x} - {y} * 3)", "(2 * {y} + {x})", "(1 - {x} * {y})",
                 "({x} * (1 - {x}))", "(({x} > 0) * {y})", "({y} * ({x} > 0))", "blend({x}, {y})", "clipped({x}, 2)",
                 "t(t({x}))", "replace(target={x}, pattern=0, replacement=2)", "(-{x})", "abs({x})")  # fmt: skip
        return made(self.pick(*forms).format(x=x.text, y=y.text), rows, cols, (x.bound + y.bound + 3) ** 2, x, y)

    def aggregate(self, rows, cols, depth, level):
        if 1 not in (rows, cols):
            u, v = self.matrix(rows, 1, depth, WHOLE), self.matrix(1, cols, depth, WHOLE)
            return made(
                f'outer({u.text}, {v.text}, "{self.pick("+", "*", "==", "<")}")',
                rows,
                cols,
                (u.bound + 1) * (v.bound + 1),
            )
        margin, other = "row" if cols == 1 else "col", self.inner_size(max(rows, cols))
        x = self.matrix(*((rows, other) if cols == 1 else (other, cols)), depth, level)
        how = self.pick("Sums", "Sums", "Mins", "Maxs", "Means", "Vars", "IndexMax" if cols == 1 else "Sums")
        text = f"{margin}{how}({x.text})"
        if how == "IndexMax":
            return Expr(text, rows, cols, other) if x.level < ROUNDED else None
        if how in ("Means", "Vars"):
            return Expr(text, rows, cols, 4 * x.bound**2 + 1, ROUNDED)
        return summed(text, rows, cols, x.bound * other, x) if how == "Sums" else made(text, rows, cols, x.bound, x)

    def inner_size(self, beside):
        return self.pick(*[size for size in self.sizes if size * beside <= 45000] or [2])

    def product(self, rows, cols, depth, level):
        inner = self.inner_size(max(rows, cols))

        def factor(r, c):
            if self.random.random() < 0.6:
                return self.matrix(r, c, depth, min(level, REPEATABLE))
            x = self.matrix(c, r, depth, min(level, REPEATABLE))
            return replace(x, text=f"t({x.text})")

        x, y = factor(rows, inner), factor(inner, cols)
        return summed(f"({x.text} %*% {y.text})", rows, cols, x.bound * y.bound * inner, x, y)

    def product_idiom(self, rows, cols, depth, level):
        x, v = self.matrix(rows, cols, depth, WHOLE), self.matrix(rows, 1, depth, WHOLE)
        forms = ["(diag({v}) %*% {x})", "(table(seq(1, {n}), rev(seq(1, {n})), {n}, {n}) %*% {x})",
                 "({x} + sum(removeEmpty(target=diag({v}), margin='rows') %*% {x}))"]  # fmt: skip
        if rows <= 200:
            forms += [
                "({x} + diag({x} %*% t({x})))",
                "({x} - trace({x} %*% t({x} + 1)))",
                "({x} + sum({v} %*% t({v} - 1) %*% {x}))",
            ]
        bound = (x.bound + v.bound + 1) ** 3 * rows * rows * cols
        return summed(self.pick(*forms).format(x=x.text, v=v.text, n=rows), rows, cols, bound)

    def reorganized(self, rows, cols, depth, level):
        choice = self.random.random()
        if choice < 0.25 and cols > 1:
            left = self.random.randint(1, cols - 1)
            x, y = self.matrix(rows, left, depth, level), self.matrix(rows, cols - left, depth, level)
            return made(f"cbind({x.text}, {y.text})", rows, cols, x.bound + y.bound, x, y)
        if choice < 0.4:
            x = self.matrix(rows, cols, depth, level)
            return replace(x, text=f"rev({x.text})")
        more_rows, more_cols = self.pick(0, 0, 6), self.pick(0, 2)
        x = self.matrix(rows + more_rows, cols + more_cols, depth if more_rows == 0 else 0, level)
        top, left = self.pick("1", "3", self.counter or "2"), self.random.randint(1, more_cols + 1)
        down = f"{top}:({top} + {rows - 1})" if more_rows else self.pick("", f"1:{rows}")
        return made(f"{x.text}[{down}, {left}:{left + cols - 1}]", rows, cols, x.bound, x)

    def shape(self):
        tall, wide, thin = self.sizes
        return self.pick((tall, wide), (tall, wide), (tall, wide), (tall, 1), (wide, thin), (1, wide), (1, 1))

    def report(self, x):
        tolerance = 0 if x.level == WHOLE and x.bound < 1e6 else 1e-12 * x.bound * x.rows * x.cols
        self.lines.append(f'report("{self.seed}:{len(self.lines)}", {x.text}, {tolerance})')

    def assign(self):
        x, name = self.matrix(*self.shape(), self.random.randint(1, 4)), self.new_name()
        self.lines.append(f"{name} = {x.text}")
        self.variables.append(replace(x, text=name))

    def write_part(self):
        target = self.leaf(*self.sizes[:2], ROUNDED)
        row, col = self.random.randint(1, target.rows), self.random.randint(1, target.cols)
        index, shape = self.pick(
            (f"{row}, ", (1, target.cols)), (f", {col}", (target.rows, 1)), (f"{row}, {col}", (1, 1))
        )
        part = self.matrix(*shape, 2, REPEATABLE)
        self.lines.append(f"{target.text}[{index}] = ({part.text} > 0) * 3")
        self.variables[self.variables.index(target)] = replace(target, bound=max(target.bound, 3))

    def loop(self):
        total, (rows, cols) = self.new_name(), self.shape()
        self.lines += [f"{total} = matrix(0, {rows}, {cols})", f"for (i in 1:{self.pick(2, 3, 6)}) {{"]
        self.counter = "i"
        for _ in range(self.random.randint(0, 3)):
            self.statement()
        term = self.matrix(rows, cols, 3)
        self.lines += [f"{self.pick('', '', 'if (i != 2) ')}{total} = {total} + {term.text}", "}"]
        self.counter = None
        self.variables.append(made(total, rows, cols, 6 * term.bound, term))

    def statement(self):
        choice = self.random.random()
        if choice < 0.12 and not self.counter:
            self.loop()
        elif choice < 0.24:
            self.write_part()
        elif choice < 0.32:
            self.lines.append(f'print("{self.seed} " + ({self.scalar(3, WHOLE).text} + 0.0))')
        else:
            self.assign()

    def mistake(self):
        x = self.leaf(*self.sizes[:2], ROUNDED)
        wrong = self.source(x.rows + 2, x.cols + 2).text
        form = self.pick(
            "{x} + {w}", "{x} - 2 * {w}", "{x} %*% {w}[1:(ncol({x}) + 1), ]", "{x}[nrow({w}), ]", "cbind({x}, {w})"
        )
        name = self.new_name()
        self.lines.append(f"{name} = " + form.format(x=x.text, w=wrong))
        if self.random.random() < 0.7:
            self.variables.append(replace(x, text=name))

    def function(self, with_mistake):
        count = self.random.randint(2, 7)
        mistake_at = self.random.randrange(count) if with_mistake else -1
        for i in range(count):
            self.statement()
            if i == mistake_at:
                self.mistake()
        for variable in self.random.sample(self.variables[-4:], min(len(self.variables), self.pick(1, 2))):
            self.report(variable)
        # The branch ends the block, so that the rest is planned for the formats that the sources really have.
        pause = ["if (k > 9) print(k)"] if self.random.random() < 0.8 else []
        body = "\n  ".join(self.setup + pause + self.lines)
        return f"p{self.seed} = function(int k) {{\n  {body}\n}}\np{self.seed}(2)\n"


def same_line(a, b):
    (head_a, _, tail_a), (head_b, _, tail_b) = a.partition(" ~ "), b.partition(" ~ ")
    if head_a != head_b or tail_a == tail_b:
        return head_a == head_b
    (x, tolerance), (y, _) = map(float, tail_a.split()), map(float, tail_b.split())
    return math.isclose(x, y, abs_tol=21 * tolerance, rel_tol=1e-12)


def outcome(command, script):
    run = subprocess.run([*command, "-f", str(script)], capture_output=True, text=True, timeout=300, check=False)
    errors = [":".join(line.split(":")[:2]) for line in run.stderr.splitlines() if ": error: " in line]
    return [*run.stdout.splitlines(), f"status {run.returncode} {errors[:1]}"]


def check_script(seeds, commands, folder):
    """The first difference, if any. In half of the scripts the last program holds a mistake."""
    with_mistake = seeds[0] // PROGRAMS_PER_SCRIPT % 2 == 1
    script = folder / f"programs_{seeds[0]}.dml"
    script.write_text(PRELUDE + "".join(Program(seed).function(with_mistake and seed == seeds[-1]) for seed in seeds))
    first, second = (outcome(command, script) for command in commands)
    for a, b in zip(first, second, strict=False):  # The shorter ends in its status, which then differs.
        if not same_line(a, b):
            return f"{script}: {a!r} against {b!r}"
    if not first[-1].startswith(f"status {int(with_mistake)}"):
        return f"{script}: both end with {first[-1]}"
    script.unlink()
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commands", nargs=2, type=shlex.split)
    parser.add_argument("--count", type=int, default=500, help="the number of programs")
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    options = parser.parse_args()
    folder, failed = Path(tempfile.mkdtemp(prefix="hoplop-programs-")), 0
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, options.count, PROGRAMS_PER_SCRIPT):
        if difference := check_script(seeds[start : start + PROGRAMS_PER_SCRIPT], options.commands, folder):
            failed += 1
            print("FAIL", difference, flush=True)
    if not failed:
        folder.rmdir()
    print(f"{options.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

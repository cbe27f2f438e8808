#!/usr/bin/env python3
"""Time the library's main algorithms on Hoplop, SystemDS and scikit-learn, and print a Markdown table.

    time_library.py --hoplop build/hoplop --systemds PATH --python PATH --cache peers.json

Only the training call is timed, once, in a fresh process. Each contender gets the same data, and its model is scored
by the same loss. `--python` needs scikit-learn and Polars.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TUNINGS = {
    "codegen": "<sysds.codegen.enabled>true</sysds.codegen.enabled>",
    "blas": "<sysds.native.blas>auto</sysds.native.blas>",
}
SCORES = "(cbind(X, matrix(1, nrow(X), 1)) %*% B)"
TYPES = "ctypes=cbind(matrix(1, 1, ncol(X)), matrix(2, 1, 1))"

DATA = 'source("data.dml") as data\n[X, y] = data::{data}({rows}, {sparse})\n'
# An empty loop keeps SystemDS from moving work across the clock.
TRAIN = """print("data " + (sum(X) + sum(y)))
while (FALSE) {{}}
start = time()
while (FALSE) {{}}
{call}
print("model " + sum(B))
while (FALSE) {{}}
print("seconds " + (time() - start) / 1e9)
while (FALSE) {{}}
"""


@dataclass(frozen=True)
class Case:
    data: str
    call: str
    loss: str
    storages: tuple[str, ...] = ("dense", "sparse")
    model: tuple[str, ...] = ("B",)


CASES = {
    "lm": Case("response", "B = lm(X=X, y=y, icpt=1, verbose=FALSE)", f"loss = mean((y - {SCORES}) ^ 2)"),
    "glm": Case(
        "counts",
        "B = glm(X=X, Y=y, vpow=1, icpt=1, verbose=FALSE)",
        f"S = {SCORES}; loss = 2 * mean(y * log(max(y, 1)) - y * S - y + exp(S))",
    ),
    "multiLogReg": Case(
        "five_classes",
        "B = multiLogReg(X=X, Y=y, icpt=1, verbose=FALSE)",
        f"S = cbind({SCORES}, 0 * y); loss = mean(log(rowSums(exp(S))) - rowSums(S * table(seq(1, nrow(y)), y)))",
    ),
    "l2svm": Case("two_classes", "B = l2svm(X=X, Y=y, intercept=TRUE)", f"loss = mean(max(1 - y * {SCORES}, 0) ^ 2)"),
    "msvm": Case(
        "five_classes",
        "B = msvm(X=X, Y=y, intercept=TRUE)",
        f"loss = mean(max(1 - (2 * table(seq(1, nrow(y)), y) - 1) * {SCORES}, 0) ^ 2)",
    ),
    "kmeans": Case(
        "clusters",
        "[B, labels] = kmeans(X=X, k=10, seed=1)",
        "loss = mean(rowSums(X ^ 2) + rowMins(-2 * (X %*% t(B)) + t(rowSums(B ^ 2))))",
    ),
    "pca": Case("clusters", "[B, V, centre, spread] = pca(X=X, K=5, scale=FALSE)", "loss = -sum(colVars(B))"),
    "als": Case(
        "ratings",
        "[B, V] = als(X=X, rank=5, reg=0.1, maxi=10, verbose=FALSE)",
        "loss = (sum((X != 0) * (B %*% V - X) ^ 2) + 0.1 * (sum(B ^ 2) + sum(V ^ 2))) / nrow(X)",
        ("sparse",),
        ("B", "V"),
    ),
    "naiveBayes": Case(
        "five_classes",
        "[prior, B] = naiveBayes(D=X, C=y, verbose=FALSE)",
        "loss = mean(rowIndexMax(X %*% t(log(B)) + t(log(prior))) != y)",
        model=("prior", "B"),
    ),
    "decisionTree": Case(
        "binned",
        f"B = decisionTree(X=X, y=y, {TYPES}, seed=1)",
        f"guess = decisionTreePredict(X=X[1:10000, ], {TYPES}, M=B); loss = mean(guess != y[1:10000, ])",
        ("dense",),
    ),
    "randomForest": Case(
        "binned",
        f"B = randomForest(X=X, y=y, {TYPES}, seed=1)",
        f"guess = randomForestPredict(X=X[1:10000, ], {TYPES}, M=B); loss = mean(guess != y[1:10000, ])",
        ("dense",),
    ),
}


def words(command: str) -> list[str]:
    return [str(Path(word).absolute()) if "/" in word else word for word in shlex.split(command)]


def run(contender: str, name: str, rows: int, storage: str, options: argparse.Namespace) -> str:
    """A table cell: the seconds, and the loss in brackets."""
    case = CASES[name]
    data = DATA.format(data=case.data, rows=rows, sparse=str(storage == "sparse").upper())
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE / "data.dml", folder)
        Path(folder, "tuned.xml").write_text(f"<root>{''.join(TUNINGS[part] for part in options.tuning)}</root>")

        def output(command: str, *arguments: str) -> str:
            line = [*words(command), *arguments]
            return subprocess.check_output(line, cwd=folder, text=True, stderr=subprocess.STDOUT, timeout=options.limit)

        try:
            if contender == "python":
                kind = "mm" if storage == "sparse" else "csv"
                export = f'write(X, "X.{kind}", format="{kind}"); write(y, "y.csv", format="csv")'
                output(options.hoplop, "-s", data + export)
                text = output(options.python, str(HERE / "sklearn_twins.py"), name)
            else:
                save = "".join(f'write({part}, "{part}", format="binary")\n' for part in case.model)
                load = "".join(f'{part} = read("{part}")\n' for part in case.model)
                tuning = ["-exec", "singlenode", "-config", "tuned.xml"] if contender == "systemds" else []
                Path(folder, "train.dml").write_text(data + TRAIN.format(call=case.call) + save)
                text = output(getattr(options, contender), "-f", "train.dml", *tuning)
                text += output(options.hoplop, "-s", f'{data}{load}{case.loss}; print("loss " + loss)')
        except subprocess.TimeoutExpired:
            return f"over {options.limit}"
        except subprocess.CalledProcessError:
            return "failed"
    figures = dict(re.findall(r"^(seconds|loss) (\S+)$", text, re.MULTILINE))
    return f"{float(figures['seconds']):.3g} ({float(figures['loss']):.5g})"


def table_row(name: str, rows: int, storage: str, options: argparse.Namespace, cache: dict[str, str]) -> str:
    cells = [run("hoplop", name, rows, storage, options)]
    for peer in ("systemds", "python"):
        key = f"{peer} {name} {rows} {storage}"
        if key not in cache and getattr(options, peer) and (peer, name) != ("python", "als"):
            cache[key] = run(peer, name, rows, storage, options)
        cells.append(cache.get(key, "-"))
    return f"| `{name}` | {rows:,} {storage} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(CASES), help="algorithms to time (default: all)")
    for contender in ("hoplop", "systemds", "python"):
        parser.add_argument(f"--{contender}", required=contender == "hoplop", help="the command that starts it")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--tuning", nargs="*", choices=TUNINGS, default=list(TUNINGS), help="SystemDS's (default: all)")
    parser.add_argument("--limit", type=int, default=60, help="seconds for one process")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' results for one tuning")
    options = parser.parse_args()

    cache = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    print("| Function | Rows | Hoplop | SystemDS | scikit-learn |\n|---|---|--:|--:|--:|")
    for name in options.names:
        for rows in options.rows:
            for storage in CASES[name].storages:
                print(table_row(name, rows, storage, options, cache), flush=True)
                if options.cache:
                    options.cache.write_text(json.dumps(cache, indent=1))


if __name__ == "__main__":
    main()

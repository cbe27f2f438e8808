#!/usr/bin/env python3
"""Print the traffic and memory tables of docs/clusters.md. They are counts, so they hold on any machine."""

import argparse
import re
from pathlib import Path

from check import GRADIENT_DESCENT, Checks

STEPS = {
    "Gradient step, 20 features": GRADIENT_DESCENT,
    "Conjugate gradient, 500 features": """
        X = rand(rows=4000, cols=500, seed=1); p = matrix(1, rows=500, cols=1)
        for (i in 1:$steps) { q = t(X) %*% (X %*% p) + 0.001 * p; p = q / sum(p * q) }
        print(sum(p))""",
    "k-means, 16 centres of 20 features": """
        X = rand(rows=100000, cols=20, seed=1); C = X[1:16, ]
        for (i in 1:$steps) {
          D = -2 * (X %*% t(C)) + t(rowSums(C ^ 2)); P = D <= rowMins(D); P = P / rowSums(P)
          C = (t(P) %*% X) / t(colSums(P))
        }
        print(sum(C))""",
    "PageRank, 300,000 pages": """
        n = 300000; G = rand(rows=n, cols=n, sparsity=1e-5, seed=1); r = matrix(1 / n, rows=n, cols=1)
        for (i in 1:$steps) r = 0.85 * (G %*% r) + 0.15 / n
        print(sum(r))""",
}

# X has 800 MB, and is still needed afterwards.
ON_LARGE_MATRIX = [
    "R = (X - colMeans(X)) / colSds(X)",
    "R = X[1001:(n - 500), 2:m]",
    "R = X; R[1001:(n / 8 + 1000), ] = X[(7 * n / 8 + 1):n, ]",
    'R = removeEmpty(target=X, margin="rows", select=X[, 1] > 0.1)',
    "R = order(target=X, by=1)",
    "R = cumsum(X)",
    "R = as.matrix(median(matrix(X, rows=n * m, cols=1)))",
    "R = t(X) %*% X",
]


def print_traffic(checks: Checks) -> None:
    ranks = (2, 4, 8, 16)
    print("| Step | Jobs | Collectives | " + " | ".join(f"Bytes on {n}" for n in ranks) + " |")
    for name, script in STEPS.items():
        costs = [checks.cost_of_step(n, script) for n in ranks]
        jobs, collectives = (max(cost[count] for cost in costs) for count in ("Jobs", "Collectives"))
        print(f"| {name} | {jobs:g} | {collectives:g} | " + " | ".join(f"{c['Bytes sent']:,.0f}" for c in costs) + " |")


def print_memory(checks: Checks) -> None:
    print("| Statement | 1,000,000 x 100 | 10,000,000 x 10 |")
    for statement in ON_LARGE_MATRIX:
        peaks = []
        for cols in (100, 10):
            script = f"""m = {cols}; n = 100000000 %/% m; X = rand(rows=n, cols=m, seed=1); if (time() < 0) print(0)
                {statement}; if (time() < 0) print(0); print(sum(R) + sum(X))"""
            peaks += re.findall(r"Peak memory of any rank: (.*)", checks.output(4, ["-stats", "-s", script]))
        print(f"| `{statement}` | {' | '.join(peaks)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hoplop", type=Path, required=True, help="the program to measure")
    parser.add_argument("table", choices=("traffic", "memory"))
    arguments = parser.parse_args()
    (print_traffic if arguments.table == "traffic" else print_memory)(Checks(arguments.hoplop))


if __name__ == "__main__":
    main()

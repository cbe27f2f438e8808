#!/usr/bin/env python3
"""Time workloads on one thread, two threads, two ranks and AVX2, and print a Markdown table of the best times.

    scaling.py --hoplop build/hoplop ../shared/workloads/{kmeans,logistic}.dml

Each workload prints `seconds T`. The four ways take turns, so that they share the machine's changes of speed.
"""

import argparse
import re
import subprocess
from pathlib import Path


def seconds(command: list[str]) -> float:
    return float(re.findall(r"^seconds (\S+)$", subprocess.check_output(command, text=True), re.MULTILINE)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scripts", nargs="+", type=Path)
    parser.add_argument("--hoplop", required=True)
    parser.add_argument("--repeat", type=int, default=7)
    options = parser.parse_args()

    print("| Workload | 1 thread | 2 threads | 2 ranks | AVX2 |\n|---|--:|--:|--:|--:|")
    for script in options.scripts:
        run = [options.hoplop, "-f", str(script)]
        two = [*run, "-threads", "2"]
        ways = [[*run, "-threads", "1"], two, ["mpirun", "-n", "2", *run], [*two, "-simd", "avx2"]]
        rounds = [[seconds(way) for way in ways] for _ in range(options.repeat)]
        one, threads, ranks, avx2 = (min(times) for times in zip(*rounds, strict=True))
        ratios = f"{one / threads:.2f}x | {one / ranks:.2f}x | {avx2 / threads:.2f}"
        print(f"| `{script.stem}` | {one:.3f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()

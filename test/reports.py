#!/usr/bin/env python3
"""Tests -stats, -report and -explain dot, and that -check writes nothing. Nothing here depends on speed."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

from run_scripts import MPI_ENVIRONMENT

PRODUCTS = """\
square = function(matrix[double] X) return (matrix[double] Y) {
  Y = X
  for (k in 1:3) Y = Y %*% X
}
X = rand(rows=100, cols=100, seed=1)
s = 0
for (i in 1:50) {
  Y = square(X)
  for (j in 1:1000)
    s = s + j %% 7
}
print(s + sum(Y) > 0)
"""
FUSED = """\
X = rand(rows=400, cols=20, seed=1)
for (i in 1:3) {
  D = exp(X * i)
  print(sum(D / rowSums(D)))
}
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html = path.read_text(encoding="utf-8")
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


class Case(unittest.TestCase):
    program = ""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def hoplop(self, script, *options, name="a.dml", ranks=0, status=0):
        (self.folder / name).write_bytes(script.encode(errors="surrogateescape"))
        launcher = ["mpirun", "-n", str(ranks)] if ranks else []
        run = subprocess.run(
            [*launcher, self.program, "-f", name, *options],
            cwd=self.folder,
            env=os.environ | MPI_ENVIRONMENT,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def page(self, script, *options, **manner):
        self.hoplop(script, "-report", "run.html", *options, **manner)
        return Page(self.folder / "run.html")

    def files(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))


def lines_of(statistics):
    """The seconds, runs and own seconds of each line."""
    table = statistics.split("  line\n")[1]
    rows = re.findall(r"^ *([\d.]+) +[\d.]+ +(\d*) +([\d.]+)  (\S+:\d+) ", table, re.MULTILINE)
    return {where: (float(seconds), int(runs or 0), float(own)) for seconds, runs, own, where in rows}


class Statistics(Case):
    def test_counts_calls_and_work(self):
        text = self.hoplop(PRODUCTS, "-stats", "100", "-mem").stdout
        self.assertRegex(text, r" 150 .* %\*% +a.dml:3\n")
        self.assertRegex(text, r" 50000 +scalar code +a.dml:10\n")
        self.assertIn("Arithmetic: 300 MFLOP", text)  # 150 products of 2 * 100^3.
        self.assertIn("Memory traffic: 36.2 MB", text)  # Three matrices for each, and one each for rand and sum.
        self.assertEqual(text.count("Peak memory"), 1)

    def test_a_call_holds_the_time_of_its_function(self):
        lines = lines_of(self.hoplop(PRODUCTS, "-stats", "100").stdout)
        self.assertEqual([lines[f"a.dml:{line}"][1] for line in (3, 8, 10)], [150, 50, 50000])
        self.assertGreaterEqual(lines["a.dml:8"][0], lines["a.dml:3"][0])
        self.assertGreater(lines["a.dml:3"][2], 0)

    def test_no_time_counts_twice(self):
        script = """\
down = function(int n) return (double s) {
  s = sum(solve(rand(rows=60, cols=60), rand(rows=60, cols=60)))
  if (n > 0) s = s + down(n - 1)
}
R = matrix(0, 8, 1)
parfor (i in 1:8)
  R[i, 1] = down(99)
print(nrow(lm(X=R, y=R)))
"""
        text = self.hoplop(script, "-stats", "1000", "-threads", "4").stdout
        lines, whole = lines_of(text), float(re.search(r"Time: (\S+)", text)[1])
        self.assertEqual(lines["a.dml:2"][1], 800)
        self.assertLessEqual(sum(own for _, _, own in lines.values()), whole + 1e-4 * len(lines))
        self.assertLessEqual(lines["a.dml:3"][0], lines["a.dml:7"][0])
        self.assertLessEqual(lines["a.dml:7"][0], lines["a.dml:6"][0])
        self.assertTrue(any(where.startswith("builtin/lm") for where in lines))

    def test_ranks_do_the_same_work_as_one_process(self):
        script = "X = rand(rows=100, cols=100)\nR = matrix(0, 8, 1)\nparfor (i in 1:8) R[i, 1] = max((X + i) %*% X)\n"
        text = self.hoplop(script + "print(max(R))", "-stats", "-exec", "mpi", "-blocksize", "10", ranks=2).stdout
        self.assertIn("Spread a parfor", text)
        self.assertIn("Arithmetic: 16.2 MFLOP", text)  # 8 * (2 * 100^3 + 2 * 100^2)


class Report(Case):
    def test_shows_script_plan_and_ranks(self):
        texts = self.page(FUSED, "-exec", "mpi", "-blocksize", "100", ranks=2).texts
        for text in ("driver", "rank 0", "rank 1", "rowSums", "400 x 1, line 4"):
            self.assertIn(text, texts)
        self.assertIn("  D = exp(X * i)\n", texts)
        self.assertTrue(any(text.startswith("MPI fused row") for text in texts))
        self.assertEqual(self.files(), ["a.dml", "run.html"])

    def test_text_stays_text(self):
        line = 'print("</svg><img src=x>&lt;" + sum(rand(rows=9, cols=9))) # </td><script>x()</script>'
        page = self.page(f'{line} \udcff\x1b\nstop("<a href=x>")', name="<u>&amp;.dml", status=1)
        self.assertFalse(page.tags & {"script", "img", "a", "u", "link"})
        self.assertFalse(page.attributes & {"src", "href"})
        self.assertIn(f"{line} \ufffd?\n", page.texts)
        self.assertIn("<u>&amp;.dml", page.texts)
        self.assertIn('"</svg><img src=x>&lt;" + \u00b7', page.texts)

    def test_a_failed_run_has_one(self):
        for ranks in (0, 2):
            page = self.page(FUSED + "print(sum(X %*% X))", "-exec", "mpi", ranks=ranks, status=1)
            self.assertIn("The run did not finish", page.texts)
            self.assertIn("a.dml:6:13: error:", page.html)

    def test_an_interrupted_run_has_one(self):
        script = 'print("started")\ni = 0\nwhile (i >= 0) i = i + 1'
        command = [self.program, "-s", script, "-report", "run.html"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
        self.assertNotEqual(process.returncode, 0)
        self.assertIn("error: interrupted", Page(self.folder / "run.html").html)

    def test_size_is_bounded(self):
        block = "".join(f"X = rev(X) + {i} # {'long ' * 100}\n" for i in range(3000))
        page = self.page(f"X = rand(rows=9, cols=9)\nfor (i in 1:20) {{\n{block}}}\nprint(sum(X))")
        self.assertLess(len(page.html), 400_000)
        self.assertIn("operators are drawn", page.html)

    def test_a_huge_fused_operator_is_one_node(self):
        terms = " + ".join(f"abs(X * {i})" for i in range(300))
        page = self.page(f"X = rand(rows=300, cols=300)\nfor (k in 1:2) print(sum({terms}))")
        self.assertLess(len(page.html), 200_000)
        self.assertRegex(page.html, r">\d{3} operators<")

    def test_an_output_of_the_script_is_not_replaced(self):
        for name in ("out.csv", "out.html"):
            run = self.hoplop(f'write(seq(1, 2), "{name}", format="csv")', "-report", name, status=1)
            self.assertIn("-report replaces no", run.stderr)
            self.assertEqual([float(cell) for cell in (self.folder / name).read_text().split()], [1, 2])

    def test_a_bad_path_is_refused_before_the_run(self):
        (self.folder / "folder").mkdir()
        for path in ("folder", "new/", "a.dml", "a.dml/run.html", ""):
            self.assertEqual(self.hoplop('print("ran")', "-report", path, status=1).stdout, "")
        self.assertEqual(self.files(), ["a.dml", "folder"])
        self.assertEqual((self.folder / "a.dml").read_text(), 'print("ran")')


class Graphviz(Case):
    def test_dot_reads_it(self):
        run = self.hoplop(FUSED + r'print("\"]&lt;\\N" + sum(X))', "-explain", "dot", name='b\\"&.dml')
        self.assertIn('"]&lt;', run.stderr)
        drawn = subprocess.run(["dot", "-Tjson"], input=run.stdout, capture_output=True, text=True, check=True)
        self.assertEqual(drawn.stderr, "")
        objects = json.loads(drawn.stdout)["objects"]
        texts = [step["text"] for item in objects for step in item.get("_ldraw_", []) if step["op"] == "T"]
        for text in ("CP fused row", "rowSums", 'b\\"&.dml:3-4', '""]&lt;\\\\N" + \u00b7'):
            self.assertIn(text, texts)


class Check(Case):
    def test_writes_nothing(self):
        script = 'write(rand(rows=2, cols=2), "new/x")\nprint(sum(read("new/x")))'
        self.assertIn("No fault found.", self.hoplop(script, "-check", "-stats", "-report", "new/run.html").stdout)
        self.hoplop(script, "-check", "-checkpoint", "new/saved")
        self.assertEqual(self.files(), ["a.dml"])

    def test_a_bad_checkpoint_folder(self):
        for folder in ("a.dml", "a.dml/saved", "/proc/nope"):
            self.assertIn(folder, self.hoplop("print(1)", "-check", "-checkpoint", folder, status=1).stderr)

    def test_a_budget_with_no_disk_behind_it(self):
        script = "X = rand(rows=2e5, cols=100); print(median(X[, 1]) + sum(X))"
        self.assertIn("run out of memory", self.hoplop(script, "-check", "-memory", "40M", "-scratch", "none").stdout)

    def test_follows_a_long_script_to_its_end(self):
        script = "s = 0\n" + "for (i in 1:3) s = s + i\n" * 10_000 + 'stop("sum " + s)'
        self.assertIn("sum 60000", self.hoplop(script, "-check", status=1).stderr)

    def test_takes_the_size_of_a_large_file_from_its_metadata(self):
        with (self.folder / "x").open("wb") as file:
            file.write(b"1,2\n")
            file.truncate(200_000_000)
        (self.folder / "x.mtd").write_text('{"rows": 50000000, "cols": 2, "format": "csv"}')
        text = self.hoplop('print(sum(read("x")))', "-check").stdout
        self.assertIn("matrix 50000000 x 2 (as stated", text)
        self.assertIn("Memory: about 800 MB", text)


class CommandLine(Case):
    def test_reports_that_would_be_empty_are_refused(self):
        self.assertIn("-explain", self.hoplop("print(1)", "-i", "-explain", "dot", status=1).stderr)

    def test_a_quoted_value_may_look_like_an_option(self):
        self.assertEqual(self.hoplop("print($1)", "-args", '"-check"').stdout, "-check\n")

    def test_ranks_collect_a_matrix_beyond_the_budget(self):
        script = "[H, R] = qr(matrix(1, 250000, 10)); print(round(abs(sum(R[1, 1]))))"
        self.assertEqual(self.hoplop(script, "-memory", "16M", "-scratch", "/var/tmp", ranks=2).stdout, "500.0\n")

    def test_errors_hold_no_escapes(self):
        run = self.hoplop('stop("a\x1b[2J\\n\\tb")', name="\x1b[1m.dml", status=1)
        self.assertIn("?[1m.dml:1:1: error: a?[2J\n\tb", run.stderr)
        self.assertNotIn("\x1b", run.stderr + self.hoplop("", "-help", "\x1b[2J", status=1).stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hoplop", type=Path, required=True, help="the program to test")
    arguments, rest = parser.parse_known_args()
    Case.program = str(arguments.hoplop.resolve())
    unittest.main(argv=[sys.argv[0], *rest])

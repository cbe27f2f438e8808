#!/usr/bin/env python3
"""Check the progress line and Ctrl-C on a real terminal, and the output of a batch job.

The program to test is the first argument; unittest takes the others.
"""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import tempfile
import termios
import time
import unittest
from pathlib import Path

HOPLOP = os.path.abspath(sys.argv.pop(1))
PATIENCE = 120  # Seconds; only a failing test waits that long.
ENDLESS_PARFOR = "R = matrix(0, 100000, 1)\nparfor (i in 1:100000) { for (k in 1:1000000) R[i, 1] = k }"


def screen_of(output):
    """The lines that a terminal shows after this output."""
    lines, column = [""], 0
    for piece in re.findall(r"\x1b\[[?\d]*[a-zA-Z]|[\r\n]|[^\x1b\r\n]+", output):
        if piece == "\r":
            column = 0
        elif piece == "\n":
            lines.append("")
        elif piece == "\x1b[K":
            lines[-1] = lines[-1][:column]
        elif not piece.startswith("\x1b"):
            lines[-1] = lines[-1][:column].ljust(column) + piece + lines[-1][column + len(piece) :]
            column += len(piece)
    return lines


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.001)


class OnTerminal(Case):
    def start(self, script, *options, launcher=()):
        (self.folder / "job.dml").write_text(script)
        self.output = ""
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.chdir(self.folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            modes = termios.tcgetattr(0)
            modes[3] |= termios.NOFLSH  # Or Ctrl-C would drop the output that has not been read yet.
            termios.tcsetattr(0, termios.TCSANOW, modes)
            command = [*launcher, HOPLOP, "job.dml", *options]
            os.execvpe(command[0], command, os.environ | {"TERM": "xterm"})

    def tearDown(self):
        os.close(self.terminal)  # The hang-up ends a run that a failed test has left.

    def read(self):
        self.assertTrue(select.select([self.terminal], [], [], PATIENCE)[0], self.output[-1000:])
        try:
            self.output += os.read(self.terminal, 1 << 16).decode()
        except OSError:
            return False
        return True

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, self.output):
            self.assertTrue(self.read() and time.monotonic() < deadline, self.output[-1000:])

    def end(self, status):
        while self.read():
            pass
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]), status, self.output[-1000:])
        return screen_of(self.output)

    def interrupt(self, status=-signal.SIGINT):
        os.write(self.terminal, b"\x03")
        return self.end(status)

    def test_a_loop_shows_an_estimate_and_leaves_prints_whole(self):
        self.start('for (i in 1:1000000000) {\n  for (k in 1:300000) x = k * 2\n  print("line " + i)\n}')
        self.expect(r"job\.dml:1: i = \d+ of 1000000000, \d+ s, about [^\r]+ left[^$]*line \d+\r\n")
        *prints, error, _, _, end = [line.replace("^C", "") for line in self.interrupt()]
        self.assertEqual(prints, [f"line {i + 1}" for i in range(len(prints))])
        self.assertRegex(error, r"^job\.dml:[123]:\d+: error: interrupted$")
        self.assertEqual(end, "")

    def test_a_slow_read_is_shown_and_wiped_before_an_error(self):
        os.mkfifo(self.folder / "slow.csv")
        self.start('X = read("slow.csv")\nstop("sum " + sum(X))')
        self.expect(r"reading slow\.csv, \d+ s")
        (self.folder / "slow.csv").write_text("1,2\n")
        self.assertEqual(self.end(1)[0], "job.dml:2:1: error: sum 3.0")

    def test_a_parfor(self):
        self.start(ENDLESS_PARFOR, "-threads", "2")
        self.expect(r"job\.dml:2: parfor \d+%, \d+ s, about [^\r]+ left")
        self.assertRegex(self.interrupt()[0], r"^job\.dml:2:\d+: error: interrupted$")

    def test_an_operator_that_does_not_stop_is_named(self):
        os.mkfifo(self.folder / "never.csv")
        self.start('load = function() return (double s) {\n  for (i in 1:2) s = sum(read("never.csv"))\n}\nx = load()')
        with (self.folder / "never.csv").open("w"):
            screen = self.interrupt()
        self.assertEqual(screen[0], "job.dml:2:26: error: interrupted")
        self.assertIn("  in load, called at job.dml:4:5", screen)

    def test_a_write_leaves_nothing_half_done(self):
        self.start('X = rand(rows=1000, cols=1000)\nwhile (TRUE) write(X, "out/x", format="text")')
        self.wait_until(lambda: (self.folder / "out/x").exists() and (self.folder / "out/.x.staged0/new").exists())
        self.assertRegex(self.interrupt()[0], r"^job\.dml:2:\d+: error: interrupted$")
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["x", "x.mtd"])
        self.assertEqual((self.folder / "out/x").read_bytes().count(b"\n"), 1000000)

    def test_under_mpirun(self):
        # mpirun passes Ctrl-C on as SIGTERM. It is told to give the ranks more time than usual.
        launcher = ["mpirun", "-n", "2", "--mca", "odls_base_sigkill_timeout", "2"]
        self.start('print("begun")\n' + ENDLESS_PARFOR, launcher=launcher)
        self.expect("begun")
        self.assertRegex("\n".join(self.interrupt(status=1)), r"job\.dml:[23]:\d+: error: stopped by SIGTERM")


class InBatch(Case):
    def test_the_log_is_up_to_date_and_has_no_control_codes(self):
        log = self.folder / "log"
        script = """for (i in 1:1000) print(i)
            began = time()
            while (time() - began < 1.3e9) x = 1
            print(0)
            while (TRUE) x = 2"""
        command = [HOPLOP, "-s", script]
        with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as run:
            self.addCleanup(run.kill)
            self.wait_until(lambda: log.read_text().endswith("\n1000\n0\n"))
            run.terminate()
        self.assertEqual(run.returncode, -signal.SIGTERM)
        self.assertRegex(log.read_text(), r"<script>:[45]:\d+: error: stopped by SIGTERM")
        self.assertNotRegex(log.read_bytes(), rb"[\x00-\x09\x0b-\x1f]")


if __name__ == "__main__":
    unittest.main()

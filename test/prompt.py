#!/usr/bin/env python3
"""Use the prompt through a terminal, as a person would: keys, history, completion and Ctrl-C.

Most of what needs no terminal is tested by the examples in docs/prompt.md.
"""

import argparse
import os
import pty
import select
import signal
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"
PATIENCE = 60  # Seconds; only a failing test waits that long.


class Terminal:
    def __init__(self, hoplop, home):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(home)
            os.execve(hoplop, [hoplop], os.environ | {"HOME": str(home), "TERM": "xterm", "LC_ALL": "C"})
        self.unread = b""

    def __enter__(self):
        self.await_prompt("> ")
        return self

    def __exit__(self, failure, *_):
        if failure:
            os.kill(self.pid, signal.SIGKILL)
        else:
            os.write(self.fd, CTRL_D.encode())
        status = os.waitpid(self.pid, 0)[1]
        assert failure or status == 0, f"the wait status is {status}"
        assert failure or not self.is_editing(), "the terminal is left in raw mode"

    def is_editing(self):
        return not termios.tcgetattr(self.fd)[3] & termios.ICANON

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], PATIENCE)[0], f"expected {text!r}, but got {self.unread!r}"
            self.unread += os.read(self.fd, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def await_prompt(self, prompt):
        self.expect(prompt)
        deadline = time.monotonic() + PATIENCE
        while not self.is_editing():
            assert time.monotonic() < deadline, "the terminal does not take single keys"
            time.sleep(0.001)

    def type(self, keys, shown):
        os.write(self.fd, keys.encode())
        self.expect(shown)

    def enter(self, keys, shown="\n", prompt="> "):
        self.type(keys + "\r", shown)
        self.await_prompt(prompt)


def check_editing(terminal):
    terminal.enter("total = 40")
    terminal.enter(f"total + 9{LEFT}10", "\n149\r")
    terminal.enter(UP + " + 1", "\n150\r")
    terminal.enter('"naïve " + total', "\nnaïve 40\r")
    terminal.enter("twice = function(int n) return (int m) {", prompt="+ ")
    terminal.enter("\tm = 2 * n\t# A pasted tab completes nothing.", prompt="+ ")
    terminal.enter("}")
    terminal.enter("twice(total)", "\n80\r")


def check_completion(terminal):
    terminal.type("twi\t", "ce")
    terminal.type("(tot\t", "al")
    terminal.enter(")", "\n80\r")
    terminal.type("?kmeansP\t", "redict")
    terminal.enter("", "Parameters:")
    terminal.type("colM\t", "colMins")
    terminal.type("e\t", "ans")
    terminal.type('(read("meas\t', "urements.csv")
    terminal.enter('"))', "[1,]     2     3")


def check_survival(terminal):
    terminal.enter("X = matrix(1, 2, 2)")
    terminal.enter("X[1, 1] = 5; total = 0; X %*% seq(1, 3)", "do not match")
    terminal.enter("total = (1 +", prompt="+ ")
    terminal.type("2" + CTRL_C, "^C")
    terminal.await_prompt("> ")
    terminal.type('print("go" + "ing"); while (total > 0) { X[2, 2] = total; total = total %% 7 + 1 }\r', "going")
    terminal.type(CTRL_C, "interrupted")
    terminal.await_prompt("> ")
    terminal.type('parfor (i in 1:2) { print("al" + "so"); k = i; while (k > 0) k = k %% 7+1; X[i, 1] = k }\r', "also")
    terminal.type(CTRL_C, "interrupted")
    terminal.await_prompt("> ")
    terminal.enter("sum(X) + twice(total)", "\n84.0\r")


def check_long_input(hoplop):
    """An entry declares only what it mentions, and yet sees all that came before."""
    lines = [f"v{n} = {n}; f{n} = function() return (int y) {{ y = {n} }}" for n in range(500)]
    lines += ["g = function() return (int y) { y = f7() }", "g()", "f7 = function() return (int y) { y = 8 }", "g()"]
    lines += ["f7 = function() return (int y) { y = nothing() }; f7()", 'as.scalar(eval("f" + 7, list()))']
    lines += ['exists("v499")', "if (v0 > 0) v3 = 0", "v3", "total = 1; totl", "v499x", "f499x()"]
    lines += ["(", *["v1 +"] * 2000, "0) +", "1"]
    lines += ["s = 'a", "{", "b' /* (", "{", "*/", "s == 'a\\n{\\nb'"]
    run = subprocess.run([hoplop, "-i"], input="\n".join(lines), capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["7", "8", "8.0", "TRUE", "3", "2001", "TRUE"], run
    for name in ("total", "v499", "f499"):
        assert f"did you mean '{name}'" in run.stderr, run.stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hoplop", type=Path, required=True, help="the program to test")
    hoplop = parser.parse_args().hoplop.resolve()
    check_long_input(hoplop)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "measurements.csv").write_text("1,2\n3,4\n")
        with Terminal(hoplop, home) as terminal:
            check_editing(terminal)
            check_completion(terminal)
            check_survival(terminal)
            terminal.enter("6 * 7")
        with Terminal(hoplop, home) as terminal:
            terminal.enter(UP, "\n42\r")
    print("the prompt works in a terminal")


if __name__ == "__main__":
    sys.exit(main())

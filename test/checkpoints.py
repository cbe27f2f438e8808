#!/usr/bin/env python3
"""Check checkpoints case by case. The program to test is the first argument; unittest takes the others.

Scripts wait at a named pipe, the gate, so that signals and kills come at known places on a machine of any speed.
"""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

HOPLOP = os.path.abspath(sys.argv.pop(1))
SUPPORT = Path(__file__).resolve().parent / "checkpoint"
GATE = 'gate = read("gate", data_type="scalar", value_type="int")'
COUNTING = f"""
X = matrix(1, 300, 300) * seq(1, 300)
Y = X + 0 * sum(X)
for (i in 1:6) {{
  Y = Y + X
  print(i)
  if (i == 2 | i == 4) {GATE}
}}
print(sum(Y) / sum(X))
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.saved = self.folder / "saved"
        self.gate = self.folder / "gate"

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def start(self, options, ranks=0, **settings):
        launcher = ["mpirun", "-n", str(ranks)] if ranks else []
        command = [*launcher, HOPLOP, "job.dml", "-checkpoint", "saved", *options]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        run = self.enterContext(subprocess.Popen(command, cwd=self.folder, text=True, **pipes, **settings))
        self.addCleanup(run.kill)
        return run

    def end(self, run, status):
        output, self.errors = run.communicate(timeout=120)
        self.assertEqual(run.returncode, status, self.errors)
        return output

    def start_to_gate(self, options, **settings):
        self.gate.unlink(missing_ok=True)
        os.mkfifo(self.gate)
        run = self.start(options, **settings)
        return run, self.gate.open("w")

    def send(self, run, how):
        ranks = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        for pid in ranks or [run.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), how)

    def stop(self, *options, how=signal.SIGUSR1, status=75, **settings):
        """Run up to the gate, send the signal, and give what was printed."""
        run, gate = self.start_to_gate(options, **settings)
        with gate:
            self.send(run, how)
            if how != signal.SIGKILL:
                gate.write("1")
        return self.end(run, -how if how == signal.SIGKILL else status)

    def finish(self, *options, status=0, **settings):
        self.gate.unlink(missing_ok=True)
        self.gate.write_text("1")
        return self.end(self.start(options, **settings), status)

    def refused(self, message, *options):
        before = self.names()
        self.assertEqual(self.finish(*options, status=1), "")
        self.assertIn(message, self.errors)
        self.assertEqual(self.names(), before)

    def names(self, pattern="*"):
        return sorted(path.name for path in self.saved.glob(pattern))

    def flip_a_bit(self, name):
        content = bytearray((self.saved / name).read_bytes())
        content[len(content) // 2] ^= 1
        (self.saved / name).write_bytes(content)


class Resuming(Case):
    def test_prints_appear_once_and_a_finished_run_starts_anew(self):
        self.write("job.dml", COUNTING)
        self.assertEqual(self.stop(), "1\n2\n")
        self.assertIn("the same command resumes", self.errors)
        self.assertEqual(self.stop(how=signal.SIGTERM), "3\n4\n")
        self.assertEqual(self.finish(), "5\n6\n7.0\n")
        self.assertIn("from checkpoint 2 in saved", self.errors)
        self.assertEqual(self.names(), [])
        self.assertEqual(self.finish(), "1\n2\n3\n4\n5\n6\n7.0\n")

    def test_unchanged_matrices_are_written_once(self):
        self.write("job.dml", COUNTING)
        self.stop()
        self.assertEqual(len(self.names("*.cells")), 2)
        self.stop()
        self.assertEqual(len(self.names("*.cells")), 3)

    def test_other_files_in_the_folder_stay(self):
        self.saved.mkdir()
        others = ["hoplop-1.checkpoint", "hoplop-notes.cells", "model.csv"]
        for name in others:
            self.write(f"saved/{name}", "mine")
        self.write("job.dml", COUNTING)
        self.stop()
        self.finish()
        self.assertEqual(self.names(), others)

    def test_all_that_is_saved_is_private(self):
        self.saved.mkdir()
        self.write("x.csv", "1\n")
        self.write("job.dml", 'write(read("x.csv") + 1, "x.csv", format="csv")' + COUNTING)
        self.stop(umask=0)
        modes = {(path.suffix, path.stat().st_mode & 0o777) for path in self.saved.iterdir()}
        self.assertEqual(modes, {(".checkpoint", 0o600), (".cells", 0o600), (".replaced", 0o700)})

    def test_with_statistics_on_ranks(self):
        self.write("job.dml", COUNTING)
        options = ["-exec", "mpi", "-stats", "99", "-report", "run.html"]
        self.assertIn("saving checkpoints", self.stop(*options, ranks=2))
        self.assertRegex(self.finish(*options, ranks=2), r"(?s)6\n7.0\n.*loading a checkpoint")

    def test_a_long_script_with_many_variables(self):
        self.write("job.dml", "".join(f"v{n} = 0; for (i in 1:2) v{n} = v{n} + {n}\n" for n in range(200)) + f"""
            for (i in 1:2) if (i == 1) {GATE}
            print({" + ".join(f"v{n}" for n in range(200))})""")
        self.assertEqual(self.stop() + self.finish(), "39800\n")

    def test_ranks_write_their_own_bands(self):
        self.write("job.dml", COUNTING)
        self.stop("-exec", "mpi", ranks=3)
        self.assertEqual(len(self.names("*.cells")), 6)
        self.stop("-exec", "mpi", ranks=2)
        self.assertEqual(self.finish(), "5\n6\n7.0\n")

    def test_deep_recursion_and_deep_lists(self):
        self.write("job.dml", f"""
            down = function(int n, list[unknown] nest) return (int total) {{
              if (n == 0) {{ {GATE}; total = 0; for (i in 1:length(nest)) total = total + 1 }}
              else total = n + down(n - 1, list(nest, nest))
            }}
            print(down(100000, list()))""")
        self.stop()
        self.assertEqual(self.finish(), "5000050002\n")

    def test_a_library_function_that_eval_has_loaded(self):
        (self.folder / "builtin").mkdir()
        self.write("builtin/waits.dml", f"""
            m_waits = function(matrix[double] X) return (matrix[double] X) {{
              for (i in 1:3) {{ X = X * 2; if (i == 2) {GATE} }}
            }}""")
        self.write("job.dml", 'print(sum(seq(1, 3)) + sum(eval("wai" + "ts", matrix(1, 2, 2))))')
        self.stop("-lib", ".")
        self.assertEqual(self.finish("-lib", "."), "38.0\n")

    def test_each_iteration_of_a_parfor_runs_once(self):
        self.write("job.dml", f"""
            R = matrix(0, 40, 1); S = matrix(0, 1, 1)
            parfor (i in seq(80, 2, -2)) {{
              if (i == 74) {GATE}
              R[i / 2, 1] = R[i / 2, 1] + i
              S += matrix(i, 1, 1)
              print(i)
            }}
            print(sum(R) + " " + sum(S) + " " + i)""")
        for options, ranks in [(["-threads", "1"], 0), (["-threads", "3"], 0), ([], 2)]:
            with self.subTest(options=options, ranks=ranks):
                first = self.stop(*options, ranks=ranks)
                *iterations, last = (first + self.finish()).splitlines()
                self.assertEqual(sorted(map(int, iterations)), list(range(2, 81, 2)))
                self.assertEqual(last, "1640.0 1640.0 2")
                if options == ["-threads", "1"]:
                    self.assertEqual(first, "80\n78\n76\n74\n")

    def test_an_unchecked_parfor_keeps_the_order_of_its_writes(self):
        self.write("job.dml", f"""
            R = matrix(0, 3, 1)
            parfor (i in 1:3000, check=0) {{
              if (i == 20) {GATE}
              R[1 + i %% 3, 1] = i
            }}
            for (k in 1:3) print(as.scalar(R[k, 1]))""")
        self.assertEqual(self.stop("-threads", "3") + self.finish(), "3000.0\n2998.0\n2999.0\n")

    def test_random_numbers_do_not_repeat(self):
        self.write("job.dml", f"for (i in 1:4) {{ print(as.scalar(rand())); if (i == 2) {GATE} }}")
        self.assertEqual(len(set((self.stop() + self.finish()).split())), 4)

    def test_version_1_of_the_format(self):
        self.write("job.dml", (SUPPORT / "version1.dml").read_text())
        self.write("names.csv", "name,age\nAda,36\na longer name,\n")
        for options in [[], ["-optlevel", "0"]]:
            with tarfile.open(SUPPORT / "version1.tar.xz") as archive:
                archive.extractall(self.saved)
            self.assertEqual(self.finish(*options), (SUPPORT / "version1.out").read_text())


class Damage(Case):
    def setUp(self):
        super().setUp()
        self.write("job.dml", COUNTING)
        self.stop()
        first = self.names("*.cells")
        self.stop()
        [self.newest_cells] = set(self.names("*.cells")) - set(first)

    def falls_back(self, why):
        self.assertEqual(self.finish(), "3\n4\n5\n6\n7.0\n")
        self.assertRegex(self.errors, f"passing over checkpoint 2: .* is damaged: {why}")

    def test_torn_main_file(self):
        os.truncate(self.saved / "hoplop-00000002.checkpoint", 100)
        self.falls_back("its checksum does not match")

    def test_flipped_bit_in_cells(self):
        self.flip_a_bit(self.newest_cells)
        self.falls_back("its checksum does not match")

    def test_missing_cells(self):
        (self.saved / self.newest_cells).unlink()
        self.falls_back("it is missing")

    def test_no_whole_checkpoint_is_left(self):
        (self.saved / "hoplop-00000001.checkpoint").unlink()
        self.flip_a_bit("hoplop-00000002.checkpoint")
        self.refused("is damaged")

    def test_no_room_for_a_checkpoint(self):
        for name in self.names():
            (self.saved / name).unlink()
        self.stop(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertRegex(self.errors, "without a checkpoint: .*File too large")
        self.assertEqual(self.names(), [])


class Refusing(Case):
    def setUp(self):
        super().setUp()
        self.script = f"""
            source("helper.dml") as helper
            X = read("x.csv")
            for (i in 1:3) {{ X = helper::double_it(X); if (i == 2) {GATE} }}
            print(sum(X) + ifdef($extra, 0))"""
        self.write("job.dml", self.script)
        self.write("helper.dml", "double_it = function(matrix[double] X) return (matrix[double] Y) { Y = X * 2 }")
        self.write("x.csv", "1,2\n")
        self.stop()

    def test_another_script(self):
        self.write("job.dml", self.script + "\nprint(1)")
        self.refused("is of another script")

    def test_other_arguments(self):
        self.refused("with another $extra", "-nvargs", "extra=1")

    def test_a_changed_source(self):
        self.write("helper.dml", "double_it = function(matrix[double] X) return (matrix[double] Y) { Y = X * 3 }")
        self.refused("the sourced file helper.dml has changed")

    def test_a_changed_input_but_not_a_fresh_copy(self):
        self.write("x.csv", "1,3\n")
        os.utime(self.folder / "x.csv", (1, 1))
        self.refused("the input x.csv has changed")
        self.write("x.csv", "1,2\n")
        self.assertEqual(self.finish(), "24.0\n")

    def test_a_second_run_at_once(self):
        self.finish()
        run, gate = self.start_to_gate([])
        with gate:
            self.end(self.start([]), 1)
            self.assertIn("another run keeps its checkpoints in saved", self.errors)
            gate.write("1")
        self.assertEqual(self.end(run, 0), "24.0\n")

    def test_a_place_that_other_code_lacks(self):
        self.finish()
        self.write("job.dml", f"""
            one = function(int x) return (int y) {{ y = x + 1 }}
            {GATE}
            print(one(gate))""")
        self.stop("-optlevel", "0")
        self.refused("with -optlevel 0, as before")
        self.assertEqual(self.finish("-optlevel", "0"), "2\n")


class ReplacedInputs(Case):
    def setUp(self):
        super().setUp()
        self.write("job.dml", f"""
            for (i in 1:5) {{
              write(read("x.csv") * 10 + i, "x.csv", format="csv")
              if (i == 2 | i == 4) {GATE}
            }}
            print(sum(read("x.csv")))""")
        self.write("x.csv", "9\n")

    def test_before_the_first_checkpoint(self):
        self.stop(how=signal.SIGKILL)
        self.assertEqual(self.finish(), "912345.0\n")
        self.assertRegex(self.errors, "note: x.csv, .* is back as it was at its start")

    def replace_input(self, text):
        self.write("new.csv", text)
        (self.folder / "new.csv").rename(self.folder / "x.csv")

    def test_new_data_in_the_place_of_what_was_written_before_the_checkpoint(self):
        self.stop()
        self.replace_input("777\n")
        os.utime(self.folder / "x.csv", (1, 1))
        self.refused("the input x.csv has changed")
        self.assertEqual((self.folder / "x.csv").read_text(), "777\n")

    def test_a_fresh_copy_of_what_was_written(self):
        self.stop()
        self.replace_input((self.folder / "x.csv").read_text())
        self.assertEqual(self.finish(), "912345.0\n")

    def test_new_data_before_the_first_checkpoint(self):
        self.stop(how=signal.SIGKILL)
        self.replace_input("7\n")
        self.assertEqual(self.finish(), "712345.0\n")

    def test_after_a_checkpoint(self):
        self.stop()
        self.stop(how=signal.SIGKILL)
        self.assertEqual(self.finish(), "912345.0\n")
        self.assertEqual(self.names(), [])

    def test_with_a_damaged_checkpoint(self):
        self.stop()
        self.stop()
        self.flip_a_bit("hoplop-00000002.checkpoint")
        self.assertEqual(self.finish(), "912345.0\n")

    def test_in_a_parfor_on_ranks(self):
        self.write("job.dml", f"""
            parfor (i in 1:4) write(read(i + ".csv") + 1, i + ".csv", format="csv")
            {GATE}
            for (i in 1:4) print(sum(read(i + ".csv")))""")
        for i in range(1, 5):
            self.write(f"{i}.csv", f"{i}0\n")
        run, gate = self.start_to_gate([], ranks=2)
        with gate:
            self.send(run, signal.SIGKILL)
        run.communicate(timeout=120)
        self.assertEqual(self.finish(), "11.0\n21.0\n31.0\n41.0\n")

    def test_a_change_by_someone_else_is_not_undone(self):
        self.stop()
        self.stop(how=signal.SIGKILL)
        (self.folder / "x.csv").unlink()
        self.write("x.csv", "7\n")
        (self.saved / "hoplop-checkpoints.lock").unlink()
        self.refused("the input x.csv has changed")
        self.assertEqual((self.folder / "x.csv").read_text(), "7\n")


if __name__ == "__main__":
    unittest.main()

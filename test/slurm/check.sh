#!/usr/bin/env bash
# Checks the templates in scripts/slurm, and what Hoplop takes from an allocation, on a real Slurm. Takes two minutes.
# usage, as root with slurm-wlm, munge and iproute2: test/slurm/check.sh build/hoplop
set -euo pipefail
here=$(dirname "$(realpath "$0")")

if [[ $1 != --in-cluster ]]; then
  PATH=$(dirname "$(realpath "$1")"):$PATH exec "$here/cluster.sh" "$here/check.sh" --in-cluster
fi

templates=$here/../../scripts/slurm
two_nodes=(--nodes=2 --ntasks-per-node=1 --cpus-per-task=2 --mem=400M)

# job SBATCH_ARGUMENT...: waits for the job, whose output is then in `out`.
job() {
  rm -f out
  sbatch --quiet --wait --open-mode=append --output=out "$@" || echo "status $?" >>out
}

fail() {
  echo "FAIL: $1" && cat out && exit 1
}
has() { grep -qF -- "$1" out || fail "the output lacks '$1'"; }
lacks() { ! grep -qF -- "$1" out || fail "the output has '$1'"; }

cat >sum.dml <<'END'
X = matrix(1, 150000, 100)
if (time() < 0) print(0)
print("sum " + as.integer(sum(X)))
END
job --cpus-per-task=2 --mem=100M "$templates/one_node.sbatch" sum.dml
has "sum 15000000"
has "memory budget of 83.9 MB, and spills"
echo "one node takes its budget from the allocation"

job "${two_nodes[@]}" "$templates/many_nodes.sbatch" sum.dml -stats
has "sum 15000000"
has "Ranks: 2, with 2 threads"
lacks "note:"
echo "srun --mpi=pmix spans two nodes"

job "${two_nodes[@]}" --wrap "mpirun --bind-to none hoplop sum.dml -stats"
has "Ranks: 2, with 2 threads"
lacks "note:"
job "${two_nodes[@]}" --wrap "mpirun --bind-to hwthread hoplop sum.dml"
has "sum 15000000"
# Two threads of one core leave no core idle.
[[ $(cat /sys/devices/system/cpu/smt/active) == 1 ]] || has "leaves 2 of the 4 allocated CPUs idle"
echo "mpirun works in an allocation"

job "${two_nodes[@]}" --wrap "srun --mpi=none hoplop sum.dml"
has "2 tasks were started, but no MPI joins them"
has "status 1"
lacks "sum 15000000"
echo "copies are refused"

# shellcheck disable=SC2016
job --array=1-3 --cpus-per-task=1 --mem=100M "$templates/array.sbatch" -s 'print("got " + $task * $by)' -nvargs by=7
has "got 7" && has "got 14" && has "got 21"
echo "an array numbers its tasks"

# Slurm looks at time limits twice a minute. The first run is paced so that it is still going then; the second is not.
cat >steps.dml <<'END'
print("starting")
X = rand(rows=50000, cols=20, seed=1)
w = matrix(0, 20, 1)
for (i in 1:400) {
  w = w + 1e-6 * (t(X) %*% (1 - X %*% w))
  resume_at = min(time() + 2e8, $paced_until * 1e9)
  while (time() < resume_at) {}
}
print("result %.12f", sum(w))
END
job "${two_nodes[@]}" "$templates/many_nodes.sbatch" steps.dml -nvargs paced_until=0
undisturbed=$(grep result out)
paced_until=$(hoplop -s 'print(as.integer(time() / 1e9) + 45)')
job "${two_nodes[@]}" --time=1 --signal=USR1@55 "$templates/requeue.sbatch" steps.dml -nvargs paced_until="$paced_until"
has "$undisturbed"
lacks "status"
[[ $(grep -c starting out) == 1 ]] || fail "the job began again instead of resuming"
scontrol show jobs | grep -q 'Restarts=[1-9]' || fail "the job was not requeued"
echo "a job is signalled, requeues itself, resumes, and ends with the $undisturbed of an undisturbed run"

#!/usr/bin/env bash
# installed.sh BUILD_FOLDER: installs to a prefix, moves that, and uses it from another folder.
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT

# expect TEXT COMMAND...: the command succeeds and prints that text.
expect() {
  local output
  output=$("${@:2}" 2>&1) && [[ $output == *"$1"* ]] && return
  printf 'FAIL %s\ndid not print %s, but:\n%s\n' "${*:2}" "$1" "$output"
  exit 1
}

# completions PREVIOUS WORD
completions() {
  source "$prefix/share/bash-completion/completions/hoplop"
  _hoplop ./link "$2" "$1"
  echo "<${COMPREPLY[*]}>"
}

cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved here"
mv "$scratch/first" "$prefix"
mkdir "$scratch/work"
cd "$scratch/work"
ln -s "$prefix/bin/hoplop" link

printf 'x,y\n1,5\n2,7\n3,9\n4,11\n' >line.csv
fit='D = read("line.csv"); print(t(lm(X=D[, 1], y=D[, 2], icpt=1, verbose=FALSE)))'
expect '2.000 3.000' "$prefix/bin/hoplop" -s "$fit"
expect '2.000 3.000' mpirun -n 2 ./link -exec mpi -blocksize 2 -s "$fit"
expect "$prefix/share/hoplop/scripts" ./link -help
expect 'R2: 1.000' ./link scripts/examples/regression.dml -nvargs data=line.csv model=model.csv

expect '\-\&nvargs' zcat "$prefix/share/man/man1/hoplop.1.gz"
expect '<-nvargs>' completions hoplop -nv
expect '<singlenode>' completions -exec s
expect '<lmCG>' completions -help lmC
for name in $(./link -help functions | grep '^ '); do expect "$name" ./link -help "$name"; done
echo "the moved installation works"

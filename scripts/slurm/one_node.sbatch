#!/bin/bash
# One process with a thread for each CPU. Hoplop takes its threads and its memory budget from the allocation.
# usage: sbatch [SLURM OPTIONS] one_node.sbatch SCRIPT.dml [HOPLOP OPTIONS]
#SBATCH --job-name=hoplop
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=1:00:00

exec hoplop "$@"

#!/bin/bash
# MPI ranks on several nodes. One rank for each socket keeps its threads near its memory.
# usage: sbatch [SLURM OPTIONS] many_nodes.sbatch SCRIPT.dml [HOPLOP OPTIONS]
#SBATCH --job-name=hoplop
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --mem=64G
#SBATCH --time=1:00:00

# From Slurm 22.05 on, srun may not inherit --cpus-per-task. Where `srun --mpi=list` lacks pmix, use instead:
#   exec mpirun --bind-to none hoplop "$@"
exec srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit hoplop "$@"

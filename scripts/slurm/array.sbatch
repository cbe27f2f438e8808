#!/bin/bash
# Independent runs of one script, which gets its number as $task and should put it in the names of its outputs.
# usage: sbatch [SLURM OPTIONS] array.sbatch SCRIPT.dml [HOPLOP OPTIONS]
#SBATCH --job-name=hoplop
#SBATCH --array=1-10
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=1:00:00

exec hoplop "$@" -nvargs task="$SLURM_ARRAY_TASK_ID"

#!/bin/bash
# A job that outlives its time limit. Slurm signals it shortly before the limit; Hoplop saves a checkpoint and exits
# with 75; the job goes back in the queue, and resumes. Allow in --signal for the longest statement and the saving.
# usage: sbatch [SLURM OPTIONS] requeue.sbatch SCRIPT.dml [HOPLOP OPTIONS]
#SBATCH --job-name=hoplop
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --mem=64G
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# All nodes must see this folder. A job keeps its number when it is requeued, also after losing a node.
checkpoint=${HOPLOP_CHECKPOINT:-checkpoint-$SLURM_JOB_ID}

srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" hoplop "$@" -checkpoint "$checkpoint"
status=$?
if ((status == 75)); then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"

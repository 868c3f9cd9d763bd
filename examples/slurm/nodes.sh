#!/bin/bash
# One GRM on all GPUs of several nodes, in as many time slots as it needs:
#   sbatch nodes.sh --bfile biobank --out biobank
# Slurm itself requeues the job if it is preempted or a node fails.
#SBATCH --job-name=bitkin
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --mem=64G
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

# --wait ends the job if one rank is killed.
srun --mpi=pmix --wait=30 --cpus-per-task="$SLURM_CPUS_PER_TASK" bitkin grm --resume "$@"
status=$?
# Status 75 means that bitkin stopped with a checkpoint, a minute or two before the time limit.
if ((status == 75)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"

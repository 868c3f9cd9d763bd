#!/bin/bash
# One GRM on one GPU:  sbatch one_gpu.sh --bfile cohort --out cohort
# If the time runs out, submit the same job again: it resumes from its checkpoint.
#SBATCH --job-name=bitkin
#SBATCH --ntasks=1
#SBATCH --gpus=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60

# Slurm signals only the steps that srun starts. bitkin finds the job's memory and cores by itself.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" bitkin grm --resume "$@"

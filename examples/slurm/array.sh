#!/bin/bash
# One GRM in parts, each on whichever GPU is free:  sbatch array.sh --bfile cohort --out cohort
# When all have ended, join them in order:
#   for file in cohort.grm.bin cohort.grm.N.bin; do cat "$file".{1..8} >"$file"; done
#SBATCH --job-name=bitkin
#SBATCH --array=1-8
#SBATCH --ntasks=1
#SBATCH --gpus=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60

# This is not derived from the array's size, so that one part can be rerun alone:  sbatch --array=3 array.sh ...
parts=8
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" bitkin grm --parallel "$SLURM_ARRAY_TASK_ID" "$parts" --resume "$@"

#!/bin/sh
#SBATCH --job-name=pi-eval-collect
#SBATCH --array=1-3
#SBATCH --time=02:00:00
# Three tasks collect a third of the replies each. Submit from the project's folder, on a shared disk:
#   job=$(sbatch --parsable collect.sbatch)
#   sbatch --dependency="afterany:${job%%;*}" decide.sbatch
# The 3 is written out so that one shard can be run again, with --array=2.
exec pi-eval compare candidate baseline --shard "$SLURM_ARRAY_TASK_ID/3" --store "shards/$SLURM_ARRAY_TASK_ID"

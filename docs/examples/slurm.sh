#!/usr/bin/env bash
# Runs `detect` or `templates` as a Slurm job array, and `merge` once every part has succeeded:
#
#     ./slurm.sh OUT PARTS COMMAND RECORDING [FLAGS...]
#     PART_FLAGS="--gres=gpu:1 --time=10" ./slurm.sh out 12 detect run_g0/ --device cuda
#
# PART_FLAGS and MERGE_FLAGS go to sbatch. With --gres=gpu:1, Slurm gives each part a card of its
# own and shows it no other, so `--device cuda` is right for all of them.
#
# The result is OUT/merged. Any job may be killed and requeued, since a result folder gets all of
# its files or none. It prints the numbers of the array and of the merge.
set -euo pipefail

# A job runs a copy of this script. On another node, the folder of a killed run counts as in use
# until it has been silent for two minutes.
wait_until_free() {
  while [[ -d $1 && -n $(find "$1" -maxdepth 1 -name '.spikefront-partial-*' -newermt '-130 seconds') ]]; do
    sleep 5
  done
}

case ${1:-} in
  --run-part)
    folder=$2/parts/$SLURM_ARRAY_TASK_ID
    wait_until_free "$folder"
    exec spikefront "${@:4}" --part "$SLURM_ARRAY_TASK_ID/$3" -o "$folder" --overwrite \
      --threads "${SLURM_CPUS_PER_TASK:-1}"
    ;;
  --run-merge)
    wait_until_free "$2/merged"
    exec spikefront merge "$2"/parts/* -o "$2/merged" --overwrite
    ;;
esac

if (($# < 4)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 OUT PARTS detect|templates RECORDING [FLAGS...]" >&2
  exit 2
fi
out=$1 parts=$2
read -ra part_flags <<<"${PART_FLAGS:-}"
read -ra merge_flags <<<"${MERGE_FLAGS:-}"
mkdir -- "$out" # It must be new, because the jobs overwrite what is in it.
mkdir -- "$out/parts" "$out/logs"

submit() { sbatch --parsable --requeue --open-mode=append "$@" | cut -d';' -f1; }
array=$(submit --job-name=spikefront --array="0-$((parts - 1))" --output="$out/logs/part-%a.txt" \
  --cpus-per-task=8 --mem=2G "${part_flags[@]}" "$0" --run-part "$out" "$parts" "${@:3}")
merge=$(submit --job-name=spikefront-merge --dependency="afterok:$array" --kill-on-invalid-dep=yes \
  --output="$out/logs/merge.txt" --mem=2G "${merge_flags[@]}" "$0" --run-merge "$out")
echo "$array $merge"

#!/usr/bin/env bash
# Runs a command as a Slurm job array, and `merge` once every part has succeeded:
#
#     ./slurm.sh OUT PARTS COMMAND RECORDING [FLAGS...]
#     PART_FLAGS="--gres=gpu:1 --time=10" ./slurm.sh out 12 sort run_g0/ --device cuda
#
# COMMAND is detect, templates, match or sort. Sorting takes three rounds of jobs: `detect` in parts
# for the drift, in OUT/drift; `sort` of the first SAMPLE_SECONDS (1200) for the units, in OUT/units;
# and `match` in parts. FLAGS go to all three, so give only those that they share. Tetrodes and Utah
# arrays have no drift to estimate: set MOTION=none, which leaves out the first round.
#
# PART_FLAGS and MERGE_FLAGS go to sbatch. With --gres=gpu:1, Slurm gives each part a GPU of its
# own and shows it no other, so `--device cuda` is right for all of them.
#
# The result is OUT/merged. Any job may be killed and requeued, since a result folder gets all of
# its files or none. It prints the numbers of the last array and of its merge.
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
  --run-sort)
    wait_until_free "$2"
    exec spikefront "${@:3}" -o "$2" --overwrite --threads "${SLURM_CPUS_PER_TASK:-1}"
    ;;
  --run-merge)
    wait_until_free "$2/merged"
    exec spikefront merge "$2"/parts/* -o "$2/merged" --overwrite
    ;;
esac

if (($# < 4)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 OUT PARTS detect|templates|match|sort RECORDING [FLAGS...]" >&2
  exit 2
fi
out=$1 parts=$2
read -ra part_flags <<<"${PART_FLAGS:-}"
read -ra merge_flags <<<"${MERGE_FLAGS:-}"
mkdir -- "$out" # It must be new, because the jobs overwrite what is in it.
mkdir -- "$out/logs"

# submit AFTER FLAGS... starts a job once the job AFTER, if any, has succeeded, and prints its number.
submit() {
  sbatch --parsable --requeue --open-mode=append ${1:+--dependency="afterok:$1" --kill-on-invalid-dep=yes} \
    "${@:2}" | cut -d';' -f1
}

# in_parts AFTER FOLDER COMMAND... sets $array and $merge.
in_parts() {
  mkdir -p -- "$2/parts" "$2/logs"
  array=$(submit "$1" --job-name=spikefront --array="0-$((parts - 1))" --output="$2/logs/part-%a.txt" \
    --cpus-per-task=8 --mem=2G "${part_flags[@]}" "$0" --run-part "$2" "$parts" "${@:3}")
  merge=$(submit "$array" --job-name=spikefront-merge --output="$2/logs/merge.txt" --mem=2G \
    "${merge_flags[@]}" "$0" --run-merge "$2")
}

if [[ $3 == sort ]]; then
  merge= motion=${MOTION:-$out/drift/merged}
  [[ -n ${MOTION:-} ]] || in_parts "" "$out/drift" detect "${@:4}"
  units=$(submit "$merge" --job-name=spikefront-sort --output="$out/logs/sort.txt" --cpus-per-task=8 \
    --mem=4G "${part_flags[@]}" "$0" --run-sort "$out/units" "${@:3}" --motion "$motion" \
    --stop "${SAMPLE_SECONDS:-1200}")
  in_parts "$units" "$out" match "${@:4}" --units "$out/units" --motion "$motion"
else
  in_parts "" "$out" "${@:3}"
fi
echo "$array $merge"

# The check of .ci/run that runs docs/examples/slurm.sh on a real Slurm of one node, which listens on
# loopback alone. It needs root and the program in build/, and is not in the default run: Slurm holds a
# requeued job back for two minutes.

# Runs the command until it succeeds, for at most that many seconds.
await() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "waited $1 s in vain for: ${*:2}"
    sleep 0.05
  done
}

# The two cards are stand-ins, which show only how Slurm hands cards out.
configure_slurm() {
  cat >"$SLURM_CONF" <<END
ClusterName=spikefront
SlurmctldHost=localhost
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
AuthInfo=socket=$1/munge.socket
StateSaveLocation=$1/state
SlurmdSpoolDir=$1/spool
SlurmctldPidFile=$1/slurmctld.pid
SlurmdPidFile=$1/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4 RealMemory=8192 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
END
  echo "Name=gpu File=/dev/zero
Name=gpu File=/dev/full" >"$1/gres.conf"
}

slurm_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
is_writing_peaks() { compgen -G "$1/.spikefront-partial-*/new/peaks.npy" >/dev/null; }

stop_slurm() {
  local daemons
  scancel --user=root 2>/dev/null || true
  mapfile -t daemons < <(jobs -p)
  kill "${daemons[@]}" 2>/dev/null || true
  wait
}

check_slurm() (
  ((EUID == 0)) || fail "Slurm's daemons need root"
  [[ -x build/bin/spikefront ]] || fail "there is no build/bin/spikefront: run the check 'build' first"
  install_missing slurm-wlm munge
  local home=$scratch/slurm script=$PWD/docs/examples/slurm.sh program=$PWD/build/bin/spikefront
  mkdir -p "$home"/{state,spool,bin}
  cd "$home"
  export SLURM_CONF=$home/slurm.conf PATH=$home/bin:$PATH:/usr/sbin
  configure_slurm "$home"
  trap stop_slurm EXIT
  mungekey --create --keyfile=munge.key
  munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" &>munged.log &
  await 10 test -S munge.socket
  slurmctld -D &>slurmctld.log &
  slurmd -D &>slurmd.log &
  await 60 slurm_is_idle

  # Each start of the program leaves its process id and its card.
  cat >bin/spikefront <<END
#!/bin/sh
echo "\$\$ \$CUDA_VISIBLE_DEVICES" >>"$home/started-\${SLURM_ARRAY_TASK_ID:-merge}"
exec "$program" "\$@"
END
  chmod +x bin/spikefront
  local line=(detect "made up" --waveforms --features 3 --csv --device cpu)
  "$program" simulate --faults --columns 64 --seconds 60 --quiet -o "made up"
  "$program" "${line[@]}" --quiet -o whole
  local array process card
  read -r array _ < <(PART_FLAGS="--cpus-per-task=1 --gres=gpu:1" "$script" out 4 "${line[@]}" --chunk-ms 1)

  # Part 1 is frozen as it writes, so that it cannot end before Slurm kills it.
  await 60 is_writing_peaks out/parts/1
  read -r process card <started-1
  kill -STOP "$process"
  scontrol requeue "${array}_1" &
  await 10 grep -q REQUEUE out/logs/part-1.txt
  kill -KILL "$process" 2>/dev/null || true
  [[ ! -e out/parts/1/run.json ]] || fail "part 1 ended before it was killed"
  await 400 queue_is_empty

  tail -n +1 out/logs/part-1.txt out/logs/merge.txt
  (($(wc -l <started-1) == 2)) || fail "part 1 did not start twice"
  [[ $(cut -d' ' -f2 started-0)$card == 01 ]] || fail "parts 0 and 1 did not get a card each"
  [[ -z $(find out -name '.spikefront-*') ]] || fail "the killed run was not cleared up"
  # Templates are equal only within rounding, which tests/cli/merge.cpp checks.
  diff --recursive --exclude='templates*.npy' --exclude=run.json --exclude=report.html whole out/merged

  PART_FLAGS=--cpus-per-task=1 SAMPLE_SECONDS=30 "$script" sorted 3 sort "made up" --device cpu
  await 200 queue_is_empty
  tail -n +1 sorted/logs/{sort,merge}.txt
  "$program" match "made up" --units sorted/units --motion sorted/drift/merged --quiet -o matched
  diff --recursive --exclude=run.json --exclude=report.html matched sorted/merged
)

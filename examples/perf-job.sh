#!/bin/bash
#SBATCH --job-name=counted
#
# usage: sbatch [SBATCH-OPTION...] perf-job.sh PROGRAM [ARGUMENT...]
# Runs each task of the job under `perf stat`, and ends with the program's status. The counts go
# to COUNTERS/rankN/perf-JOB-NODE.csv, and then into by-job/JOB/metrics.tsv with
#
#     tallyfs ingest STORE COUNTERS --pattern perf-%j-%N.csv
#
# COUNTERS (default ./counters) and EVENTS come from the environment. A task that Slurm kills, as
# at the time limit, leaves no counts. To try it without Slurm, set SLURM_JOB_ID by hand.
set -euo pipefail
: "${SLURM_JOB_ID:?is not set; submit this script with sbatch}" "${1:?give a program to run}"
export COUNTERS=${COUNTERS:-$PWD/counters}
export EVENTS=${EVENTS:-task-clock,page-faults,cycles,instructions,cache-references,cache-misses}

task() {
	local directory=$COUNTERS/rank${SLURM_PROCID:-0} node=${SLURMD_NODENAME:-${HOSTNAME%%.*}}
	local counts status=0

	if ! perf stat -e "$EVENTS" -o /dev/null true; then
		echo "perf cannot count on $node, so the program runs without it" >&2
		exec "$@"
	fi
	# The file gets its name when it is whole, so that a follower can tell its format.
	counts=$(mktemp) || exec "$@"
	# perf ends with 0 when a signal kills its child, which the shell turns into 128 + N.
	perf stat -x, -e "$EVENTS" -o "$counts" -- sh -c '"$@"; exit' sh "$@" || status=$?
	mkdir -p "$directory" && cp "$counts" "$directory/perf-$SLURM_JOB_ID-$node.csv"
	rm -f "$counts"
	return $status
}

# Slurm runs a copy of this script on the first node only, so the tasks get the function as text.
launcher=()
[[ -z ${SLURM_JOB_NODELIST:-} ]] || launcher=(srun)
exec "${launcher[@]}" bash -c "$(declare -f task); task \"\$@\"" task "$@"

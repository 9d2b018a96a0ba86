#!/bin/bash
# Stands in for sbatch and squeue, by the name it is called. $MOCK is its directory. Tasks run at
# once, in another zone and directory, except those listed in $MOCK_PENDING or $MOCK_CANCELLED.
set -eu

if [[ ${0##*/} == squeue ]]; then
	[[ ! ${MOCK_DOWN:-} ]] || { echo "Unable to contact slurm controller" >&2 && exit 1; }
	cat "$MOCK/job-${*: -1}" 2>/dev/null && exit
	echo "slurm_load_jobs error: Invalid job id specified" >&2
	exit 1
fi

[[ ! ${MOCK_REFUSAL:-} ]] || { echo "sbatch: error: $MOCK_REFUSAL" >&2 && exit 1; }
options=()
while [[ $1 == -* ]]; do
	[[ $1 != --array=* ]] || array=${1#*=}
	options+=("$1")
	shift
done
echo "${options[*]}" >>"$MOCK/calls"
job=$((100 + $(wc -l <"$MOCK/calls")))
printf '%s\0' "$@" >"$MOCK/command-$job"
IFS=, read -ra ranges <<<"${array%\%*}"
cd /
for range in "${ranges[@]}"; do
	for ((task = ${range%-*}; task <= ${range#*-}; task++)); do
		if [[ " ${MOCK_PENDING:-} " == *" $task "* ]]; then
			echo "$task|PENDING|Resources"
		elif [[ " ${MOCK_CANCELLED:-} " == *" $task "* ]]; then
			echo "$task|CANCELLED|None"
		elif (eval "${MOCK_PROLOG:-}" && TZ=Asia/Tokyo SLURM_ARRAY_TASK_ID=$task sh "$@"); then
			echo "$task|COMPLETED|None"
		else
			echo "$task|FAILED|NonZeroExitCode"
		fi
	done
done >"$MOCK/job-$job"
echo "$job"

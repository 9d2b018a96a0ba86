/* What can be settled only once all the fields of a Slurm record are read. */
#include "base/zone.h"
#include "formats/jobs/slurm/values.h"

/* How badly these submit, start and end times go together. */
static int misfit(const int64_t *times, int64_t elapsed)
{
	int64_t latest = JOB_UNKNOWN;
	int faults = 0;

	for (int i = JOB_SUBMIT; i <= JOB_END; i++) {
		if (times[i] == JOB_UNKNOWN)
			continue;
		faults += latest != JOB_UNKNOWN && times[i] < latest ? 2 : 0;
		latest = times[i];
	}
	if (times[JOB_START] == JOB_UNKNOWN || times[JOB_END] == JOB_UNKNOWN ||
	    elapsed == JOB_UNKNOWN)
		return faults;
	return faults + ((times[JOB_END] - times[JOB_START]) / MICROS != elapsed);
}

/* In an hour that clocks repeat, takes the earliest readings that agree best. */
static void settle_times(struct slurm_record *r)
{
	enum { TIMES = JOB_END + 1 };
	int64_t *numbers = r->facts.numbers;
	int64_t moments[TIMES][2];
	bool doubt = false;

	for (int i = 0; i < TIMES; i++) {
		int64_t *m = moments[i];

		m[0] = m[1] = numbers[i];
		if (!r->is_local[i])
			continue;
		zone_moments(numbers[i] / MICROS, &m[0], &m[1]);
		m[1] = m[1] * MICROS + numbers[i] % MICROS;
		numbers[i] = m[0] = m[0] * MICROS + numbers[i] % MICROS;
		doubt |= m[0] != m[1];
		r->is_local[i] = false;
	}
	for (int choice = 1; doubt && choice < 1 << TIMES; choice++) {
		int64_t times[TIMES];

		for (int i = 0; i < TIMES; i++)
			times[i] = moments[i][choice >> (JOB_END - i) & 1];
		if (misfit(times, numbers[JOB_ELAPSED]) < misfit(numbers, numbers[JOB_ELAPSED]))
			memcpy(numbers, times, sizeof(times));
	}
}

/* Of two readings of a repeated hour, the first that is not before the submission. */
static void settle_eligible(struct slurm_record *r)
{
	int64_t *numbers = r->facts.numbers;
	int64_t first;
	int64_t second;

	if (!r->is_local[JOB_ELIGIBLE])
		return;
	zone_moments(numbers[JOB_ELIGIBLE] / MICROS, &first, &second);
	numbers[JOB_ELIGIBLE] = (first < numbers[JOB_SUBMIT] / MICROS ? second : first) * MICROS;
	r->is_local[JOB_ELIGIBLE] = false;
}

static void settle_cpu_time(struct slurm_record *r)
{
	int64_t sum;

	if (r->facts.numbers[JOB_CPU_TIME] == JOB_UNKNOWN && r->cpu_parts[0] >= 0 &&
	    r->cpu_parts[1] >= 0 && !__builtin_add_overflow(r->cpu_parts[0], r->cpu_parts[1], &sum))
		r->facts.numbers[JOB_CPU_TIME] = sum;
}

/* What was allocated is known better than what was asked for, so it stays. */
static void settle_memory(struct slurm_record *r)
{
	int64_t bytes;

	if (!r->memory_each)
		return;

	int64_t count = r->memory_per == JOB_MEMORY ? 1 : r->facts.numbers[r->memory_per];

	if (count == JOB_UNKNOWN || __builtin_mul_overflow(count, r->memory_each, &bytes))
		return;
	r->facts.numbers[JOB_REQ_MEMORY] = bytes;
	if (r->facts.numbers[JOB_MEMORY] == JOB_UNKNOWN)
		r->facts.numbers[JOB_MEMORY] = bytes;
}

/* A list of TRES has GPUs only where the site accounts for them. */
static void settle_gpus(struct slurm_record *r)
{
	if (!r->gpus_each || r->facts.numbers[JOB_GPUS] > 0)
		return;

	int64_t count = r->gpus_per == JOB_GPUS ? 1 : r->facts.numbers[r->gpus_per];

	if (count == JOB_UNKNOWN ||
	    __builtin_mul_overflow(count, r->gpus_each, &r->facts.numbers[JOB_GPUS]))
		r->facts.numbers[JOB_GPUS] = JOB_UNKNOWN;
}

static void settle_id(struct slurm_record *r)
{
	struct claim *claim = &r->claim;
	struct slice rest = r->part;
	uint64_t part;

	if (claim->id.kind == PART_NONE && r->parent && slice_take_u64(&rest, &part)) {
		/* scontrol adds the array's throttle to a single task too. */
		bool single = !rest.len || (*rest.ptr == '%' && r->facts.state != STATE_PENDING);

		claim->raw_id = claim->id.number;
		claim->id = single ? (struct job_id){ r->parent, r->parent_kind, (uint32_t)part }
				   : (struct job_id){ r->parent, PART_RANGE, 0, r->part };
	}
	if (claim->id.kind == PART_NONE)
		claim->raw_id = 0;
}

bool slurm_record_finish(struct slurm_record *record)
{
	settle_id(record);
	settle_times(record);
	settle_eligible(record);
	settle_cpu_time(record);
	settle_memory(record);
	settle_gpus(record);
	record->claim.kind = record->facts.texts[JOB_STEP].len ? CLAIM_STEP : CLAIM_RECORD;
	record->claim.facts = &record->facts;
	return record->has_id;
}

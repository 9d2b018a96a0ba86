#include "formats/jobs/slurm/values.h"

#include "base/hostlist.h"
#include "facts/job/sluid.h"
#include "parse/time/duration.h"

enum { MEBIBYTE = 1 << 20, MILLION = 1000000 };

/* Slurm's numbers from here to UINT32_MAX stand for "none" and "infinite". */
#define NO_VALUE (UINT32_MAX - 1)

bool slurm_is_missing(struct slice value)
{
	static const char *const words[] = {
		"Unknown",   "None",    "None assigned",   "(null)",  "N/A",
		"UNLIMITED", "INVALID", "Partition_Limit", "INFINITE"
	};

	if (!value.len)
		return true;
	if (is_digit(*value.ptr) || *value.ptr >= 'a')
		return false;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (*words[i] == *value.ptr && slice_eq(value, slice_of(words[i])))
			return true;
	return false;
}

void slurm_record_begin(struct slurm_record *record, enum claim_rank rank)
{
	*record = (struct slurm_record){ .claim = { CLAIM_RECORD, rank },
					 .facts = no_job_facts,
					 .cpu_parts = { JOB_UNKNOWN, JOB_UNKNOWN } };
}

static void set_number(struct slurm_record *r, int slot, bool weak, int64_t number)
{
	if (slot != SLURM_UNUSED && (!weak || r->facts.numbers[slot] == JOB_UNKNOWN))
		r->facts.numbers[slot] = number;
}

/* 12, 1.50K, 4G: in powers of `base`, or in `unit` if it has no letter. */
static bool take_scaled(struct slice *in, uint64_t unit, uint64_t base, int64_t *amount)
{
	static const char letters[] = "KMGTP";
	uint64_t whole;

	if (!slice_take_u64(in, &whole))
		return false;

	uint64_t millionths = take_millionths(in);
	const char *letter = in->len ? memchr(letters, *in->ptr, sizeof(letters) - 1) : NULL;

	if (letter) {
		for (unit = base; letter > letters; letter--)
			unit *= base;
		*in = slice_from(*in, 1);
	}
	if (whole >= INT64_MAX / unit)
		return false;
	*amount = (int64_t)(whole * unit) + (int64_t)((double)millionths * (double)unit / MILLION);
	return true;
}

static bool take_amount(struct slice *in, uint64_t unit, int64_t *amount)
{
	return take_scaled(in, unit, 1024, amount);
}

/* The setters get values that are not missing, and return whether they fit. */

static bool set_text(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	if (field->slot != SLURM_UNUSED)
		r->facts.texts[field->slot] = value;
	return true;
}

/* user1 or user1(5001) */
static bool set_user(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	struct slice rest = value;
	struct slice name;
	uint64_t uid;

	if (!slice_ends(value, S(")")) || !slice_cut(&rest, '(', &name) ||
	    !slice_to_u64(slice_head(rest, rest.len - 1), &uid))
		return set_text(r, field, value);
	if (uid < NO_VALUE)
		r->facts.numbers[JOB_UID] = (int64_t)uid;
	return set_text(r, field, name);
}

static bool set_cluster(struct slurm_record *r, UNUSED const struct slurm_field *field,
			struct slice value)
{
	/* What jobcomp writes for none. */
	if (!slice_eq(value, S("unknown")))
		r->claim.cluster = value;
	return true;
}

/* 0, batch, or 0+1 for a component of a step */
static bool is_step(struct slice step)
{
	for (size_t i = 0; i < step.len; i++)
		if (!is_word(step.ptr[i]) && step.ptr[i] != '+')
			return false;
	return step.len;
}

static bool set_id(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	struct job_id id;

	if (!job_id_take(&value, &id) ||
	    (value.len && !(slice_skip(&value, S(".")) && is_step(value))))
		return false;
	if (field->type == SLURM_RAW_ID)
		r->claim.raw_id = id.kind == PART_NONE ? id.number : 0;
	if (field->type == SLURM_ID || !r->has_id) {
		r->claim.id = id;
		r->facts.texts[JOB_STEP] = value;
	}
	r->has_id = true;
	return true;
}

static bool set_parent(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	uint64_t number;

	if (!slice_to_u64(value, &number))
		return false;
	if (number && number < NO_VALUE) {
		r->parent = number;
		r->parent_kind = (enum part_kind)field->slot;
	}
	return true;
}

/* 2, or 1-9:2,12%4 */
static bool set_part(struct slurm_record *r, UNUSED const struct slurm_field *field,
		     struct slice value)
{
	uint64_t first = 0;

	if (!task_range_is_valid(value))
		return false;
	if (!slice_take_u64(&(struct slice){ value.ptr, value.len }, &first) || first < NO_VALUE)
		r->part = value;
	return true;
}

static bool set_state(struct slurm_record *r, UNUSED const struct slurm_field *field,
		      struct slice value)
{
	struct slice word;
	uint64_t uid;
	bool more = slice_cut(&value, ' ', &word);
	enum job_state state = state_from_word(word);

	if (!state || (more && !slice_skip(&value, S("by "))))
		return false;
	if (slice_to_u64(value, &uid) && uid < NO_VALUE)
		r->facts.numbers[JOB_CANCELLED_BY] = (int64_t)uid;
	r->facts.state = state;
	return true;
}

static bool set_exit(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	uint64_t code;
	uint64_t signal = 0;

	if (!slice_take_u64(&value, &code) || code > UINT32_MAX)
		return false;

	bool has_signal = slice_skip(&value, S(":"));

	if (has_signal ? !slice_to_u64(value, &signal) || signal > UINT16_MAX : value.len)
		return false;
	set_number(r, field->slot, false, (int64_t)code);
	if (has_signal && field->slot != SLURM_UNUSED)
		r->facts.numbers[JOB_SIGNAL] = (int64_t)signal;
	return true;
}

static bool set_time(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	struct date_doubt doubt = { r->date_orders, r->likeliest_order };
	struct stamp stamp;
	struct slice fraction;

	if (slice_eq(value, S("0")))
		return true;
	if (!stamp_take_ordered(&value, &doubt, &stamp, &fraction) &&
	    !stamp_take_epoch(&value, &stamp, &fraction))
		return false;
	if (value.len || (stamp.kind != STAMP_UTC && stamp.kind != STAMP_LOCAL))
		return false;
	if (field->slot != SLURM_UNUSED) {
		r->facts.numbers[field->slot] = stamp.seconds * MICROS + stamp.nanos / 1000;
		r->is_local[field->slot] = stamp.kind == STAMP_LOCAL;
	}
	return true;
}

/* [D-]HH:MM:SS, MM:SS.mmm, or a bare number: of minutes for a limit, else of seconds. */
static bool set_duration(struct slurm_record *r, const struct slurm_field *field,
			 struct slice value)
{
	struct duration length;
	uint64_t days = 0;

	if (!duration_take(&value, &length))
		return false;
	if (length.fields == 1 && slice_skip(&value, S("-"))) {
		days = length.seconds;
		if (!duration_take(&value, &length) || length.fields == 1)
			return false;
	}
	if (length.fields == 1 && length.seconds >= NO_VALUE)
		return !value.len;
	if (length.carries || days > MILLION || length.seconds >= INT64_MAX / MICROS)
		return false;

	/* After days, two fields are hours and minutes. */
	bool in_minutes =
		length.fields == 1 ? field->slot == JOB_TIME_LIMIT : length.fields == 2 && days;
	uint64_t seconds = length.seconds * (in_minutes ? MINUTE : 1) + days * DAY;
	uint64_t micros = length.fields > 1 ? take_millionths(&value) : 0;

	if (value.len || seconds >= INT64_MAX / MICROS)
		return false;
	if (field->type == SLURM_CPU_PART)
		r->cpu_parts[field->slot] = (int64_t)(seconds * MICROS + micros);
	else
		set_number(r, field->slot, false,
			   (int64_t)(field->slot == JOB_CPU_TIME ? seconds * MICROS + micros
								 : seconds));
	return true;
}

/* A job that waits may have a range of nodes, 2-4, and has 0 of what is not allocated yet. */
static bool set_count(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	int64_t count;
	int64_t most;

	/* Slurm's "no value" in 64 bits, whole or as 18446.74P. */
	if (field->slot == JOB_ENERGY && slice_starts(value, S("18446")) &&
	    (value.len == 20 || slice_ends(value, S("P"))))
		return true;
	if (!take_scaled(&value, 1, field->slot == JOB_ENERGY ? 1000 : 1024, &count) ||
	    (slice_skip(&value, S("-")) && !take_amount(&value, 1, &most)) || value.len)
		return false;
	if (field->type == SLURM_BYTES ||
	    ((count < NO_VALUE || field->slot == JOB_ENERGY) && (count || field->slot == JOB_UID)))
		set_number(r, field->slot, field->weak, count);
	return true;
}

/* 4G in all, 4Gn for each node, 4Gc for each CPU. Some versions write `0?` for none. */
static bool set_memory(struct slurm_record *r, UNUSED const struct slurm_field *field,
		       struct slice value)
{
	int64_t bytes;

	if (!take_amount(&value, MEBIBYTE, &bytes) || value.len > 1 ||
	    (value.len && !slice_has(S("nc?"), *value.ptr)))
		return false;
	if (slice_eq(value, S("?")))
		return true;
	r->memory_each = bytes;
	r->memory_per = !value.len ? JOB_MEMORY : *value.ptr == 'n' ? JOB_NODE_COUNT : JOB_CPUS;
	return true;
}

/* Takes the next item of a list of resources. Its amount is 0 if it is no number. */
static bool take_resource(struct slice *list, uint64_t memory_unit, struct slice *name,
			  int64_t *amount)
{
	struct slice item;

	if (!slice_next(list, ',', &item))
		return false;
	slice_cut(&item, '=', name);
	if (!take_amount(&item, slice_eq(*name, S("mem")) ? memory_unit : 1, amount) || item.len)
		*amount = 0;
	return true;
}

/* cpu=2,mem=4000M,node=1,gres/gpu=2,gres/gpu:a100=2 */
static bool set_tres(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	int64_t gpus = 0;
	int64_t typed_gpus = 0;
	int64_t amount;

	if (!slice_has(value, '='))
		return false;
	for (struct slice name; take_resource(&value, MEBIBYTE, &name, &amount);) {
		int slot = slice_eq(name, S("cpu"))      ? JOB_CPUS
			   : slice_eq(name, S("node"))   ? JOB_NODE_COUNT
			   : slice_eq(name, S("mem"))    ? JOB_MEMORY
			   : slice_eq(name, S("energy")) ? JOB_ENERGY
							 : SLURM_UNUSED;

		if (amount)
			set_number(r, slot, field->weak || slot == JOB_ENERGY, amount);
		if (amount && slot == JOB_MEMORY && field->weak)
			r->facts.numbers[JOB_REQ_MEMORY] = amount;
		if (slice_eq(name, S("gres/gpu")))
			gpus = amount;
		else if (slice_starts(name, S("gres/gpu:")))
			typed_gpus += MIN(amount, NO_VALUE);
	}
	set_number(r, JOB_GPUS, field->weak, gpus ? gpus : typed_gpus);
	return true;
}

/* gpu:2, gres/gpu:a100=2 or gpu, among other resources. The slot says of what each has so many. */
static bool set_gres(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	int64_t gpus = 0;

	for (struct slice item; slice_next(&value, ',', &item);) {
		uint64_t count = 1;

		if (!slice_skip(&item, S("gres/")))
			slice_skip(&item, S("gres:"));
		if (!slice_skip(&item, S("gpu")) || (item.len && !slice_has(S(":="), *item.ptr)))
			continue;

		size_t last = item.len;

		while (last && !slice_has(S(":="), item.ptr[last - 1]))
			last--;
		if (!slice_to_u64(slice_from(item, last), &count))
			count = 1;
		gpus += (int64_t)MIN(count, UINT16_MAX);
	}
	if (gpus) {
		r->gpus_each = gpus;
		r->gpus_per = (enum job_number)field->slot;
	}
	return true;
}

/* cpu=00:00:05,energy=0,mem=473780K,gres/gpuutil=97 */
static bool set_usage(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	int64_t amount;

	if (!slice_has(value, '='))
		return false;
	for (struct slice name;
	     field->slot != SLURM_UNUSED && take_resource(&value, 1, &name, &amount);) {
		if (slice_eq(name, S("mem")) && amount)
			r->facts.numbers[JOB_TOTAL_RSS] = amount;
		else if (slice_eq(name, S("gres/gpuutil")))
			r->facts.numbers[JOB_GPU_UTIL] = amount;
	}
	return true;
}

/* Before 25.11 the column may hold a row's number in the database, which names no job. */
static bool set_sluid(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	sluid_take(&value, &r->facts.numbers[field->slot]);
	return true;
}

static bool has_only_host_bytes(struct slice value)
{
	for (size_t i = 0; i < value.len; i++)
		if (!is_word(value.ptr[i]) && !slice_has(S("-[],."), value.ptr[i]))
			return false;
	return true;
}

static bool set_nodes(struct slurm_record *r, const struct slurm_field *field, struct slice value)
{
	struct error err;
	size_t count;

	return has_only_host_bytes(value) && hostlist_count(value, &count, &err) >= 0 &&
	       set_text(r, field, value);
}

static bool check_amount(UNUSED struct slurm_record *r, UNUSED const struct slurm_field *field,
			 struct slice value)
{
	return is_digit(*value.ptr) || *value.ptr == '-';
}

static bool (*const setters[])(struct slurm_record *, const struct slurm_field *, struct slice) = {
	[SLURM_TEXT] = set_text,         [SLURM_NAME] = set_text,
	[SLURM_WORD] = set_text,         [SLURM_USER] = set_user,
	[SLURM_CLUSTER] = set_cluster,   [SLURM_ID] = set_id,
	[SLURM_RAW_ID] = set_id,         [SLURM_PARENT] = set_parent,
	[SLURM_PART] = set_part,         [SLURM_STATE] = set_state,
	[SLURM_EXIT] = set_exit,         [SLURM_TIME] = set_time,
	[SLURM_DURATION] = set_duration, [SLURM_COUNT] = set_count,
	[SLURM_BYTES] = set_count,       [SLURM_MEMORY] = set_memory,
	[SLURM_TRES] = set_tres,         [SLURM_NODES] = set_nodes,
	[SLURM_AMOUNT] = check_amount,   [SLURM_USAGE] = set_usage,
	[SLURM_CPU_PART] = set_duration, [SLURM_SLUID] = set_sluid,
	[SLURM_GRES] = set_gres,
};

/* What SLURM_TIME_FORMAT can make that names no moment: Ystday 12:30, 3 Jan 2021, 12/25-11:43. */
static bool is_partial_time(struct slice value)
{
	int numbers = 0;

	for (size_t i = 0; i < value.len; i++) {
		if (!is_word(value.ptr[i]) && !slice_has(S(" :/-.,+"), value.ptr[i]))
			return false;
		numbers += is_digit(value.ptr[i]) && (!i || !is_digit(value.ptr[i - 1]));
	}
	return numbers >= 2;
}

enum slurm_verdict slurm_record_set(struct slurm_record *record, const struct slurm_field *field,
				    struct slice value)
{
	if (!field || (field->type != SLURM_NAME && slurm_is_missing(value)))
		return SLURM_OK;
	if (setters[field->type](record, field, value))
		return SLURM_OK;
	if (field->type == SLURM_TIME && is_partial_time(value))
		return field->slot == SLURM_UNUSED ? SLURM_OK : SLURM_LOST;
	return field->type == SLURM_NODES && has_only_host_bytes(value) ? SLURM_LOST : SLURM_BAD;
}

void slurm_warn(struct sink *sink, const struct slurm_field *field, struct slice value,
		enum slurm_verdict verdict)
{
	enum { QUOTED = 60 };
	struct slice shown = slice_head(value, QUOTED);
	struct error err;
	size_t count;

	if (verdict == SLURM_BAD)
		sink_warn(sink, "`%.*s` is no value for %s", FMT(shown), field->name);
	else if (verdict == SLURM_LOST && field->type == SLURM_TIME)
		sink_warn(sink,
			  "%s `%.*s` is left out: it is no full date and time (see "
			  "SLURM_TIME_FORMAT)",
			  field->name, FMT(shown));
	else if (verdict == SLURM_LOST && hostlist_count(value, &count, &err) < 0)
		sink_warn(sink, "%s is left out: %s", field->name, err.text);
}

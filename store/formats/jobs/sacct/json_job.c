#include "formats/jobs/sacct/json_job.h"

#include "formats/jobs/slurm/values.h"
#include "text/json_scan.h"

/* The members of an object, so that each lookup need not walk over its steps. */
struct sacct_member {
	struct slice key;
	struct json_value value;
};

typedef VEC(struct sacct_member) member_list;

struct json_job {
	struct sink *sink;
	const struct file_info *file;
	uint32_t lines;
	member_list members; /* of the job, and then of each step */
	struct arena texts;
	struct buf scratch;
};

/* A place in the object, and the column of sacct that has the same value. */
struct json_field {
	const char *path, *name;
};

static const struct json_field job_fields[] = {
	{ "job_id", "JobID" },
	{ "array.job_id", "ArrayJobId" },
	{ "het.job_id", "HetJobId" },
	{ "cluster", "Cluster" },
	{ "name", "JobName" },
	{ "association.user", "User" },
	{ "user", "User" },
	{ "account", "Account" },
	{ "partition", "Partition" },
	{ "nodes", "NodeList" },
	{ "allocation_nodes", "NNodes" },
	{ "state.reason", "Reason" },
	{ "qos", "QOS" },
	{ "sluid", "SLUID" },
	{ "original_sluid", "OriginalSLUID" },
	{ "kill_request_user", "KillRequestUser" },
	{ "failed_node", "FailedNode" },
	{ "working_directory", "WorkDir" },
	{ "stdout", "StdOut" },
	{ "stderr", "StdErr" },
	{ "stdout_expanded", "StdOut" },
	{ "stderr_expanded", "StdErr" },
	{ "time.eligible", "Eligible" },
	{ "time.submission", "Submit" },
	{ "time.start", "Start" },
	{ "time.end", "End" },
	{ "time.elapsed", "ElapsedRaw" },
	{ "time.limit", "TimelimitRaw" },
	{ NULL },
};

static const struct json_field step_fields[] = {
	{ "step.name", "JobName" },
	{ "nodes.range", "NodeList" },
	{ "nodes.count", "NNodes" },
	{ "tasks.count", "NTasks" },
	{ "statistics.energy.consumed", "ConsumedEnergyRaw" },
	{ "time.start", "Start" },
	{ "time.end", "End" },
	{ "time.elapsed", "ElapsedRaw" },
	{ NULL },
};

static const struct json_value nothing = { JSON_KIND_NULL };

static bool list_members(struct json_job *j, struct slice text)
{
	struct json_scan scan = json_open(text);

	j->members.len = 0;
	for (struct json_value key, value; json_member(&scan, &key, &value);)
		vec_push(&j->members, (struct sacct_member){ key.text, value });
	return scan.done;
}

static struct json_value member_of(struct json_value object, struct slice name)
{
	if (object.kind != JSON_KIND_OBJECT)
		return nothing;

	struct json_scan scan = json_open(object.text);

	for (struct json_value key, value; json_member(&scan, &key, &value);)
		if (slice_eq(key.text, name))
			return value;
	return nothing;
}

/* Since 23.02, a number may be {"set": true, "infinite": false, "number": 1}. */
static struct json_value unwrapped(struct json_value value)
{
	struct json_value number = member_of(value, S("number"));

	if (number.kind == JSON_KIND_NULL)
		return value;
	if (slice_eq(member_of(value, S("set")).text, S("false")) ||
	    slice_eq(member_of(value, S("infinite")).text, S("true")))
		return nothing;
	return number;
}

static struct json_value value_at(const struct json_job *j, const char *path)
{
	struct slice rest = slice_of(path);
	struct json_value value = nothing;
	struct slice name;

	slice_cut(&rest, '.', &name);
	vec_each(member, &j->members)
		if (slice_eq(member->key, name))
			value = member->value;
	while (slice_next(&rest, '.', &name))
		value = member_of(value, name);
	return unwrapped(value);
}

static int64_t number_of(struct json_value value)
{
	uint64_t number;

	return slice_to_u64(value.text, &number) && number < INT64_MAX - 1 ? (int64_t)number
									   : JOB_UNKNOWN;
}

/* A string or a number. Empty for anything else. */
static struct slice text_of(struct json_job *j, struct json_value value)
{
	if (value.kind != JSON_KIND_STRING && value.kind != JSON_KIND_NUMBER)
		return S("");
	if (!slice_has(value.text, '\\'))
		return value.text;
	return arena_copy(&j->texts, json_unescape(value.text, &j->scratch));
}

static void set_field(struct json_job *j, struct slurm_record *record, struct json_field from)
{
	const struct slurm_field *field = slurm_field_named(slice_of(from.name));
	struct slice value = text_of(j, value_at(j, from.path));

	if (value.len)
		slurm_warn(j->sink, field, value, slurm_record_set(record, field, value));
}

/* A word, or a list of the state and its flags, of which sacct would print some in its place. */
static enum job_state state_of(struct json_value value)
{
	if (value.kind == JSON_KIND_OBJECT)
		value = member_of(value, S("current"));
	if (value.kind != JSON_KIND_ARRAY)
		return state_from_word(value.text);

	enum job_state state = STATE_UNKNOWN;
	struct json_scan scan = json_open(value.text);

	for (struct json_value word; json_element(&scan, &word);) {
		enum job_state flag = state_from_word(word.text);

		if (!state || state_may_run_again(flag) || flag == STATE_REVOKED)
			state = flag;
	}
	return state;
}

static void set_outcome(const struct json_job *j, struct job_facts *facts)
{
	int64_t code = number_of(value_at(j, "exit_code.return_code"));
	int64_t signal = MAX(number_of(value_at(j, "exit_code.signal.signal_id")),
			     number_of(value_at(j, "exit_code.signal.id")));

	facts->state = state_of(value_at(j, "state"));
	/* Slurm 22.05 writes 0 for every exit code, also for a job that failed by it. */
	if (signal <= 0 &&
	    (code < 0 || code > UINT8_MAX || (!code && facts->state == STATE_FAILED)))
		return;
	facts->numbers[JOB_EXIT_CODE] = signal > 0 ? 0 : code;
	facts->numbers[JOB_SIGNAL] = MAX(signal, 0);
}

/* Sets a field from a list such as [{"type": "gres", "name": "gpu", "count": 2}]. */
static void set_resources(struct json_job *j, struct slurm_record *record, struct json_field from)
{
	struct json_scan scan = json_open(value_at(j, from.path).text);
	struct buf *list = &j->scratch;

	list->len = 0;
	for (struct json_value item; json_element(&scan, &item);) {
		struct json_value name = member_of(item, S("name"));

		buf_add(list, member_of(item, S("type")).text);
		if (name.kind == JSON_KIND_STRING && name.text.len)
			buf_printf(list, "/%.*s", FMT(name.text));
		buf_printf(list, "=%.*s,", FMT(unwrapped(member_of(item, S("count"))).text));
	}
	slurm_record_set(record, slurm_field_named(slice_of(from.name)), buf_slice(list));
}

static int64_t memory_in(struct json_value list)
{
	struct json_scan scan = json_open(list.text);

	for (struct json_value item; json_element(&scan, &item);)
		if (slice_eq(member_of(item, S("type")).text, S("mem")))
			return number_of(unwrapped(member_of(item, S("count"))));
	return JOB_UNKNOWN;
}

/* A job's tres.requested is what it asked for, and a step's is what it used. */
static void set_usage(struct json_job *j, struct slurm_record *record)
{
	int64_t *numbers = record->facts.numbers;
	int64_t seconds = number_of(value_at(j, "time.total.seconds"));
	int64_t micros = number_of(value_at(j, "time.total.microseconds"));

	set_resources(j, record, (struct json_field){ "tres.allocated", "AllocTRES" });
	if (value_at(j, "tres.requested").kind == JSON_KIND_ARRAY)
		set_resources(j, record, (struct json_field){ "tres.requested", "ReqTRES" });
	set_resources(j, record, (struct json_field){ "tres.requested.total", "TRESUsageInTot" });
	if (seconds >= 0 && micros >= 0 && seconds < INT64_MAX / 2 / MICROS &&
	    micros < INT64_MAX / 2)
		numbers[JOB_CPU_TIME] = seconds * MICROS + micros;
	numbers[JOB_MAX_RSS] = memory_in(value_at(j, "tres.requested.max"));
	numbers[JOB_AVE_RSS] = memory_in(value_at(j, "tres.requested.average"));
}

static void set_all(struct json_job *j, struct slurm_record *record,
		    const struct json_field *fields)
{
	slurm_record_begin(record, RANK_SACCT);
	for (; fields->path; fields++)
		set_field(j, record, *fields);
	set_outcome(j, &record->facts);
	set_usage(j, record);
	record->claim.lines = j->lines;
}

/* Tasks that wait may be given as a mask of bits, 0x3E, which becomes 1-5. */
static struct slice tasks_of_mask(struct json_job *j, struct slice mask)
{
	struct buf *out = &j->scratch;
	size_t first = 0;
	bool inside = false;

	out->len = 0;
	for (size_t bit = 0; bit <= mask.len * 4; bit++) {
		int c = bit < mask.len * 4 ? to_lower(mask.ptr[mask.len - 1 - bit / 4]) : '0';
		bool set = (unsigned)(c <= '9' ? c - '0' : c - 'a' + 10) >> bit % 4 & 1;

		if (set && !inside)
			buf_printf(out, "%s%zu", out->len ? "," : "", first = bit);
		if (!set && inside && bit - 1 > first)
			buf_printf(out, "-%zu", bit - 1);
		inside = set;
	}
	return arena_copy(&j->texts, buf_slice(out));
}

static void set_part(struct json_job *j, struct slurm_record *job)
{
	const struct slurm_field *field = slurm_field_named(S("ArrayTaskId"));
	struct slice tasks = text_of(j, value_at(j, "array.task"));

	if (job->parent_kind == PART_COMPONENT) {
		set_field(j, job, (struct json_field){ "het.job_offset", "HetJobOffset" });
	} else if (job->parent_kind == PART_TASK && !tasks.len) {
		set_field(j, job, (struct json_field){ "array.task_id", "ArrayTaskId" });
	} else if (job->parent_kind == PART_TASK) {
		tasks = slice_skip(&tasks, S("0x")) ? tasks_of_mask(j, tasks) : tasks;
		slurm_warn(j->sink, field, tasks, slurm_record_set(job, field, tasks));
	}
}

/* "batch", 0, "21.batch" or {"job_id": 21, "step_id": "batch"} */
static struct slice step_id(struct json_job *j)
{
	struct json_value value = value_at(j, "step.id");
	struct slice id = text_of(j, value.kind == JSON_KIND_OBJECT
					     ? unwrapped(member_of(value, S("step_id")))
					     : value);
	struct slice before;

	return slice_cut(&id, '.', &before) ? id : before;
}

/* Returns the steps' total CPU time, or JOB_UNKNOWN. */
static int64_t emit_steps(struct json_job *j, const struct claim *job)
{
	struct json_scan scan = json_open(value_at(j, "steps").text);
	int64_t total = JOB_UNKNOWN;

	for (struct json_value item; json_element(&scan, &item);) {
		struct slurm_record step;
		struct slice id = list_members(j, item.text) ? step_id(j) : S("");

		if (!id.len) {
			sink_warn(j->sink,
				  "a step of the job that ends here has no id, and is left out");
			continue;
		}
		set_all(j, &step, step_fields);
		step.facts.texts[JOB_STEP] = id;
		slurm_record_finish(&step);
		step.claim.id = job->id;
		step.claim.raw_id = job->raw_id;
		step.claim.cluster = job->cluster;
		claim_emit(j->sink, j->file, &step.claim);

		int64_t used = step.facts.numbers[JOB_CPU_TIME];

		if (used >= 0 && __builtin_add_overflow(MAX(total, 0), used, &total))
			total = JOB_UNKNOWN;
	}
	return total;
}

static int64_t emit_job(struct json_job *j)
{
	struct slurm_record job;
	int64_t *cpu_time = &job.facts.numbers[JOB_CPU_TIME];

	set_all(j, &job, job_fields);
	set_part(j, &job);
	if (!slurm_record_finish(&job)) {
		sink_warn(j->sink, "the job that ends here has no job_id, and makes no record");
		return TIME_NONE;
	}

	int64_t of_steps = emit_steps(j, &job.claim);

	/* Some versions leave the job's own at 0. */
	if (*cpu_time <= 0)
		*cpu_time = of_steps;
	return claim_emit(j->sink, j->file, &job.claim);
}

int64_t sacct_json_job(struct sink *sink, const struct file_info *file, struct slice text,
		       uint32_t lines)
{
	struct json_job j = { sink, file, lines };
	int64_t latest = TIME_NONE;

	if (list_members(&j, text))
		latest = emit_job(&j);
	else
		sink_warn(sink, "the job that ends here is not valid JSON, and makes no record");
	vec_release(&j.members);
	arena_release(&j.texts);
	buf_release(&j.scratch);
	return latest;
}

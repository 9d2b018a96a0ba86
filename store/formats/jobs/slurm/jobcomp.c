/*
 * Slurm's jobcomp/filetxt. A record has three runs of fields in a fixed order, parted by the job's
 * name and its directory: JobId to Name, JobState to WorkDir and, if new, Cluster to ExitCode.
 */
#include "formats/jobs/accounting.h"
#include "formats/jobs/slurm/key_value_record.h"

struct slot {
	const char *name;
	bool optional;
};

static const struct slot middle[] = {
	{ "JobState" }, { "Partition" },     { "TimeLimit" },     { "StartTime" }, { "EndTime" },
	{ "NodeList" }, { "NodeCnt", true }, { "ProcCnt", true }, { 0 },
};

static const struct slot ending[] = {
	{ "Cluster" },
	{ "SubmitTime" },
	{ "EligibleTime" },
	{ "ArrayJobId", true },
	{ "ArrayTaskId", true },
	{ "PackJobId", true },
	{ "PackJobOffset", true },
	{ "HetJobId", true },
	{ "HetJobOffset", true },
	{ "DerivedExitCode" },
	{ "ExitCode" },
	{ 0 },
};

/* The last place where a run of fields stands in a text, and how often it does. */
struct jobcomp_run {
	struct slice text;
	struct slice values[COUNT_OF(ending)];
	int count;
};

static void skip_sluids(struct slice *in)
{
	struct slice value;

	while (pair_take(in, "SLUID", &value) || pair_take(in, "OriginalSLUID", &value))
		continue;
}

static bool take_run(struct slice *in, const struct slot *slots, struct slice *values)
{
	for (; slots->name; slots++, values++) {
		skip_sluids(in);
		if (!pair_take(in, slots->name, values) && !slots->optional)
			return false;
	}
	return true;
}

static struct jobcomp_run find_run(struct slice text, const struct slot *slots)
{
	struct jobcomp_run found = { 0 };

	while (pair_seek(&text, slots->name)) {
		struct jobcomp_run run = { .count = found.count + 1 };
		struct slice rest = text;

		if (take_run(&rest, slots, run.values)) {
			run.text = slice_between(text.ptr, rest.ptr);
			found = run;
		}
	}
	return found;
}

static void set_run(struct key_value_record *kv, const struct slot *slots,
		    const struct jobcomp_run *run)
{
	for (size_t i = 0; slots[i].name; i++) {
		const char *name = slots[i].name;

		if (!strcmp(name, "PackJobId"))
			name = "HetJobId";
		else if (!strcmp(name, "PackJobOffset"))
			name = "HetJobOffset";
		if (!slice_eq(run->values[i], S("unknown")))
			key_value_set(kv, name, run->values[i]);
	}
}

/* Leaves `in` at the job's name. */
static bool take_start(struct slice *in, struct slice *id, struct slice *user)
{
	struct slice group;

	if (!slice_starts(*in, S("JobId=")) || !pair_take(in, "JobId", id))
		return false;
	skip_sluids(in);
	if (!pair_take_owner(in, "UserId", user))
		return false;
	pair_take_owner(in, "GroupId", &group);
	return slice_skip(in, S(" Name="));
}

static bool starts(struct slice line)
{
	struct slice id;
	struct slice user;

	return take_start(&line, &id, &user);
}

static bool stops_in_name(struct slice text)
{
	return !pair_seek(&text, "JobState");
}

/* A log that begins with old records may go on with new ones. */
static bool is_modern(struct slice head)
{
	struct slice rest = head;

	pair_seek(&rest, "NodeList");
	pair_seek(&rest, "NodeList");
	return find_run(slice_between(head.ptr, rest.ptr), ending).count ||
	       (find_run(head, middle).count == 1 && find_run(head, ending).count);
}

static bool needs_ending(struct slice text, bool modern)
{
	return modern || pair_seek(&text, "ReservationName");
}

static int count_ends(struct slice text, bool modern, const char **last)
{
	struct jobcomp_run run = find_run(text, needs_ending(text, modern) ? ending : middle);

	*last = run.text.ptr;
	return run.count;
}

/* From WorkDir to the last run. The account and the wckey may be the user's text too. */
static void read_between(struct key_value_record *kv, struct slice text)
{
	struct slice value;

	if (!pair_seek(&text, "ReservationName"))
		return;
	while (pair_seek(&text, "ReservationName"))
		continue;
	pair_take(&text, "ReservationName", &value);
	if (pair_take(&text, "Tres", &value))
		key_value_set(kv, "ReqTRES", value);
	else if (pair_take(&text, "Gres", &value))
		key_value_set(kv, "ReqGRES", value);

	struct slice qos = text;

	if (pair_seek(&text, "Account") && pair_seek(&qos, "QOS") && qos.ptr > text.ptr) {
		value = slice_between(text.ptr, qos.ptr - 1);
		slice_skip(&value, S("Account="));
		key_value_set(kv, "Account", value);
		if (pair_take(&qos, "QOS", &value))
			key_value_set(kv, "QOS", value);
	}
}

static enum key_value_verdict read_record(struct key_value_record *kv)
{
	struct slice text = kv->text;
	struct job_facts *facts = &kv->record.facts;
	struct slice id;
	struct slice user;

	if (!take_start(&text, &id, &user))
		return RECORD_DAMAGED;

	struct jobcomp_run run = find_run(text, middle);

	if (!run.count)
		return RECORD_DAMAGED;
	if (run.count > 1 && !kv->nested_in_name)
		return RECORD_AMBIGUOUS;

	struct slice rest = slice_between(slice_end(run.text), slice_end(text));
	struct jobcomp_run end = find_run(rest, ending);

	if (end.count) {
		if (!slice_has(end.values[COUNT_OF(ending) - 2], ':'))
			return RECORD_DAMAGED;
		read_between(kv, slice_between(rest.ptr, end.text.ptr));
		set_run(kv, ending, &end);
	} else if (needs_ending(rest, kv->modern)) {
		return RECORD_DAMAGED;
	}
	key_value_set(kv, "JobID", id);
	key_value_set(kv, "UserId", user);
	key_value_set(kv, "JobName", slice_between(text.ptr, run.text.ptr - 1));
	set_run(kv, middle, &run);
	/* The record is written once the job is back in the queue. */
	if (facts->state == STATE_PENDING && facts->numbers[JOB_START] != JOB_UNKNOWN &&
	    facts->numbers[JOB_END] != JOB_UNKNOWN)
		facts->state = STATE_REQUEUED;
	return RECORD_READ;
}

static const struct key_value_syntax syntax = {
	.rank = RANK_JOBCOMP,
	.is_modern = is_modern,
	.starts = starts,
	.stops_in_name = stops_in_name,
	.count_ends = count_ends,
	.read = read_record,
};

static int jobcomp_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return accounting_probe(head->text, starts);
}

static void *jobcomp_open(struct slice head, const struct file_info *file)
{
	return key_value_open(&syntax, head, file);
}

const struct reader jobcomp_reader = {
	.name = "jobcomp",
	.summary = "Slurm's job completion log (jobcomp/filetxt)",
	.kind = READS_RECORDS,
	.probe = jobcomp_probe,
	.open = jobcomp_open,
	.close = free,
	.read = key_value_read,
};

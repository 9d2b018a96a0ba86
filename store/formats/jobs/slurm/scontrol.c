/*
 * `scontrol show job`, on many lines or one. The job's name is followed by a body, from UserId to
 * NumNodes, which Slurm fills in. After it come more of the user's texts.
 */
#include "facts/job/sluid.h"
#include "formats/jobs/accounting.h"
#include "formats/jobs/slurm/key_value_record.h"

enum { SURE = 98, PREAMBLE_LINES = 5 };

static const char *const id_fields[] = {
	"JobId", "ArrayJobId", "ArrayTaskId", "ArrayTaskThrottle", "HetJobId", "HetJobOffset",
};

static const char *const body_fields[] = {
	"Account",   "JobState",  "Reason",     "Dependency",   "ExitCode",
	"RunTime",   "TimeLimit", "SubmitTime", "StartTime",    "EndTime",
	"Partition", "NodeList",  "QOS",        "EligibleTime", "FailedNode",
};

/* The last body in a text, and how many there are. */
struct body {
	struct slice user, text;
	struct slice rest; /* from NumNodes on */
	int count;
};

/* Leaves `in` at the job's name. */
static bool take_start(struct slice *in, struct slice *values)
{
	enum { HET_ID = 4, HET_OFFSET };

	if (!slice_starts(*in, S("JobId=")))
		return false;
	for (size_t i = 0; i < COUNT_OF(id_fields); i++)
		pair_take(in, id_fields[i], &values[i]);
	if (pair_take(in, "PackJobId", &values[HET_ID]))
		pair_take(in, "PackJobOffset", &values[HET_OFFSET]);
	return accounting_integer(values[0]) >= 0 &&
	       (slice_skip(in, S(" JobName=")) || slice_skip(in, S(" Name=")));
}

static bool starts(struct slice line)
{
	struct slice values[COUNT_OF(id_fields)] = { 0 };

	return take_start(&line, values);
}

static bool seek_owners(struct slice *in, struct slice *user)
{
	while (pair_seek(in, "UserId")) {
		struct slice rest = *in;
		struct slice group;

		if (pair_take_owner(&rest, "UserId", user) &&
		    pair_take_owner(&rest, "GroupId", &group))
			return true;
	}
	return false;
}

/* `start` gets the place of the first body. */
static struct body find_body(struct slice text, struct slice *start)
{
	struct body found = { 0 };
	struct slice user;

	for (bool more = seek_owners(&text, &user); more;) {
		struct body body = { user, text, .count = found.count + 1 };
		const char *end = slice_end(text);

		more = seek_owners(&text, &user);

		struct slice own = slice_between(body.text.ptr, more ? text.ptr : end);

		if (!pair_seek(&own, "JobState") || !pair_seek(&own, "SubmitTime") ||
		    !pair_seek(&own, "NodeList") || !pair_seek(&own, "NumNodes"))
			continue;
		body.text = slice_between(body.text.ptr, own.ptr);
		body.rest = slice_between(own.ptr, end);
		if (!found.count)
			*start = body.text;
		found = body;
	}
	return found;
}

static bool stops_in_name(struct slice text)
{
	return !pair_seek(&text, "UserId");
}

static bool is_modern(struct slice head)
{
	return pair_seek(&head, "StdOut");
}

/* The last field that is always there: StdOut for a batch job, else WorkDir. */
static int count_ends(struct slice text, bool modern, const char **last)
{
	struct slice first = { 0 };
	struct body body = find_body(text, &first);
	int ends = 0;

	*last = NULL;
	if (!body.count)
		return 0;

	bool has_output = modern && !slice_find(first, S(" BatchFlag=0 "));
	struct slice rest = slice_between(slice_end(first), slice_end(text));

	for (; pair_seek(&rest, has_output ? "StdOut" : "WorkDir"); ends++)
		*last = MAX(rest.ptr, body.rest.ptr);
	return ends ? MAX(ends, body.count) : 0;
}

/* Takes a last NAME=WORD, and the white space after it, off the text. */
static bool chop_pair(struct slice *text, const char *name, struct slice *value)
{
	for (struct slice at = *text; pair_seek(&at, name);) {
		struct slice rest = at;

		if (pair_take(&rest, name, value) && !slice_trim(rest).len) {
			*text = slice_between(text->ptr, at.ptr);
			return true;
		}
	}
	return false;
}

/* Reads the text between JobName= and UserId=. It ends with fields that only some jobs have. */
static void read_name(struct key_value_record *kv, struct slice text)
{
	struct slice set;
	struct slice sluid;
	bool has_set =
		chop_pair(&text, "HetJobIdSet", &set) || chop_pair(&text, "PackJobIdSet", &set);
	struct slice before = text;

	if (chop_pair(&before, "SLUID", &sluid) && sluid.len == SLUID_BYTES) {
		key_value_set(kv, "SLUID", sluid);
		text = before;
	}
	if (!has_set)
		chop_pair(&text, "HetJobIdSet", &set);
	if (slice_chop(&text, S("\n   ")))
		slice_chop(&text, S("\r"));
	else
		text.len--;
	key_value_set(kv, "JobName", text);
}

/* An account or a wckey can be the user's text, so a field that stands twice is not believed. */
static bool read_body(struct key_value_record *kv, struct slice text)
{
	for (size_t i = 0; i < COUNT_OF(body_fields); i++) {
		struct slice rest = text;
		struct slice value;

		if (!pair_seek(&rest, body_fields[i]) || !pair_take(&rest, body_fields[i], &value))
			continue;
		if (pair_seek(&rest, body_fields[i]))
			return false;
		key_value_set(kv, body_fields[i], value);
	}
	return true;
}

static void read_sizes(struct key_value_record *kv, struct slice text)
{
	struct slice value;

	if (pair_take(&text, "NumNodes", &value))
		key_value_set(kv, "NumNodes", value);
	if (pair_take(&text, "NumCPUs", &value))
		key_value_set(kv, "NumCPUs", value);
	if (pair_take(&text, "NumTasks", &value))
		key_value_set(kv, "NumTasks", value);
	pair_take(&text, "CPUs/Task", &value);
	pair_take(&text, "ReqB:S:C:T", &value);
	if (pair_take(&text, "TRES", &value) || pair_take(&text, "ReqTRES", &value))
		key_value_set(kv, "ReqTRES", value);
	if (pair_take(&text, "AllocTRES", &value))
		key_value_set(kv, "AllocTRES", value);
}

static void read_gpus(struct key_value_record *kv, struct slice text)
{
	static const char *const names[] = { "TresPerTask", "TresPerNode", "TresPerJob" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct slice rest = text;
		struct slice value;

		if (pair_seek(&rest, names[i]) && pair_take(&rest, names[i], &value))
			key_value_set(kv, names[i], value);
	}
}

/* Whether the text starts with something like `Power=`. */
static bool starts_field(struct slice text)
{
	size_t n = 0;

	while (n < text.len && is_word(text.ptr[n]))
		n++;
	return n && *text.ptr >= 'A' && *text.ptr <= 'Z' &&
	       slice_starts(slice_from(text, n), S("="));
}

/*
 * Reads the path in the field `name`, which scontrol prints after the field `after`. If a command
 * or comment imitates the field, the path stays unknown.
 */
static void read_path(struct key_value_record *kv, struct slice text, const char *after,
		      const char *name)
{
	struct slice path;

	if (!pair_seek(&text, after) || !pair_seek(&text, name))
		return;

	bool own_line = !memcmp(text.ptr - 4, "\n   ", 4);
	struct slice rest = text;

	if (pair_seek(&rest, name)) {
		sink_warn(kv->sink, "%s is ambiguous, and is left out", name);
		return;
	}
	text = slice_from(text, strlen(name) + 1);
	slice_cut(&text, '\n', &path);
	for (size_t i = 0; !own_line && i < path.len; i++)
		if (path.ptr[i] == ' ' && starts_field(slice_from(path, i + 1)))
			path.len = i;
	key_value_set(kv, name, slice_trim(path));
}

static enum key_value_verdict read_record(struct key_value_record *kv)
{
	struct slice values[COUNT_OF(id_fields)] = { 0 };
	struct slice text = kv->text;
	struct slice first;

	if (!take_start(&text, values))
		return RECORD_DAMAGED;

	struct body body = find_body(text, &first);

	if (!body.count)
		return RECORD_DAMAGED;
	if ((body.count > 1 && !kv->nested_in_name) || !read_body(kv, body.text))
		return RECORD_AMBIGUOUS;
	for (size_t i = 0; i < COUNT_OF(id_fields); i++)
		key_value_set(kv, id_fields[i], values[i]);
	read_name(kv, slice_between(text.ptr, body.text.ptr));
	key_value_set(kv, "UserId", body.user);
	read_sizes(kv, body.rest);
	read_gpus(kv, body.rest);
	read_path(kv, body.rest, "WorkDir", "StdErr");
	read_path(kv, body.rest, "StdIn", "StdOut");
	return RECORD_READ;
}

static const struct key_value_syntax syntax = {
	.rank = RANK_SCONTROL,
	.runs_on = true,
	.is_modern = is_modern,
	.starts = starts,
	.stops_in_name = stops_in_name,
	.count_ends = count_ends,
	.read = read_record,
};

/* A prompt or a date may come first. */
static int scontrol_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	struct slice line;

	for (int i = 0; i < PREAMBLE_LINES && slice_next(&rest, '\n', &line); i++)
		if (starts(line_content(line)))
			return SURE;
	return 0;
}

static void *scontrol_open(struct slice head, const struct file_info *file)
{
	return key_value_open(&syntax, head, file);
}

const struct reader scontrol_reader = {
	.name = "scontrol",
	.summary = "the output of `scontrol show job`",
	.kind = READS_RECORDS,
	.probe = scontrol_probe,
	.open = scontrol_open,
	.close = free,
	.read = key_value_read,
};

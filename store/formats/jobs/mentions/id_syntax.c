#include "formats/jobs/mentions/id_syntax.h"

#include "base/alloc.h"
#include "facts/job/sluid.h"

/* Slurm's values for "none", "all" and special steps start here. */
#define FIRST_SPECIAL 0xfffffff0U

/* The words that an id follows, in either letter case. After some, the id must name a step. */
static const struct keyword {
	struct slice word;
	bool needs_step;
} keywords[] = {
#define WORD(literal) \
	{ \
		literal, sizeof(literal) - 1 \
	}
	{ WORD("jobid=") },
	{ WORD("job ") },
	{ WORD("stepid="), true },
	{ WORD("step "), true },
	{ WORD("task "), true },
	{ WORD("jobid ") },
	{ WORD("jobid [") },
	{ WORD("jobid:") },
	{ WORD("jobid: ") },
	{ WORD("job_id=") },
	{ WORD("job_id ") },
	{ WORD("job_id:") },
	{ WORD("job id ") },
	{ WORD("job=") },
	{ WORD("job:") },
	{ WORD("stepid "), true },
	{ WORD("step_id="), true },
	{ WORD("step_id "), true },
	{ WORD("sluid=") },
	{ WORD("step="), true },
	{ WORD("task_p_slurmd_batch_request: ") },
#undef WORD
};

/* What follows one of these words is a user's text, which may hold anything, spaces included. */
static const char *const before_users_text[] = {
	"name=",    "name to ",     "jobname=",     "comment=",    "comment to ", "command=",
	"workdir=", "work_dir=",    "work_dir to ", "argv=",       "std_out",     "std_err",
	"std_in",   "stdout file ", "stderr file ", "stdin file ", "chdir to ",   "chdir(",
	"execve(",  "specified: ",  "invalid qos ", "wckey to ",   "submitline=", "extra to ",
};

static bool starts_nocase(struct slice text, struct slice lower)
{
	if (text.len < lower.len)
		return false;
	for (size_t i = 0; i < lower.len; i++)
		if (to_lower(text.ptr[i]) != lower.ptr[i])
			return false;
	return true;
}

/* `.0`, `.batch`, `.0+1` */
static bool take_step(struct slice *in)
{
	size_t n = 1;

	if (in->len < 2 || *in->ptr != '.' || !is_word(in->ptr[1]))
		return false;
	while (n < in->len && (is_word(in->ptr[n]) || in->ptr[n] == '+'))
		n++;
	*in = slice_from(*in, n);
	return true;
}

/* `(10)`, ` (10.0)`, ` (StepId=24.0)` */
static void take_raw_id(struct slice *in, uint64_t *raw_id)
{
	struct slice rest = *in;
	uint64_t number;

	slice_skip(&rest, S(" "));
	if (!slice_skip(&rest, S("(")))
		return;
	slice_skip(&rest, S("StepId="));
	if (!slice_take_u64(&rest, &number))
		return;
	take_step(&rest);
	if (!slice_skip(&rest, S(")")))
		return;
	*raw_id = number < FIRST_SPECIAL ? number : 0;
	*in = rest;
}

/* Whether the digits before `rest` only begin something else: 5s, 10%, 12:30, 2026-01. */
static bool goes_on(struct slice rest)
{
	if (rest.len > 1 && slice_has(S("-:/."), *rest.ptr) && is_digit(rest.ptr[1]))
		return true;
	return rest.len && (is_word(*rest.ptr) || *rest.ptr == '%');
}

/* From Slurm 25.11 on, some messages give the SLUID after the id, or zeros if there is none. */
static void take_sluid_pair(struct slice *in, int64_t *sluid)
{
	if (slice_skip(in, S(" SLUID=")) && !sluid_take(in, sluid))
		slice_take_until_space(in);
}

static bool take_id(struct slice *in, struct written_id *job)
{
	struct job_id *id = &job->id;

	if (sluid_take(in, &job->sluid)) {
		job->of_step = take_step(in);
		return true;
	}
	if (!job_id_take(in, id) || !id->number || id->number >= FIRST_SPECIAL)
		return false;

	bool waiting = id->kind == PART_RANGE || id->part >= FIRST_SPECIAL ||
		       slice_skip(in, S("_*")) || slice_skip(in, S("_["));

	job->of_step = take_step(in);
	if (waiting || id->kind != PART_NONE)
		take_raw_id(in, &job->raw_id);
	if (waiting) {
		job->tasks = id->range;
		*id = (struct job_id){ id->number };
		job->raw_id = 0;
	}
	if (!waiting && goes_on(*in))
		return false;
	take_sluid_pair(in, &job->sluid);
	return true;
}

static void add(struct written_ids *found, const struct written_id *job)
{
	if (found->count < MOST_WRITTEN_IDS)
		found->at[found->count++] = *job;
}

/* Takes a keyword and the id after it. Returns the number of bytes taken. */
static size_t take_keyed(struct slice text, struct written_ids *found)
{
	char first = to_lower(*text.ptr);

	if (first != 'j' && first != 's' && first != 't')
		return 0;
	for (const struct keyword *key = keywords; key < keywords + COUNT_OF(keywords); key++) {
		if (!starts_nocase(text, key->word))
			continue;

		struct slice rest = slice_from(text, key->word.len);
		struct written_id job = { 0 };

		/* After `job `, a long word could be read as a SLUID. */
		if (take_id(&rest, &job) && (job.of_step || !key->needs_step) &&
		    (job.id.number ? !slice_eq(key->word, S("sluid="))
				   : slice_ends(key->word, S("=")))) {
			job.text = slice_head(text, text.len - rest.len);
			add(found, &job);
			return job.text.len;
		}
	}
	return 0;
}

void written_ids_take(struct slice text, struct written_ids *found)
{
	if (text.len)
		take_keyed(text, found);
}

/* The step daemon starts its lines with `[21.batch]`, or once `[21]`. */
static void take_prefix(struct slice *in, struct written_ids *found)
{
	struct slice rest = *in;
	struct written_id job = { 0 };

	if (!slice_skip(&rest, S("[")) || !take_id(&rest, &job) ||
	    (!job.id.number && !job.of_step) ||
	    !(slice_skip(&rest, S("]")) || (job.of_step && slice_starts(rest, S(" ")))))
		return;
	job.of_step = true;
	add(found, &job);
	*in = rest;
}

static bool starts_users_text(struct slice text)
{
	char first = to_lower(*text.ptr);

	for (size_t i = 0; i < COUNT_OF(before_users_text); i++)
		if (*before_users_text[i] == first && text.len > 1 &&
		    before_users_text[i][1] == to_lower(text.ptr[1]) &&
		    starts_nocase(text, slice_of(before_users_text[i])))
			return true;
	return false;
}

/* In `setting name to TEXT for JobId=5`, TEXT is a user's, so only the last id counts. */
static void take_after_users_text(struct slice before, struct slice text, struct written_ids *found)
{
	const char *space = memrchr(text.ptr, ' ', text.len);

	if (!space || !slice_ends(before, S("setting ")))
		return;

	struct slice head = slice_between(text.ptr, space + 1);

	slice_chop(&head, S("job_id "));
	if (slice_ends(head, S(" for ")))
		written_ids_take(slice_from(text, head.len), found);
}

/* The length of the word, path or quotation that starts `text`; or 1 for any other byte. */
static size_t token_length(struct slice text, char previous)
{
	char first = *text.ptr;
	size_t n = 1;

	if (is_word(first)) {
		while (n < text.len && is_word(text.ptr[n]))
			n++;
	} else if (first == '/' && !is_word(previous)) {
		while (n < text.len && text.ptr[n] != ' ')
			n++;
	} else if ((first == '"' || first == '\'' || first == '`') && !is_word(previous)) {
		while (n < text.len && text.ptr[n++] != (first == '`' ? '\'' : first))
			continue;
	}
	return n;
}

void written_ids_find(struct slice message, struct written_ids *found)
{
	size_t i = 0;

	message = slice_trim(message);
	take_prefix(&message, found);
	while (i < message.len) {
		struct slice rest = slice_from(message, i);
		size_t taken = 0;

		if (is_letter(*rest.ptr)) {
			if (starts_users_text(rest)) {
				take_after_users_text(slice_head(message, i), rest, found);
				break;
			}
			taken = take_keyed(rest, found);
		}
		i += taken ? taken : token_length(rest, (char)(i ? message.ptr[i - 1] : ' '));
	}
	written_ids_find_cgroups(slice_head(message, i), found);
}

/*
 * Whether the control group is the parent of jobs' groups. That is `/slurm/uid_1000` or
 * `/slurm_NODE/uid_1000` under cgroup v1, and `slurmstepd.scope` under v2.
 */
static bool holds_jobs(struct slice path)
{
	if (slice_ends(path, S("slurmstepd.scope")))
		return true;
	while (path.len && is_digit(path.ptr[path.len - 1]))
		path.len--;
	if (!slice_chop(&path, S("/uid_")))
		return false;

	const char *slash = memrchr(path.ptr, '/', path.len);

	return slash && slice_starts(slice_between(slash, slice_end(path)), S("/slurm"));
}

void written_ids_find_cgroups(struct slice message, struct written_ids *found)
{
	struct slice rest = message;

	for (const char *at; slice_has(rest, '/') && (at = slice_find(rest, S("/job_")));) {
		struct written_id job = { .of_step = true };

		rest = slice_between(at + strlen("/job_"), slice_end(message));
		if (holds_jobs(slice_between(message.ptr, at)) &&
		    slice_take_u64(&rest, &job.id.number) && job.id.number &&
		    job.id.number < FIRST_SPECIAL && !(rest.len && is_word(*rest.ptr)))
			add(found, &job);
	}
	/* From 26.05 on, the directory is named by the SLUID. */
	rest = message;
	for (const char *at;
	     slice_has(rest, '/') && (at = slice_find(rest, S("slurmstepd.scope/")));) {
		struct written_id job = { .of_step = true };

		rest = slice_between(at + strlen("slurmstepd.scope/"), slice_end(message));
		if (sluid_take(&rest, &job.sluid))
			add(found, &job);
	}
}

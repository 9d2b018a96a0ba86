#include "formats/jobs/mentions/in_syslog.h"

#include "base/alloc.h"

#include "text/json_scan.h"

typedef char lanes __attribute__((vector_size(16)));

enum { WINDOW = sizeof(lanes) + 2 };

/* Marks where `urm`, as in slurm, or `** ` starts. Reads WINDOW bytes. */
static inline lanes signs_at(const char *at)
{
	lanes a;
	lanes b;
	lanes c;

	memcpy(&a, at, sizeof(a));
	memcpy(&b, at + 1, sizeof(b));
	memcpy(&c, at + 2, sizeof(c));
	return (lanes)(((a == 'u') & (b == 'r') & (c == 'm')) |
		       ((a == '*') & (b == '*') & (c == ' ')));
}

static bool has_sign(struct slice text)
{
	if (text.len < WINDOW)
		return slice_has(text, '*') || slice_has(text, 'm');

	lanes seen = signs_at(text.ptr + text.len - WINDOW);
	uint64_t halves[2];

	for (size_t i = 0; i + WINDOW < text.len; i += sizeof(lanes))
		seen |= signs_at(text.ptr + i);
	memcpy(halves, &seen, sizeof(halves));
	return halves[0] | halves[1];
}

bool in_syslog_is_possible(struct slice text, struct slice message)
{
	slice_skip(&message, S(" "));
	return has_sign(text) || slice_starts(message, S("srun")) ||
	       slice_starts(message, S("salloc")) || slice_starts(message, S("sbatch"));
}

/* A daemon's tag may have a directory before it, or its node after it: slurmd-cn01. */
static bool is_slurm(struct slice tag)
{
	static const char *const programs[] = { "slurmctld", "slurmd", "slurmstepd", "slurmdbd",
						"srun",      "salloc", "sbatch" };
	struct slice name;

	while (slice_cut(&tag, '/', &name))
		continue;
	tag = name;
	slice_cut(&tag, '-', &name);
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		if (slice_eq(name, slice_of(programs[i])))
			return true;
	return false;
}

/* The string that follows a quoted key, still escaped. Searching is quicker than walking there. */
static struct slice string_after(struct slice text, struct slice key)
{
	const char *at = slice_find(text, key);
	struct slice rest = at ? slice_between(at + key.len, slice_end(text)) : S("");
	struct json_value value;

	return json_take_token(&rest, &value) == JSON_SCALAR && value.kind == JSON_KIND_STRING
		       ? value.text
		       : S("");
}

/* RFC 5424 has `PID ID DATA` after the tag. */
static bool take_rfc5424_fields(struct slice *in)
{
	struct slice pid;
	struct slice skipped;
	uint64_t number;

	return slice_skip(in, S(" ")) && slice_cut(in, ' ', &pid) &&
	       (slice_eq(pid, S("-")) || slice_to_u64(pid, &number)) &&
	       slice_cut(in, ' ', &skipped) &&
	       (slice_skip(in, S("- ")) ||
		(slice_starts(*in, S("[")) && slice_cut(in, ']', &skipped)));
}

struct slice in_syslog_tag(struct slice text, struct slice message)
{
	size_t n = 0;

	if (slice_starts(text, S("{")))
		return string_after(text, S("\"SYSLOG_IDENTIFIER\""));
	message = slice_trim(message);
	while (n < message.len && !slice_has(S(" :["), message.ptr[n]))
		n++;
	return slice_head(message, n);
}

bool in_syslog_message(struct slice text, struct slice message, struct slice *said)
{
	struct slice tag = in_syslog_tag(text, message);
	struct slice pid;

	if (!is_slurm(tag))
		return false;
	if (slice_starts(text, S("{"))) {
		*said = string_after(text, S("\"MESSAGE\""));
		return true;
	}
	*said = slice_from(slice_trim(message), tag.len);
	if (slice_starts(*said, S("[")))
		slice_cut(said, ']', &pid);
	return slice_skip(said, S(":")) || take_rfc5424_fields(said);
}

static void find_banners(struct slice text, struct written_ids *found)
{
	for (const char *at; (at = slice_find(text, S("*** ")));) {
		size_t count = found->count;

		text = slice_between(at + strlen("*** "), slice_end(text));
		if (slice_starts(text, S("JOB ")) || slice_starts(text, S("STEP ")))
			written_ids_take(text, found);
		if (found->count == count)
			continue;

		struct slice after = slice_from(text, found->at[count].text.len);

		if (!slice_starts(after, S(" ON ")) && !slice_starts(after, S(" CANCELLED AT ")) &&
		    !slice_starts(after, S(" STEPD TERMINATED ")))
			found->count = count;
	}
}

void in_syslog_find_untagged(struct slice text, struct written_ids *found)
{
	find_banners(text, found);
	if (slice_find(text, S("/job_")) &&
	    (slice_find(text, S("oom-kill:")) || slice_find(text, S("Memory cgroup ")) ||
	     slice_find(text, S("Task in /")) || slice_find(text, S("memory.oom.group"))))
		written_ids_find_cgroups(text, found);
}

#include "formats/jobs/mentions/in_syslog.h"

#include "base/byte_search.h"
#include "formats/logs/layers/peel.h"
#include "formats/logs/slurm.h"

/* Marks where `urm`, as in slurm, `** ` or the `[20` of its time starts. */
static inline lane_flags signs_at(const char *at)
{
	byte_lanes a = lanes_at(at);
	byte_lanes b = lanes_at(at + 1);
	byte_lanes c = lanes_at(at + 2);

	return (lane_flags)(((a == 'u') & (b == 'r') & (c == 'm')) |
			    ((a == '*') & (b == '*') & (c == ' ')) |
			    ((a == '[') & (b == '2') & (c == '0')));
}

bool in_syslog_is_possible(struct slice text, struct slice message)
{
	slice_skip(&message, S(" "));
	return slice_has_sign(text, 3, signs_at) || slice_starts(message, S("srun")) ||
	       slice_starts(message, S("salloc")) || slice_starts(message, S("sbatch"));
}

static bool is_slurms(const struct peeled_line *p)
{
	/* Amid other text and in no wrapper, a line of slurmctld.log is a quotation. */
	return slurm_is_program(p->program) ||
	       (p->found & LAYER_SLURM_HEADER && p->found != LAYER_SLURM_HEADER);
}

/* Peels the line or, where that finds no program, what follows the header that its reader knew. */
static struct peeled_line peel_to_program(struct slice text, struct slice message)
{
	struct peeled_line p = peeled_start(line_content(text));

	peel_all_layers(&p);
	if (!p.program.len && !is_slurms(&p) && message.len < text.len) {
		peeled_release(&p);
		p = peeled_start(line_content(message));
		peel_syslog_tag(&p);
	}
	return p;
}

struct slice in_syslog_tag(struct slice text, struct slice message)
{
	AUTO_PEELED p = peel_to_program(text, message);

	return p.program;
}

/* An old slurmstepd starts with its job as `[21] `, which is peeled off like a label or a time. */
static struct slice with_job_prefix(struct slice text, struct slice said)
{
	struct slice before = said.len ? slice_trim(slice_between(text.ptr, said.ptr)) : S("");

	if (!slice_chop(&before, S("]")))
		return said;
	while (before.len && (is_digit(before.ptr[before.len - 1]) || slice_ends(before, S("."))))
		before.len--;
	return slice_ends(before, S(": [")) ? slice_between(slice_end(before) - 1, slice_end(said))
					    : said;
}

bool in_syslog_message(struct slice text, struct slice message, struct slice *said)
{
	AUTO_PEELED p = peel_to_program(text, message);

	*said = with_job_prefix(text, peeled_as_written(&p));
	return is_slurms(&p);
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
	if ((slice_find(text, S("/job_")) || slice_find(text, S("slurmstepd.scope/s"))) &&
	    (slice_find(text, S("oom-kill:")) || slice_find(text, S("Memory cgroup ")) ||
	     slice_find(text, S("Task in /")) || slice_find(text, S("memory.oom.group"))))
		written_ids_find_cgroups(text, found);
}

/* The logs of Slurm's daemons: `[2026-12-25T11:44:23.949] message`, in any LogTimeFormat. */
#include "formats/logs/slurm.h"

#include "formats/logs/common.h"
#include "formats/logs/layers/layer.h"
#include "formats/logs/slurm_nodes.h"

/* `iso` tells the usual formats from short, thread_id and clock, which other programs share. */
static bool take_header(struct slice *in, struct line_info *info, bool *iso)
{
	struct slice rest = *in;
	struct slice inside;
	uint64_t ticks;

	if (!slice_skip(&rest, S("[")) || !slice_cut(&rest, ']', &inside) || !inside.len)
		return false;

	bool month_first = is_letter(*inside.ptr);

	*iso = inside.len > 10 && inside.ptr[10] == 'T';
	if (*iso || month_first ? !stamp_take(&inside, &info->stamp, &info->fraction)
				: !slice_to_u64(inside, &ticks))
		return false;
	*iso = *iso && !inside.len;
	*in = rest;
	return *iso || info->stamp.kind == STAMP_NONE || info->stamp.kind == STAMP_YEARLESS;
}

static bool is_among(struct slice program, const char *const *names)
{
	const char *slash = program.len ? memrchr(program.ptr, '/', program.len) : NULL;
	struct slice name;

	if (slash)
		program = slice_between(slash + 1, slice_end(program));
	if (!slice_starts(program, S("s")))
		return false;
	slice_cut(&program, '-', &name);
	for (; *names; names++)
		if (name.len > 1 && name.ptr[1] == (*names)[1] && slice_eq(name, slice_of(*names)))
			return true;
	return false;
}

bool slurm_is_daemon(struct slice program)
{
	static const char *const names[] = { "slurmctld", "slurmd", "slurmstepd", "slurmdbd",
					     NULL };

	return is_among(program, names);
}

bool slurm_is_program(struct slice program)
{
	static const char *const commands[] = { "srun", "salloc", "sbatch", NULL };

	return slurm_is_daemon(program) || is_among(program, commands);
}

bool peel_slurm_tag(struct peeled_line *p)
{
	if (*p->message.ptr != 's')
		return false;

	struct slice rest = p->message;
	struct slice tag = log_take_word(&rest);

	if (!slice_chop(&tag, S(":")) || !slurm_is_program(tag))
		return false;
	peeled_learn_program(p, tag, S(""));
	peeled_enter(p, slice_from(rest, 1));
	return true;
}

bool peel_slurm_header(struct peeled_line *p)
{
	struct slice rest = p->message;
	struct line_info said = { 0 };
	bool iso = false;

	if (!take_header(&rest, &said, &iso) || !(iso || slurm_is_daemon(p->program)) ||
	    !slice_skip(&rest, S(" ")))
		return false;
	log_end_head(&said, p->message, rest);
	peeled_learn(p, &said, false);
	peeled_enter(p, rest);
	p->barred = ALL_LAYERS;
	return true;
}

/* In a probe, `state` says whether anything but the shape of the lines suggests Slurm. */
static bool read_line(const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	const bool *likely = state;
	struct slice rest = line;
	bool iso = false;
	bool headed = take_header(&rest, info, &iso);

	log_end_head(info, line, rest);
	if (sink)
		slurm_message_describe(rest, info);
	if (!headed && info->level == LEVEL_INFO)
		info->level = level_from_markers(rest);
	return headed && slice_starts(rest, S(" ")) && (iso || (likely && *likely));
}

static bool is_likely(struct slice head, const struct file_info *file)
{
	static const char *const signs[] = { "JobId=", "slurmctld", "slurmd ", "slurmdbd",
					     "_rpc_" };

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (slice_find(head, slice_of(signs[i])))
			return true;
	return file->file_name &&
	       (strstr(file->file_name, "slurmctld") || strstr(file->file_name, "slurmd"));
}

static int slurm_probe(const struct file_head *head, const struct file_info *file)
{
	bool fits = log_fits(read_line, &(bool){ true }, head) &&
		    (log_fits(read_line, &(bool){ false }, head) || is_likely(head->text, file));

	return fits ? 80 : 0;
}

static void slurm_parse(const void *state, struct slice line, struct line_info *info,
			struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader slurm_reader = {
	.name = "slurm",
	.summary = "slurmctld, slurmd and slurmdbd logs",
	.kind = READS_SLURM_LOG,
	.probe = slurm_probe,
	.parse = slurm_parse,
};

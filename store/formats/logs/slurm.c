/* The logs of Slurm's daemons: `[2026-12-25T11:44:23.949] message`, in any LogTimeFormat. */
#include "formats/logs/common.h"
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

/* In a probe, `state` says whether anything but the shape of the lines suggests Slurm. */
static bool read_line(const void *state, struct slice line, struct line_info *info,
		      UNUSED struct sink *sink)
{
	const bool *likely = state;
	struct slice rest = line;
	bool iso = false;
	bool headed = take_header(&rest, info, &iso);

	log_end_head(info, line, rest);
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

static int slurm_probe(struct slice head, const struct file_info *file)
{
	bool fits = log_fits(read_line, &(bool){ true }, head) &&
		    (log_fits(read_line, &(bool){ false }, head) || is_likely(head, file));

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

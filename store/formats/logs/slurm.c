/* The logs of Slurm's daemons: `[2026-12-25T11:44:23.949] message`. */
#include "formats/jobs/mention.h"

static bool has_stamp(struct slice line)
{
	static const char shape[] = "[0000-00-00T00:00:00";

	for (size_t i = 0; shape[i]; i++)
		if (i >= line.len ||
		    (shape[i] == '0' ? !is_digit(line.ptr[i]) : line.ptr[i] != shape[i]))
			return false;
	return true;
}

static int slurm_probe(struct slice head, UNUSED const struct file_info *file)
{
	size_t lines = 0;
	size_t stamped = 0;

	for (struct slice line; slice_next(&head, '\n', &line); lines++)
		stamped += has_stamp(line);
	return stamped * 2 > lines ? 80 : 0;
}

static void slurm_parse(UNUSED const void *state, struct slice line, UNUSED struct line_info *info,
			struct sink *sink)
{
	mentions_find(line, sink);
}

const struct reader slurm_reader = {
	.name = "slurm",
	.summary = "slurmctld, slurmd and slurmdbd logs",
	.probe = slurm_probe,
	.parse = slurm_parse,
};

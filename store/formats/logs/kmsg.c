/* Records of /dev/kmsg: `PRIORITY,SEQUENCE,MICROSECONDS,FLAG;message`. They have no time. */
#include "formats/logs/common.h"

static bool take_field(struct slice *in, uint64_t *value)
{
	return slice_take_u64(in, value) && slice_skip(in, S(","));
}

static bool read_line(UNUSED const void *state, struct slice line, struct line_info *info,
		      UNUSED struct sink *sink)
{
	struct slice rest = line;
	struct slice flags;
	uint64_t priority;
	uint64_t number;

	if (!take_field(&rest, &priority) || !take_field(&rest, &number) ||
	    !take_field(&rest, &number) || !slice_cut(&rest, ';', &flags) || !flags.len ||
	    !slice_has(S("-c+"), *flags.ptr) || (flags.len > 1 && flags.ptr[1] != ','))
		return false;
	info->level = level_from_priority(priority);
	log_end_head(info, line, rest);
	return true;
}

static int kmsg_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 90 : 0;
}

static void kmsg_parse(const void *state, struct slice line, struct line_info *info,
		       struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader kmsg_reader = {
	.name = "kmsg",
	.summary = "the kernel's records in /dev/kmsg",
	.probe = kmsg_probe,
	.parse = kmsg_parse,
};

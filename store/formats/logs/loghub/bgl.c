/*
 * BlueGene/L's RAS log as Loghub has it. The label, which marks alerts, is only text:
 * LABEL EPOCH DATE NODE 2005-06-03-15.42.50.675872 NODE TYPE COMPONENT LEVEL message
 */
#include "formats/logs/loghub/loghub.h"

enum { LOCAL_TIME_LENGTH = 26, FRACTION_START = 20, LEVEL_REACH = 4 };

static enum level level_of(struct slice word)
{
	if (slice_eq(word, S("INFO")))
		return LEVEL_INFO;
	if (slice_eq(word, S("FATAL")) || slice_eq(word, S("FAILURE")))
		return LEVEL_FATAL;
	if (slice_eq(word, S("ERROR")) || slice_eq(word, S("SEVERE")))
		return LEVEL_ERROR;
	return slice_eq(word, S("WARNING")) ? LEVEL_WARNING : LEVEL_UNKNOWN;
}

/* The level is the third word, unless a field is missing or has a space in it. */
static enum level find_level(struct slice rest)
{
	enum level level = LEVEL_UNKNOWN;
	struct slice word;

	if (slice_skip(&rest, S("RAS KERNEL ")) && slice_starts(rest, S("INFO ")))
		return LEVEL_INFO;
	for (int i = 0; i < LEVEL_REACH && !level && slice_next(&rest, ' ', &word); i++)
		level = level_of(word);
	return level;
}

static bool read_line(UNUSED const void *state, struct slice line, struct line_info *info,
		      UNUSED struct sink *sink)
{
	struct slice rest = line;
	uint64_t micros;

	if (!loghub_take_prefix(&rest, info))
		return false;

	struct slice local = slice_head(rest, LOCAL_TIME_LENGTH);
	struct slice node;

	log_end_head(info, line, rest);
	if (local.len != LOCAL_TIME_LENGTH || local.ptr[10] != '-' ||
	    !slice_to_u64(slice_from(local, FRACTION_START), &micros))
		return false;
	info->stamp.nanos = (uint32_t)micros * 1000;
	info->fraction = slice_from(local, FRACTION_START);
	rest = slice_from(rest, LOCAL_TIME_LENGTH + 1);
	slice_cut(&rest, ' ', &node);
	log_end_head(info, line, rest);
	info->level = find_level(rest);
	return true;
}

static int bgl_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 90 : 0;
}

static void bgl_parse(const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader bgl_reader = {
	.name = "bgl",
	.summary = "BlueGene/L RAS events",
	.kind = READS_JOBLESS_LOG,
	.probe = bgl_probe,
	.parse = bgl_parse,
};

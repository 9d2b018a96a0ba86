/*
 * The syslog of Thunderbird, Spirit and Liberty as Loghub has it. The label is only text:
 * LABEL EPOCH DATE HOST Nov 9 12:01:01 ORIGIN message
 */
#include "formats/logs/loghub/loghub.h"

static bool read_line(UNUSED const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	struct slice rest = line;
	struct stamp local;

	if (!loghub_take_prefix(&rest, info)) {
		info->level = sink ? level_from_markers(line) : LEVEL_UNKNOWN;
		return false;
	}

	bool typical =
		stamp_take(&rest, &local, &(struct slice){ 0 }) && local.kind == STAMP_YEARLESS;

	if (typical)
		log_take_word(&rest);
	log_end_head(info, line, rest);
	info->level = level_from_markers(rest);
	return typical;
}

static int thunderbird_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 90 : 0;
}

static void thunderbird_parse(const void *state, struct slice line, struct line_info *info,
			      struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader thunderbird_reader = {
	.name = "thunderbird",
	.summary = "Thunderbird's syslog, as Loghub has it",
	.probe = thunderbird_probe,
	.parse = thunderbird_parse,
};

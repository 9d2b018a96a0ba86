/* LANL's cluster events, Loghub's "HPC": RECORD NODE COMPONENT STATE EPOCH FLAG message */
#include "formats/logs/common.h"

/* Without this, any table of a number, three words and an epoch would pass. */
static bool is_component(struct slice word)
{
	static const char *const names[] = {
		"action",    "boot_cmd",     "clusterfilesystem", "domain",  "gige",    "node",
		"partition", "shutdown_cmd", "switch_module",     "tserver", "unix.hw",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (slice_eq(word, slice_of(names[i])))
			return true;
	return false;
}

static bool read_line(UNUSED const void *state, struct slice line, struct line_info *info,
		      UNUSED struct sink *sink)
{
	struct slice rest = line;
	uint64_t number;

	if (!slice_to_u64(log_take_word(&rest), &number))
		return false;

	struct slice node = log_take_word(&rest);
	struct slice component = log_take_word(&rest);
	struct slice event = log_take_word(&rest);

	if (!slice_to_u64(log_take_word(&rest), &number) || number > INT64_MAX)
		return false;
	info->stamp = (struct stamp){ (int64_t)number, 0, STAMP_UTC };
	info->host = node;
	log_end_head(info, line, rest);
	log_take_word(&rest);
	/* The state may be `error`, and a sensor's whole message `warning` or `critical`. */
	info->level = level_from_word(event);
	if (!info->level)
		info->level = level_from_word(slice_trim(rest));
	if (!info->level)
		info->level = level_from_markers(rest);
	return is_component(component);
}

static int lanl_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 85 : 0;
}

static void lanl_parse(const void *state, struct slice line, struct line_info *info,
		       struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader lanl_reader = {
	.name = "lanl",
	.summary = "LANL's cluster events, Loghub's HPC",
	.probe = lanl_probe,
	.parse = lanl_parse,
};

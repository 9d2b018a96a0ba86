/*
 * A web server's access log: `CLIENT IDENTITY USER [TIME] "REQUEST" ...`. What follows the time is
 * mostly the client's text, so it gives no level, names no job and holds no counters.
 */
#include "formats/logs/common.h"

enum { WORDS_BEFORE_TIME = 3 };

extern const struct reader general_reader;

static bool read_request(struct slice line, struct line_info *info)
{
	struct slice rest = line;
	struct line_info found = { 0 };

	for (int i = 0; i < WORDS_BEFORE_TIME; i++)
		log_take_word(&rest);
	if (!slice_skip(&rest, S(" [")) || !slice_starts(slice_from(rest, 2), S("/")) ||
	    !stamp_take(&rest, &found.stamp, &found.fraction) || !slice_starts(rest, S("] \"")))
		return false;
	log_end_head(&found, line, rest);
	*info = found;
	return true;
}

/* Requests among other lines are a program's output. Only the first line may be cut. */
static int access_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	bool is_request = false;

	for (struct slice line; slice_next(&rest, '\n', &line);) {
		is_request = read_request(line, &(struct line_info){ 0 });
		if (!is_request && line.ptr != head->text.ptr)
			break;
	}
	return is_request ? 60 : 0;
}

static void access_parse(UNUSED const void *state, struct slice line, struct line_info *info,
			 struct sink *sink)
{
	if (!read_request(line, info))
		general_reader.parse(NULL, line, info, sink);
}

const struct reader access_reader = {
	.name = "access",
	.summary = "a web server's access log, in the common or the combined format",
	.kind = READS_JOBLESS_LOG,
	.probe = access_probe,
	.parse = access_parse,
};

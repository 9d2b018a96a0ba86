/*
 * BlueGene/L's RAS log as Loghub has it. The label, which marks alerts, is only text:
 * LABEL EPOCH DATE NODE 2005-06-03-15.42.50.675872 NODE TYPE COMPONENT LEVEL message
 */
#include "formats/reader.h"

enum { LOCAL_TIME_LENGTH = 26, FRACTION_START = 20 };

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

static bool read_line(struct slice line, struct line_info *info)
{
	struct slice rest = line;
	struct slice word;
	struct slice host;
	struct slice local;
	uint64_t epoch;
	uint64_t micros;

	if (!slice_cut(&rest, ' ', &word) || !slice_take_u64(&rest, &epoch) || epoch > INT64_MAX ||
	    !slice_skip(&rest, S(" ")) || !slice_cut(&rest, ' ', &word) ||
	    !slice_cut(&rest, ' ', &host) || !slice_cut(&rest, ' ', &local) ||
	    local.len != LOCAL_TIME_LENGTH || local.ptr[10] != '-' ||
	    !slice_to_u64(slice_from(local, FRACTION_START), &micros))
		return false;
	info->stamp = (struct stamp){ (int64_t)epoch, (uint32_t)micros * 1000, STAMP_UTC };
	info->fraction = slice_from(local, FRACTION_START);
	info->host = host;
	slice_cut(&rest, ' ', &word);
	info->head_len = (uint32_t)(line.len - rest.len);
	slice_cut(&rest, ' ', &word);
	slice_cut(&rest, ' ', &word);
	slice_cut(&rest, ' ', &word);
	slice_chop(&word, S("\r"));
	info->level = level_of(word);
	return true;
}

static int bgl_probe(struct slice head, UNUSED const struct file_info *file)
{
	size_t lines = 0;
	size_t read = 0;

	for (struct slice line; slice_next(&head, '\n', &line); lines++)
		read += read_line(line, &(struct line_info){ 0 });
	return read * 2 > lines ? 90 : 0;
}

static void bgl_parse(UNUSED const void *state, struct slice line, struct line_info *info,
		      UNUSED struct sink *sink)
{
	read_line(line, info);
}

const struct reader bgl_reader = {
	.name = "bgl",
	.summary = "BlueGene/L RAS events",
	.probe = bgl_probe,
	.parse = bgl_parse,
};

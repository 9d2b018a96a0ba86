/* The kernel's ring buffer as dmesg prints it. Seconds since boot are no time. */
#include "formats/logs/common.h"

/* dmesg -x: `kern  :warn  : `. */
static bool take_decoded_priority(struct slice *in, enum level *level)
{
	enum { FIELD = 6, LENGTH = 2 * FIELD + 3 };

	if (in->len < LENGTH || in->ptr[FIELD] != ':' || in->ptr[2 * FIELD + 1] != ':')
		return false;
	*level = level_from_word(slice_trim(slice_head(slice_from(*in, FIELD + 1), FIELD)));
	if (*level)
		*in = slice_from(*in, LENGTH);
	return *level;
}

/* dmesg -T: `[Sun Feb 23 16:24:18 2025]`, perhaps with a <delta>. */
static bool take_ctime(struct slice *in, struct line_info *info)
{
	struct slice rest = *in;
	struct slice inside;
	struct stamp stamp;

	if (!slice_skip(&rest, S("[")) || !slice_cut(&rest, ']', &inside) || inside.len < 24 ||
	    !is_letter(*inside.ptr) || !is_letter(inside.ptr[4]) ||
	    !stamp_take(&inside, &stamp, &(struct slice){ 0 }) ||
	    (inside.len && !slice_ends(inside, S(">"))))
		return false;
	info->stamp = stamp;
	*in = rest;
	return true;
}

/* dmesg -H and -e: `[Feb23 16:24]`. */
static bool take_minute(struct slice *in, struct line_info *info)
{
	char text[] = "Feb 23 16:24:00";
	struct slice spelled = { text, sizeof(text) - 1 };

	if (in->len < 13 || in->ptr[0] != '[' || in->ptr[12] != ']')
		return false;
	memcpy(text, in->ptr + 1, 3);
	memcpy(text + 4, in->ptr + 4, 8);
	if (!stamp_take(&spelled, &info->stamp, &(struct slice){ 0 }))
		return false;
	*in = slice_from(*in, 13);
	return true;
}

/* dmesg --time-format iso: `2025-02-23T16:24:18,123456+00:00`. */
static bool take_iso(struct slice *in, struct line_info *info)
{
	return in->len > 26 && in->ptr[10] == 'T' && in->ptr[19] == ',' &&
	       (in->ptr[26] == '+' || in->ptr[26] == '-') &&
	       stamp_take(in, &info->stamp, &info->fraction);
}

static bool read_line(UNUSED const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	struct slice rest = line;
	bool decoded = !log_take_priority(&rest, &info->level) &&
		       take_decoded_priority(&rest, &info->level);
	bool uptime = log_take_uptime(&rest);
	bool timed = !uptime &&
		     (take_ctime(&rest, info) || take_minute(&rest, info) || take_iso(&rest, info));

	log_end_head(info, line, rest);
	if (!info->level && sink)
		info->level = level_from_markers(rest);
	/* Apache and Snakemake write the same time, before a [level] or alone. */
	return decoded || uptime || (timed && rest.len && !slice_starts(rest, S(" [")));
}

static int dmesg_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return log_fits(read_line, NULL, head) ? 75 : 0;
}

static void dmesg_parse(const void *state, struct slice line, struct line_info *info,
			struct sink *sink)
{
	log_read(read_line, state, line, info, sink);
}

const struct reader dmesg_reader = {
	.name = "dmesg",
	.summary = "the kernel's messages, as dmesg prints them",
	.probe = dmesg_probe,
	.parse = dmesg_parse,
};

/* time=2026-12-25T11:44:23Z level=warn msg="link flap" */
#include "formats/logs/layers/layer.h"
#include "formats/logs/structured/fields.h"
#include "text/json_scan.h"

static struct slice take_until_space(struct slice *in, char other)
{
	size_t n = 0;

	while (n < in->len && !is_space(in->ptr[n]) && in->ptr[n] != other)
		n++;

	struct slice taken = slice_head(*in, n);

	*in = slice_from(*in, n);
	return taken;
}

/* A quote that is never closed runs to the end of the line. */
static struct slice take_value(struct slice *in)
{
	struct json_value string;

	if (slice_starts(*in, S("\"")) && json_take(in, &string))
		return string.text;
	if (!slice_starts(*in, S("\"")) && !slice_starts(*in, S("'")))
		return take_until_space(in, ' ');

	char quote = *in->ptr;

	*in = slice_from(*in, 1);
	slice_cut(in, quote, &string.text);
	return string.text;
}

/* Some programs leave a time with spaces unquoted. */
static struct slice whole_time(struct slice value, struct slice *rest)
{
	struct slice after = slice_between(value.ptr, slice_end(*rest));
	struct slice fraction;
	struct stamp stamp;

	if (!slice_starts(*rest, S(" ")) || slice_has(value, 'T') ||
	    !stamp_take(&after, &stamp, &fraction) || after.len >= rest->len)
		return value;
	*rest = after;
	return slice_between(value.ptr, after.ptr);
}

static bool is_key(struct slice key)
{
	for (size_t i = 0; i < key.len; i++)
		if (!is_word(key.ptr[i]) && !slice_has(S(".-@/"), key.ptr[i]))
			return false;
	return key.len;
}

static void read_line(struct fields *fields, struct slice line, UNUSED const void *context)
{
	for (line = slice_trim(line); line.len; line = slice_trim(line)) {
		struct slice key =
			*line.ptr == '"' ? take_value(&line) : take_until_space(&line, '=');
		bool pair = slice_skip(&line, S("="));

		fields->structured |= pair && is_key(key);
		if (!fields->structured)
			return;
		if (!pair)
			continue;

		const struct field_name *name = field_named(NULL, key);
		struct slice value = take_value(&line);

		if (name && name->role == ROLE_TIME)
			value = whole_time(value, &line);
		fields_add(fields, name, key, value);
	}
}

/* Job records and settings are pairs too, but have neither of these. */
static bool is_entry(const struct fields *fields)
{
	return fields->time.stamp.kind || (fields->level && fields->named[ROLE_MESSAGE]);
}

/* Other messages start with pairs too, but not with a name that logs use. */
bool peel_logfmt(struct peeled_line *p)
{
	struct slice rest = slice_head(p->message, sizeof("timestamp="));
	struct slice key;

	return slice_cut(&rest, '=', &key) && field_named(NULL, key) &&
	       fields_peel_entry(read_line, p);
}

static int logfmt_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return slice_has(head->text, '=') ? fields_probe(head, read_line, is_entry) : 0;
}

static void *logfmt_open(struct slice head, const struct file_info *file)
{
	return fields_open(head, file, read_line);
}

const struct reader logfmt_reader = {
	.name = "logfmt",
	.summary = "a log of key=value pairs",
	.probe = logfmt_probe,
	.open = logfmt_open,
	.close = free,
	.parse = fields_parse,
};

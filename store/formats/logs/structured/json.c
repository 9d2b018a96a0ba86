/* One JSON object a line, as journalctl -o json and most logging libraries write it. */
#include "formats/logs/layers/layer.h"
#include "formats/logs/structured/otlp.h"
#include "parse/time/scan.h"

/* Only objects with a known name are entered, which also bounds the depth. */
static struct json_scan read_object(struct fields *fields, const struct field_name *parent,
				    struct slice text)
{
	struct json_scan scan = json_open(text);

	for (struct json_value key, value; json_member(&scan, &key, &value);) {
		const struct field_name *name = field_named(parent, key.text);

		fields->structured = true;
		if (value.kind == JSON_KIND_ARRAY && slice_eq(key.text, S("resourceLogs")))
			otlp_add_fields(fields, value.text);
		if (!name)
			continue;
		if (value.kind == JSON_KIND_OBJECT)
			read_object(fields, name, value.text);
		else if (value.kind == JSON_KIND_STRING || value.kind == JSON_KIND_NUMBER)
			fields_add(fields, name, key.text, value.text);
	}
	return scan;
}

/* The line may be a record of a JSON text sequence, or an element of an array. */
static void read_line(struct fields *fields, struct slice line, UNUSED const void *context)
{
	if (line.len && slice_has(S("\x1e[,"), *line.ptr))
		line = slice_from(line, 1);

	struct json_scan scan = read_object(fields, NULL, line);

	slice_skip(&scan.rest, S(","));
	fields->crowded |= scan.done && json_open(scan.rest).closer == '}';
}

static bool is_entry(const struct fields *fields)
{
	return fields->time.stamp.kind || fields->named[ROLE_TIME] || fields->named[ROLE_LEVEL] ||
	       fields->named[ROLE_MESSAGE];
}

static bool is_journal_entry(const struct fields *fields)
{
	return fields->best[ROLE_TIME].name == field_named(NULL, S("__REALTIME_TIMESTAMP"));
}

/* Docker's and OpenTelemetry's are known by their first member. */
static bool is_envelope(struct slice text)
{
	skip_char(&text, '{');
	skip_spaces(&text);
	if (slice_starts(text, S("\"resourceLogs\"")))
		return true;
	return slice_skip(&text, S("\"log\":")) && slice_starts(slice_trim(text), S("\""));
}

bool peel_envelope(struct peeled_line *p)
{
	if (!is_envelope(p->message))
		return false;

	struct fields f = fields_read(&(struct fields_file){ read_line }, p->message);

	if (!f.time.stamp.kind && !f.best[ROLE_MESSAGE].name)
		return false;
	fields_peel(&f, p);
	p->barred = 0;
	return true;
}

bool peel_json(struct peeled_line *p)
{
	return fields_peel_entry(read_line, p);
}

static int json_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return slice_has(head->text, '{') ? fields_probe(head, read_line, is_entry) : 0;
}

static int journal_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	int confidence =
		slice_has(head->text, '{') ? fields_probe(head, read_line, is_journal_entry) : 0;

	return confidence ? confidence + 1 : 0;
}

static void *json_log_open(struct slice head, const struct file_info *file)
{
	return fields_open(head, file, read_line);
}

const struct reader journal_json_reader = {
	.name = "journal-json",
	.summary = "journalctl -o json",
	.probe = journal_probe,
	.open = json_log_open,
	.close = free,
	.parse = fields_parse,
};

const struct reader json_reader = {
	.name = "json",
	.summary = "a log with one JSON object a line",
	.probe = json_probe,
	.open = json_log_open,
	.close = free,
	.parse = fields_parse,
};

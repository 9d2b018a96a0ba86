/* Entries with a field on each line: indented JSON, and journalctl's verbose and export forms. */
#include "formats/logs/common.h"
#include "formats/logs/structured/fields.h"
#include "parse/table_sniff.h"
#include "text/json_scan.h"

enum { LONGEST_ENTRY = 1000 }; /* lines */
enum { NESTING = 2 }; /* objects around a field with a known name, as in record.level.name */

enum multiline_form { FORM_NONE, FORM_JSON, FORM_VERBOSE, FORM_EXPORT };

struct multiline_entry {
	const struct slice *lines;
	size_t count;
	enum multiline_form form;
};

static size_t indent_of(struct slice line)
{
	return line.len - log_unindent(line).len;
}

static enum multiline_form form_begun_by(struct slice line)
{
	line = line_content(line);
	if (slice_eq(slice_trim(line), S("{")))
		return FORM_JSON;
	if (slice_starts(line, S("__CURSOR=")))
		return FORM_EXPORT;
	return !indent_of(line) && slice_ends(line, S("]")) && slice_find(line, S(" [s="))
		       ? FORM_VERBOSE
		       : FORM_NONE;
}

/*
 * Sets the count of an entry that starts `available` lines. False if it may go on after them. JSON
 * ends with its indentation, not its brackets, so that an entry that is cut short takes in no
 * other.
 */
static bool find_end(struct multiline_entry *e, size_t available)
{
	for (e->count = 1; e->count < MIN(available, LONGEST_ENTRY); e->count++) {
		struct slice line = e->lines[e->count];

		if (e->form != FORM_JSON && form_begun_by(line) == e->form)
			return true;
		if (e->form == FORM_JSON && slice_trim(line).len &&
		    indent_of(line) <= indent_of(e->lines[0])) {
			e->count += !form_begun_by(line);
			return true;
		}
	}
	return e->count == LONGEST_ENTRY;
}

/* How far the reading of an entry's JSON has come. */
struct open_objects {
	size_t depth; /* of brackets, within the entry's own */
	size_t named; /* how many of the outermost have a known name */
	const struct field_name *names[NESTING + 1]; /* theirs, from [1] on */
};

/* Reads the entry's own members, and those of the objects in it that have a known name. */
static void add_members(struct fields *fields, struct open_objects *open, struct slice line)
{
	const struct field_name *name = NULL; /* of the value that comes next */
	struct slice key = { 0 };
	struct json_value value;

	for (enum json_token token;
	     (token = json_take_token(&line, &value)) && token != JSON_BAD;) {
		if (token == JSON_KEY && open->depth == open->named) {
			key = value.text;
			name = field_named(open->names[open->named], key);
			continue;
		}
		if (token == JSON_OPEN) {
			open->depth++;
			if (name && value.kind == JSON_KIND_OBJECT && open->named < NESTING)
				open->names[++open->named] = name;
		} else if (token == JSON_CLOSE && open->depth) {
			open->depth--;
			open->named = MIN(open->named, open->depth);
		} else if (name &&
			   (value.kind == JSON_KIND_STRING || value.kind == JSON_KIND_NUMBER)) {
			fields_add(fields, name, key, value.text);
		}
		name = NULL;
	}
}

static void add_fields(struct fields *fields, struct slice first, const void *context)
{
	const struct multiline_entry *e = context;

	fields->structured = true;
	if (e->form == FORM_JSON) {
		struct open_objects open = { 0 };

		/* Line by line, so that one with a stray quote spoils no other. */
		for (size_t i = 1; i < e->count; i++)
			add_members(fields, &open, e->lines[i]);
		return;
	}
	if (e->form == FORM_VERBOSE)
		fields_add(fields, field_named(NULL, S("__REALTIME_TIMESTAMP")), S(""), first);
	for (size_t i = 1; i < e->count; i++) {
		struct slice value = e->lines[i];
		struct slice key;

		/* The further lines of a value are indented more. */
		if (indent_of(value) == indent_of(e->lines[1]) && slice_cut(&value, '=', &key))
			fields_add(fields, field_named(NULL, slice_trim(key)), slice_trim(key),
				   value);
	}
}

/* Every line has the entry's time and host. Only the message has its level, so it counts once. */
static void describe(const struct multiline_entry *e, const struct date_orders *orders,
		     struct line_info *infos, struct sink *sink)
{
	struct fields_file file = { add_fields, e, orders };
	const char *message = fields_read(&file, e->lines[0]).best[ROLE_MESSAGE].text.ptr;
	struct line_info whole = { 0 };

	fields_parse(&file, e->lines[0], &whole, sink);
	for (size_t i = 0; i < e->count; i++) {
		struct slice line = e->lines[i];
		bool speaks = message ? message >= line.ptr && message <= slice_end(line) : !i;

		infos[i] = (struct line_info){ whole.stamp, speaks ? whole.level : LEVEL_UNKNOWN,
					       .host = whole.host };
	}
}

static size_t multiline_read(void *state, const struct window *window, struct sink *sink)
{
	size_t at = 0;

	while (at < window->count) {
		struct multiline_entry e = { window->lines + at, 1,
					     form_begun_by(window->lines[at]) };

		if (e.form && !find_end(&e, window->count - at) && !window->last)
			break;
		sink_line(sink, at);
		if (e.form)
			describe(&e, state, window->infos + at, sink);
		at += e.count;
	}
	return at;
}

/* Learns the order of dates, and returns whether entries make up most of the head. */
static bool survey(struct slice head, const struct file_info *info, struct date_orders *orders)
{
	AUTO_FREE line_list lines = { 0 };
	size_t inside = 0;

	lines_split(&lines, head);
	for (size_t at = 0; at < lines.len;) {
		struct multiline_entry e = { lines.at + at, 1, form_begun_by(lines.at[at]) };

		if (e.form) {
			find_end(&e, lines.len - at);

			struct fields_file file = { add_fields, &e };
			struct fields f = fields_read(&file, e.lines[0]);

			date_orders_note(orders, &f.time.doubt, info);
			if (f.time.stamp.kind && (f.named[ROLE_MESSAGE] || f.level))
				inside += e.count;
		}
		at += e.count;
	}
	return inside * 3 > lines.len * 2;
}

/* A few entries are not enough: a program may also just print its settings. */
static int multiline_probe(const struct file_head *head, const struct file_info *info)
{
	return survey(head->text, info, &(struct date_orders){ 0 }) ? 80 : 0;
}

static void *multiline_open(struct slice head, const struct file_info *info)
{
	struct date_orders *orders = NEW(struct date_orders);

	survey(head, info, orders);
	return orders;
}

const struct reader multiline_reader = {
	.name = "entries",
	.summary = "a log of indented JSON, and journalctl -o json-pretty, verbose and export",
	.probe = multiline_probe,
	.open = multiline_open,
	.close = free,
	.read = multiline_read,
};

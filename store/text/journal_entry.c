#include "text/journal_entry.h"

#include "text/json_scan.h"

struct slice journal_entry_cursor(struct slice line)
{
	struct slice key = S("\"__CURSOR\":\"");
	const char *at = slice_starts(line, S("{")) ? slice_find(line, key) : NULL;
	struct slice rest = at ? slice_between(at + key.len, slice_end(line)) : S("");
	struct slice cursor;

	return slice_cut(&rest, '"', &cursor) ? cursor : S("");
}

static void add_text(struct buf *out, struct slice text)
{
	for (struct slice line; text.len;) {
		bool breaks = slice_cut(&text, '\n', &line);

		buf_add(out, line);
		buf_adds(out, breaks ? "\\n" : "");
	}
}

/* An array holds the bytes of what is no text, or the values of a field that came several times. */
static void add_value(struct buf *out, struct json_value value)
{
	AUTO_BUF scratch = { 0 };
	struct json_scan scan = json_open(value.text);
	uint64_t byte;

	if (value.kind == JSON_KIND_STRING)
		add_text(out, json_unescape(value.text, &scratch));
	for (struct json_value item; value.kind == JSON_KIND_ARRAY && json_element(&scan, &item);) {
		if (item.kind == JSON_KIND_STRING) {
			add_value(out, item);
			return;
		}
		if (slice_to_u64(item.text, &byte))
			add_text(out, (struct slice){ &(char){ (char)byte }, 1 });
	}
}

void journal_entry_shorten(struct buf *text, size_t start)
{
	static const char *const names[] = {
		"MESSAGE", "SYSLOG_IDENTIFIER", "_COMM",
		"_PID",    "SYSLOG_PID",        "__REALTIME_TIMESTAMP"
	};
	enum { MESSAGE, IDENTIFIER, COMMAND, PID, SYSLOG_PID, TIME };
	struct json_value values[COUNT_OF(names)] = { 0 };
	struct json_scan scan = json_open(slice_from(buf_slice(text), start));
	AUTO_BUF shown = { 0 };

	for (struct json_value key, value; json_member(&scan, &key, &value);)
		for (size_t i = 0; i < COUNT_OF(names); i++)
			if (slice_eq(key.text, slice_of(names[i])))
				values[i] = value;
	if (!scan.done || !values[TIME].text.ptr || !values[MESSAGE].text.ptr ||
	    values[MESSAGE].kind == JSON_KIND_NULL)
		return;
	add_value(&shown, values[values[IDENTIFIER].text.len ? IDENTIFIER : COMMAND]);
	if (shown.len && (values[PID].text.len || values[SYSLOG_PID].text.len)) {
		buf_addc(&shown, '[');
		add_value(&shown, values[values[PID].text.len ? PID : SYSLOG_PID]);
		buf_addc(&shown, ']');
	}
	buf_adds(&shown, shown.len ? ": " : "");
	add_value(&shown, values[MESSAGE]);
	text->len = start;
	buf_add(text, buf_slice(&shown));
	buf_addc(text, '\n');
}

#include "ingest/decode/journal_line.h"

#ifdef HAVE_LIBSYSTEMD

#include <inttypes.h>
#include <systemd/sd-journal.h>

#include "text/json_string.h"

void journal_line_release(struct journal_line *line)
{
	buf_release(&line->text);
	buf_release(&line->data);
	vec_release(&line->fields);
}

static struct slice name_of(const struct journal_line *line, const struct journal_field *field)
{
	return (struct slice){ line->data.at + field->start, field->name_len };
}

/* A message stays text in spite of colours or CRs, so that its words can be found. */
static bool is_text(struct slice name, struct slice value)
{
	bool has_controls = false;

	for (size_t i = 0; i < value.len; i++)
		has_controls |= ((uint8_t)value.ptr[i] < ' ' && value.ptr[i] != '\n' &&
				 value.ptr[i] != '\t') ||
				value.ptr[i] == 0x7f;
	return (!has_controls || (slice_eq(name, S("MESSAGE")) && !slice_has(value, '\0'))) &&
	       is_utf8(value);
}

static void write_value(struct journal_line *line, struct journal_field *field)
{
	struct slice value = slice_from((struct slice){ line->data.at + field->start, field->len },
					field->name_len + 1);

	field->is_written = true;
	if (field->len > LONGEST_FIELD) {
		buf_adds(&line->text, "null");
	} else if (is_text(name_of(line, field), value)) {
		escape_json(&line->text, value);
	} else {
		for (size_t i = 0; i < value.len; i++) {
			buf_addc(&line->text, i ? ',' : '[');
			buf_add_decimal(&line->text, (uint8_t)value.ptr[i]);
		}
		buf_addc(&line->text, ']');
	}
}

/* The values of a field that comes several times are an array. */
static void write_field(struct journal_line *line, size_t first)
{
	struct slice name = name_of(line, &line->fields.at[first]);
	size_t count = 0;

	for (size_t i = first; i < line->fields.len; i++)
		count += slice_eq(name_of(line, &line->fields.at[i]), name);
	buf_addc(&line->text, ',');
	escape_json(&line->text, name);
	buf_adds(&line->text, count > 1 ? ":[" : ":");
	for (size_t i = first, left = count; left; i++) {
		if (!slice_eq(name_of(line, &line->fields.at[i]), name))
			continue;
		write_value(line, &line->fields.at[i]);
		buf_adds(&line->text, --left ? "," : count > 1 ? "]" : "");
	}
}

static void gather_fields(struct journal_line *line, sd_journal *journal)
{
	const void *data;
	size_t len;

	line->data.len = line->fields.len = 0;
	SD_JOURNAL_FOREACH_DATA(journal, data, len)
	{
		struct slice field = { data, MIN(len, LONGEST_FIELD + 1) };
		struct slice rest = field;
		struct slice name;

		if (!slice_cut(&rest, '=', &name) || slice_eq(name, S("_BOOT_ID")))
			continue;
		vec_push(&line->fields,
			 (struct journal_field){ line->data.len, name.len, field.len });
		buf_add(&line->data, field);
	}
}

int journal_line_write(struct journal_line *line, struct sd_journal *journal)
{
	AUTO_FREE char *cursor = NULL;
	char boot_text[SD_ID128_STRING_MAX];
	uint64_t realtime;
	uint64_t monotonic;
	sd_id128_t boot;
	int status = sd_journal_get_cursor(journal, &cursor);

	if (status < 0 || (status = sd_journal_get_realtime_usec(journal, &realtime)) < 0 ||
	    (status = sd_journal_get_monotonic_usec(journal, &monotonic, &boot)) < 0)
		return status;
	buf_printf(&line->text,
		   "{\"__CURSOR\":\"%s\",\"__REALTIME_TIMESTAMP\":\"%" PRIu64
		   "\",\"__MONOTONIC_TIMESTAMP\":\"%" PRIu64 "\",\"_BOOT_ID\":\"%s\"",
		   cursor, realtime, monotonic, sd_id128_to_string(boot, boot_text));
	gather_fields(line, journal);
	for (size_t i = 0; i < line->fields.len; i++)
		if (!line->fields.at[i].is_written)
			write_field(line, i);
	buf_adds(&line->text, "}\n");
	return 1;
}

#endif

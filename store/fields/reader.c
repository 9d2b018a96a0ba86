#include "fields/reader.h"

#include <inttypes.h>

#include "base/cancel.h"
#include "db/snapshot/cached.h"
#include "fields/candidates.h"
#include "fields/file_layout.h"
#include "fields/pattern_reader.h"

enum {
	CHECK_BYTES = 64 << 10,
	USUAL_NAMES = 8, /* of a line's fields */
	LEAST_STREAK = 2 << 10,
	MOST_AHEAD = 16 << 10,
	/* To read one line in this many costs so much that the whole segment is read, and kept. */
	WHOLE_SHARE = 8,
	PARSED_SHARE = 64,
};

void field_columns_release(struct field_columns *columns)
{
	for (size_t i = 0; i < FIELDS_AT_ONCE; i++)
		shared_drop(TAKE(columns->at[i]));
}

struct field_reader {
	size_t count;
	struct wanted_field wanted[FIELDS_AT_ONCE];
	struct search with_name[FIELDS_AT_ONCE], with_value; /* each holds its query */
	struct file_layouts layouts;
	struct field_parser parser;
	struct buf text, value;
	size_t unchecked; /* bytes since it asked whether it is cancelled */

	struct field_column *growing[FIELDS_AT_ONCE]; /* NULL for those that the cache had */
	bool is_common;        /* most lines of the last segment had the first field */
	uint32_t parsed_lines; /* of this segment, that patterns did not suffice for */
	struct scan *scan;
	const struct lineset *lines; /* that are being read */
	struct slice loaded, ahead;  /* in `text`: a line, and some of the set's after it */
	uint32_t loaded_line, next_line;
	size_t streak; /* bytes of the lines that were needed one after another */
	struct field_layout layout;
	uint32_t line;
	size_t only; /* the column that add_program() adds to */
	struct line_numbers {
		struct buf first;
		struct interner all; /* once it has a second */
	} seen[FIELDS_AT_ONCE];      /* the texts of the numbers that a column has of that line */
};

struct field_reader *field_reader_new(const struct snapshot *snapshot,
				      const struct wanted_field *wanted, size_t count)
{
	struct slice names[FIELDS_AT_ONCE];
	struct field_reader *r = NEW(struct field_reader);

	r->count = count;
	r->layouts.snapshot = snapshot;
	for (size_t i = 0; i < count; i++) {
		r->wanted[i] = wanted[i];
		names[i] = wanted[i].name;
		r->with_name[i].query = candidates_for_name(names[i]);
	}
	field_parser_want(&r->parser, names, count);
	return r;
}

void field_reader_free(struct field_reader *r)
{
	for (size_t i = 0; i < r->count; i++) {
		search_release(&r->with_name[i]);
		shared_drop(r->with_name[i].query);
		buf_release(&r->seen[i].first);
		intern_release(&r->seen[i].all);
	}
	search_release(&r->with_value);
	shared_drop(r->with_value.query);
	file_layouts_release(&r->layouts);
	field_parser_release(&r->parser);
	buf_release(&r->text);
	buf_release(&r->value);
	free(r);
}

void field_reader_seek(struct field_reader *r, struct slice value)
{
	r->with_value.query = candidates_for_value(r->wanted[0].name, value);
}

/* Whether the line has not had this text as a number of the i-th column. */
static bool is_new_number(struct field_reader *r, size_t i, struct slice text)
{
	const struct field_column *column = r->growing[i];
	struct line_numbers *seen = &r->seen[i];

	if (!column->lines.len || *vec_last(&column->lines) != r->line) {
		buf_set(&seen->first, text);
		if (intern_count(&seen->all))
			intern_release(&seen->all);
		return true;
	}
	intern(&seen->all, buf_slice(&seen->first));

	uint32_t count = intern_count(&seen->all);

	return intern(&seen->all, text) == count;
}

static void add_value(struct field_reader *r, size_t i, const struct line_field *field)
{
	struct slice value = r->wanted[i].name.len ? field_value(field, &r->value) : field->name;
	struct field_column *column = r->growing[i];
	struct number n;

	if (!r->wanted[i].as_numbers)
		field_column_add(column, r->line, field_column_code(column, value));
	else if (field_number(field->name, value, field->decimal_mark, &n) &&
		 is_new_number(r, i, value))
		field_column_add_number(column, r->line, n);
}

static void add_if_wanted(struct field_reader *r, size_t i, const struct line_field *field)
{
	if (r->growing[i] && (!r->wanted[i].name.len || slice_eq(field->name, r->wanted[i].name)))
		add_value(r, i, field);
}

static void add_field(void *context, const struct line_field *field)
{
	struct field_reader *r = context;

	for (size_t i = 0; i < r->count; i++)
		add_if_wanted(r, i, field);
}

static void add_program(void *context, const struct line_field *field)
{
	struct field_reader *r = context;

	add_if_wanted(r, r->only, field);
}

static void add_planned(void *context, size_t i, uint32_t line, const struct line_field *field)
{
	struct field_reader *r = context;

	r->line = line;
	add_value(r, i, field);
}

/* Lines are cheaper together, so in a streak it also takes about as many of the next ones. */
static int spell_from(struct field_reader *r, uint32_t line, struct error *err)
{
	r->text.len = 0;
	if (r->streak < LEAST_STREAK)
		TRY(scan_line(r->scan, line, &r->text, err));
	else
		TRY(scan_lines(r->scan, r->lines->words, &line, MIN(r->streak, MOST_AHEAD),
			       &r->text, err));
	r->ahead = buf_slice(&r->text);
	return 0;
}

/* Leaves it in r->loaded, without its LF. */
static int load_line(struct field_reader *r, uint32_t line, struct error *err)
{
	r->line = line;
	r->parsed_lines++;
	if (line == r->loaded_line)
		return 0;
	if (line != r->next_line)
		r->streak = r->ahead.len = 0;
	if (!r->ahead.len)
		TRY(spell_from(r, line, err));
	slice_next(&r->ahead, '\n', &r->loaded);
	r->loaded_line = line;
	r->next_line = lineset_next(r->lines, line + 1);
	r->streak += r->loaded.len + 1;
	r->unchecked += r->loaded.len + 1;
	if (r->unchecked < CHECK_BYTES)
		return 0;
	r->unchecked = 0;
	return cancel_check(err);
}

static int parse_line(void *context, uint32_t line, struct error *err)
{
	struct field_reader *r = context;

	TRY(load_line(r, line, err));
	return fields_each(&r->parser, &r->layout, r->loaded, add_field, r, err);
}

static int parse_program(void *context, size_t i, uint32_t line, struct error *err)
{
	struct field_reader *r = context;

	TRY(load_line(r, line, err));
	r->only = i;
	fields_each_of_program(&r->parser, r->loaded, add_program, r);
	return 0;
}

/* A regex needs the words themselves, and blanks and widths are not known of a placeholder. */
static bool can_plan(struct field_layout layout)
{
	return !layout.regex &&
	       (!layout.header || (layout.header->delimiter && layout.header->delimiter != ' '));
}

static int read_lines(struct field_reader *r, struct scan *scan, const struct lineset *lines,
		      struct error *err)
{
	AUTO(pattern_reader_release)
	struct pattern_reader patterns = { &r->parser,  r->wanted,  r->count,      r->growing,
					   add_planned, parse_line, parse_program, r };

	r->scan = scan;
	r->lines = lines;
	r->loaded_line = r->next_line = SEGMENT_LINES;
	for (struct range alike = { lineset_next(lines, 0) }; alike.start < SEGMENT_LINES;
	     alike.start = lineset_next(lines, alike.end)) {
		TRY(file_layout_at(&r->layouts, scan, alike.start, &r->layout, &alike.end, err));
		if (can_plan(r->layout)) {
			TRY(pattern_reader_read(&patterns, scan, lines, r->layout.header, alike,
						err));
			continue;
		}
		for (uint32_t line = alike.start; line < alike.end;
		     line = lineset_next(lines, line + 1))
			TRY(parse_line(r, line, err));
	}
	return 0;
}

/* Adds those of `lines` that the search finds to `found`. */
static int add_found(struct search *search, struct scan *scan, const struct lineset *lines,
		     struct lineset *found, struct error *err)
{
	struct lineset kept;

	lineset_copy(&kept, lines);

	int any = search_keep(search, scan, &kept, err);

	for (uint32_t w = 0; any > 0 && w < kept.size; w++)
		found->words[w] |= kept.words[w];
	return any;
}

/* Narrows `lines` to those worth parsing. Returns 1 if that leaves out some that have a name. */
static int narrow(struct field_reader *r, struct scan *scan, struct lineset *lines,
		  struct error *err)
{
	struct lineset found;

	/* The index knows nothing of the names that a header or a regex gives. */
	TRY(file_layouts_lines(&r->layouts, scan, lines, &found, err));
	if (r->with_value.query) {
		struct lineset valued;

		lineset_copy(&valued, &found);
		TRY(add_found(&r->with_value, scan, lines, &valued, err));
		if (lineset_count(&valued) < scan->segment->lines / WHOLE_SHARE ||
		    field_may_be_program(r->wanted[0].name)) {
			lineset_copy(lines, &valued);
			return 1;
		}
	}
	if (r->is_common)
		return 0;
	for (size_t i = 0; i < r->count; i++)
		if (r->growing[i] && lineset_count(&found) < lineset_count(lines))
			TRY(add_found(&r->with_name[i], scan, lines, &found, err));
	lineset_copy(lines, &found);
	return 0;
}

/* A cached column's key has its name in hexadecimal, as that may hold a NUL. */
static struct cached place_of(const struct scan *scan, struct wanted_field wanted)
{
	struct slice name = wanted.name;
	const struct segment *segment = scan->segment;
	AUTO_BUF digits = { 0 };

	buf_addc(&digits, wanted.as_numbers ? 'n' : 't');
	for (size_t i = 0; i < name.len; i++)
		buf_printf(&digits, "%02x", (unsigned char)name.ptr[i]);
	return cached_at(scan->snapshot->store, CACHED_FIELD_COLUMN,
			 "%" PRIx64 " %" PRIx64 " %x %s", segment->id, segment->salt,
			 segment->lines, buf_string(&digits));
}

int field_reader_get(struct field_reader *r, struct scan *scan, const struct lineset *lines,
		     struct field_columns *out, struct error *err)
{
	bool is_whole = lineset_count(lines) >= scan->segment->lines / WHOLE_SHARE;
	bool lacks_any = false;
	struct lineset parsed;

	for (size_t i = 0; i < r->count; i++) {
		AUTO_CACHED place = place_of(scan, r->wanted[i]);

		out->at[i] = cached_get(&place);
		r->growing[i] = out->at[i] ? NULL : field_column_new();
		if (r->growing[i])
			out->at[i] = r->growing[i];
		lacks_any |= r->growing[i] != NULL;
	}
	if (!lacks_any)
		return 0;
	TRY(cancel_check(err));
	if (is_whole)
		lineset_all(&parsed, scan->segment);
	else
		lineset_copy(&parsed, lines);
	r->layouts.may_change = false;

	int is_partial = narrow(r, scan, &parsed, err);

	TRY(is_partial);
	for (size_t i = 0; i < r->count; i++)
		if (r->growing[i])
			field_column_expect(r->growing[i],
					    lineset_count(&parsed) *
						    (r->wanted[i].name.len ? 1 : USUAL_NAMES));
	r->parsed_lines = 0;
	TRY(read_lines(r, scan, &parsed, err));
	r->is_common = out->at[0]->lines.len > scan->segment->lines / 2;

	bool may_change = r->layouts.may_change && scan->segment->young;
	/* What patterns gave is about as quickly read again as put into fresh memory. */
	bool is_worth_keeping = r->parsed_lines >= lineset_count(&parsed) / PARSED_SHARE;

	for (size_t i = 0;
	     is_whole && !is_partial && !may_change && is_worth_keeping && i < r->count; i++) {
		AUTO_CACHED place = place_of(scan, r->wanted[i]);

		if (r->growing[i] && r->wanted[i].name.len)
			cached_put(&place, r->growing[i], field_column_finish(r->growing[i]));
	}
	return 0;
}

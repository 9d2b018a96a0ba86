#include "formats/counters/table/detect.h"

#include "base/simd.h"

enum {
	SURE = 60, /* readers of one tool's tables say more */
	UNSURE = 20,
	USUAL_TITLES = 5,
	DECLARED_LENIENCE = 10, /* other rows for each that fits */
	CR_SAMPLE_BYTES = 64 << 10,
};

static bool has_extension(const struct file_info *file, struct slice extension)
{
	const char *dot = strrchr(file->file_name, '.');

	return dot && slice_eq_nocase(slice_of(dot), extension);
}

/* Whether the user has said that this is a table, by its name or by an option. */
static bool is_declared(const struct file_info *file)
{
	return (file->options && file->options->format) || has_extension(file, S(".csv")) ||
	       has_extension(file, S(".tsv"));
}

void table_given_names(const struct file_info *file, struct csv_row *out)
{
	out->cells.len = 0;
	if (!file->options || !file->options->columns)
		return;

	struct slice names = slice_of(file->options->columns);

	csv_row_split(out, &names, 1, ',');
}

bool table_lines(line_list *out, struct slice head)
{
	AUTO_FREE line_list parts = { 0 };
	struct table_layout layout;
	struct slice part;

	lines_split(out, head);
	if (!out->len)
		return false;
	for (struct slice rest = out->at[0]; slice_next(&rest, '\r', &part);) {
		vec_push(&parts, part);
		if (parts.len > 1 && out->at[0].len - rest.len > CR_SAMPLE_BYTES)
			break;
	}
	if (parts.len < 2 || parts.len < out->len || !table_sniff(&parts, 2, &layout))
		return false;
	out->len = 0;
	vec_each(line, &parts)
		vec_push(out, *line);
	return true;
}

/* Over rows such as 1,2 the header a,b,c does not name one column with decimal commas. */
static bool is_list_of_names(struct slice header)
{
	return slice_has(header, ',') && !slice_find(header, S(", ")) && !slice_has(header, '"');
}

enum table_naming table_detect(const line_list *lines, const struct file_info *file,
			       struct table_layout *out)
{
	AUTO_CSV_ROW given = { 0 };
	struct table_layout bare;

	table_given_names(file, &given);

	bool headed =
		table_sniff(lines, is_declared(file) ? 1 : 2, out) &&
		(out->too_wide || out->cells > 1 || !is_list_of_names(lines->at[out->header]));

	if (headed && given.cells.len && out->cells == given.cells.len)
		return NAMED_OVER_HEADER;
	if (given.cells.len && table_sniff_bare(lines, given.cells.len, &bare) &&
	    (!headed || bare.fitting > out->fitting)) {
		*out = bare;
		return NAMED_BY_OPTION;
	}
	if (headed)
		return NAMED_BY_HEADER;
	return table_sniff_bare(lines, 0, out) ? NAMES_LACKING : NAMED_NOWHERE;
}

static const char *const counter_words[] = { "papi_",   "cycles",  "instructions", "misses",
					     "ipc",     "flop",    "energy",       "power",
					     "runtime", "elapsed", "producername" };

/* A bit for each of 16 bytes where one of those words may start. Reads two bytes more. */
static inline unsigned counter_hints_at(const char *at)
{
	byte_lanes first = lanes_at(at) | 0x20;
	byte_lanes third = lanes_at(at + 2) | 0x20;
	lane_flags found = { 0 };

#pragma GCC unroll 16
	for (size_t i = 0; i < COUNT_OF(counter_words); i++)
		found |= (first == (unsigned char)counter_words[i][0]) &
			 (third == (unsigned char)counter_words[i][2]);
	return lanes_bits(found);
}

/* `flop` may end a word, as in GFLOP. */
static bool is_counter_at(struct slice line, size_t at)
{
	if (at && is_letter(line.ptr[at - 1]) && to_lower(line.ptr[at]) != 'f')
		return false;
	for (size_t i = 0; i < COUNT_OF(counter_words); i++)
		if (to_lower(line.ptr[at]) == *counter_words[i] &&
		    slice_eq_nocase(slice_head(slice_from(line, at), strlen(counter_words[i])),
				    slice_of(counter_words[i])))
			return true;
	return false;
}

bool header_names_counter(struct slice line)
{
	for (size_t at = 0; at < line.len; at += LANES) {
		char tail[LANES + 2];
		unsigned hints = counter_hints_at(lanes_source(line, at, tail, sizeof(tail)));

		for (; hints; hints &= hints - 1)
			if (is_counter_at(line, at + (size_t)__builtin_ctz(hints)))
				return true;
	}
	return false;
}

/* Rows of numbers without names may well be a log, or what a job printed. */
static bool wants_names(const struct table_layout *t, const struct file_info *file)
{
	if (is_declared(file))
		return t->misfits + t->wordy <= t->fitting;
	return !file->has_job && t->values == t->cells && t->fitting > 1 &&
	       !(t->misfits + t->wordy + t->titles);
}

/* A Markdown table may be a small part of a log, or a table of words in a manual. */
static bool is_about_its_table(const struct table_layout *t, bool declared)
{
	return t->titles + t->wordy <= t->fitting + USUAL_TITLES ||
	       (declared && t->values * 2 >= t->cells && t->misfits <= t->fitting);
}

int table_probe(const struct file_head *head, const struct file_info *file)
{
	AUTO_FREE line_list lines = { 0 };
	struct table_layout t;
	bool declared = is_declared(file);

	if (!declared && !head_shows(head, line_may_be_row))
		return 0;
	table_lines(&lines, head->text);

	enum table_naming naming = table_detect(&lines, file, &t);

	if (naming == NAMED_NOWHERE)
		return 0;
	if (naming == NAMES_LACKING)
		return wants_names(&t, file) ? UNSURE : 0;
	if (t.delimiter == TABLE_MARKDOWN)
		return is_about_its_table(&t, declared) ? SURE : 0;
	/* One word above some numbers is a table only if there is little else. */
	if (t.names == 1 && t.misfits + t.wordy + t.titles > t.fitting)
		return 0;
	if (t.misfits + t.wordy > t.fitting * (declared ? DECLARED_LENIENCE : 1))
		return 0;
	if (t.titles <= USUAL_TITLES)
		return SURE;
	return declared || t.fitting >= t.titles ? UNSURE : 0;
}

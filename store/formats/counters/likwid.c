/*
 * The tables of likwid-perfctr and likwid-mpirun, drawn in ASCII or as CSV. Under each title come
 * up to three, in the order of `enum table_kind`, with a column for each hardware thread.
 *
 * Each column of each region and group is a sample. Its heading gives the label `cpu` or `gpu`, and
 * "host:rank:cpu" also the host and `rank`. An event that several units count has the label
 * `counter`. "Clock [MHz]" is the metric Clock in MHz. STAT tables only repeat the others, and are
 * not read.
 */
#include "base/intern.h"
#include "formats/counters/plain_value.h"
#include "parse/csv_row.h"
#include "parse/number_read.h"

enum { SURE = 97, ABOVE_TABLE = 61, REMEMBERED_BYTES = 8 << 20 };

enum table_kind { NO_TABLE, REGION_INFO, EVENTS, METRICS };

struct heading {
	struct slice host, rank, cpu, gpu;
};

struct title {
	struct buf region, group;
};

struct likwid {
	struct counters *writer;
	struct csv_row row;

	struct title title, next; /* that of the current samples; one seen since their last table */
	struct interner titles;   /* of this block */
	uint64_t block, first_line;
	enum table_kind latest; /* of the current samples */

	enum table_kind kind;
	char delimiter;
	/* Cells before the first value, and cells in the header with its padding. */
	size_t lead, cells;
	bool has_rows, interrupted;
	struct buf header; /* the headings point into it */
	VEC(struct heading) headings;
};

/* `Core 3` is what versions before 5.1 call a hardware thread. */
static bool read_heading(struct slice cell, struct heading *out)
{
	*out = (struct heading){ 0 };
	if (slice_skip(&cell, S("HWThread ")) || slice_skip(&cell, S("Core ")) ||
	    slice_skip(&cell, S("core ")))
		out->cpu = cell;
	else if (slice_skip(&cell, S("GPU ")))
		out->gpu = cell;
	else if (slice_cut(&cell, ':', &out->host) && slice_cut(&cell, ':', &out->rank) &&
		 slice_is_u64(out->rank))
		out->cpu = cell;
	else
		return false;
	return slice_is_u64(cell);
}

static enum table_kind kind_of(struct slice line)
{
	if (slice_skip(&line, S("|")))
		line = slice_trim(line);

	enum table_kind kind = NO_TABLE;

	if (slice_skip(&line, S("Event")))
		kind = EVENTS;
	else if (slice_skip(&line, S("Metric")))
		kind = METRICS;
	else if (slice_skip(&line, S("Region Info")))
		kind = REGION_INFO;
	line = slice_trim(line);
	return line.len && (*line.ptr == ',' || *line.ptr == '|') ? kind : NO_TABLE;
}

/* Splits a line into cells, and returns its delimiter. */
static char split(struct csv_row *row, struct slice line)
{
	char delimiter = slice_skip(&line, S("|")) ? '|' : ',';

	/* A row without its last bar may have lost digits. */
	bool whole = delimiter == ',' || slice_chop(&line, S("|"));

	if (csv_row_split(row, &line, 1, delimiter) != ROW_OK)
		row->cells.len = 0;
	else if (!whole && row->cells.len)
		row->cells.len--;
	return delimiter;
}

/* The number of cells before the headings, or 0 if there are none, as in a STAT table. */
static size_t header_lead(const struct csv_row *row)
{
	size_t extent = csv_row_extent(row);
	size_t lead = extent > 1 && slice_eq(row->cells.at[1], S("Counter")) ? 2 : 1;
	struct heading heading;

	for (size_t i = lead; i < extent; i++)
		if (!read_heading(row->cells.at[i], &heading))
			return 0;
	return extent > lead ? lead : 0;
}

static bool is_opening(struct slice line)
{
	line = slice_trim(line);
	return slice_starts(line, S("Group")) || slice_starts(line, S("Region")) ||
	       slice_starts(line, S("TABLE,")) || kind_of(line);
}

static bool is_rule(struct slice line)
{
	return slice_starts(line, S("+-")) || slice_starts(line, S("---")) ||
	       slice_starts(line, S("==="));
}

static int likwid_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	AUTO_CSV_ROW row = { 0 };
	char delimiter = 0;
	size_t own = 0;
	size_t stray = 0;

	if (!slice_find(rest, S("Counter")) && !slice_find(rest, S("Region Info")))
		return 0;
	for (struct slice line; slice_next(&rest, '\n', &line);) {
		line = slice_trim(line);
		if (!delimiter && kind_of(line)) {
			char found = split(&row, line);
			size_t lead = header_lead(&row);

			if (lead == 2 || (lead && kind_of(line) == REGION_INFO))
				delimiter = found;
		}
		if (is_rule(line) || is_opening(line) || slice_starts(line, S("CPU ")) ||
		    (delimiter && slice_has(line, delimiter)))
			own++;
		else
			stray += line.len > 0;
	}
	if (delimiter && stray * 4 <= own)
		return SURE;
	/* However much else the program printed, this CSV must not be read as one plain table. */
	return delimiter == ',' ? ABOVE_TABLE : 0;
}

static void *likwid_open(UNUSED struct slice head, const struct file_info *file)
{
	struct likwid *l = NEW(struct likwid);

	l->writer = counters_new(file, "likwid");
	l->block = 1;
	return l;
}

static void likwid_close(void *state)
{
	struct likwid *l = state;

	counters_free(l->writer);
	csv_row_release(&l->row);
	buf_release(&l->title.region);
	buf_release(&l->title.group);
	buf_release(&l->next.region);
	buf_release(&l->next.group);
	intern_release(&l->titles);
	buf_release(&l->header);
	vec_release(&l->headings);
	free(l);
}

static struct slice without_padding(struct slice text)
{
	while (slice_chop(&text, S(",")))
		;
	return slice_trim(text);
}

/* `Group 1: MEM`, `Group 1 Raw,MEM,6` or `Group 1 Metric STAT,MEM,9`; gives the group's name. */
static bool read_group(struct slice text, struct slice *group)
{
	uint64_t number = 0;

	if (!slice_skip(&text, S("Group ")) || !slice_take_u64(&text, &number))
		return false;
	if (slice_starts(text, S(" Raw")) || slice_starts(text, S(" Metric")))
		slice_cut(&text, ',', group);
	else if (!slice_skip(&text, S(":")))
		return false;
	slice_cut(&text, ',', group);
	*group = slice_trim(*group);
	return true;
}

/* likwid-perfctr's title: the group, perhaps after `Region NAME,`. */
static bool read_title(struct title *title, struct slice line)
{
	struct slice region = S("");
	struct slice group;

	slice_skip(&line, S("TABLE,"));
	if (slice_skip(&line, S("Region "))) {
		const char *start = line.ptr;

		while (slice_cut(&line, ',', &region) && !read_group(slice_trim(line), &group))
			;
		region = slice_between(start, slice_end(region));
	}
	if (!read_group(slice_trim(line), &group))
		return false;
	if (!region.len && slice_skip(&group, S("Region "))) { /* version 4.0 */
		region = group;
		group = S("");
	}
	buf_set(&title->region, region);
	buf_set(&title->group, group);
	return true;
}

/* likwid-mpirun's title takes a line for each. */
static bool read_title_part(struct title *title, struct slice line)
{
	if (slice_skip(&line, S("Region:")) || slice_skip(&line, S("Region,"))) {
		buf_set(&title->region, without_padding(line));
		title->group.len = 0;
		return true;
	}
	if (!(slice_skip(&line, S("Group:")) || slice_skip(&line, S("Group,"))) ||
	    !slice_is_u64(without_padding(line)))
		return false;
	buf_set(&title->group, without_padding(line));
	return true;
}

static void end_block(struct likwid *l)
{
	l->block += intern_count(&l->titles) > 0;
	intern_clear(&l->titles);
	l->latest = NO_TABLE;
}

/* A title that comes again belongs to another run of the tool. */
static void begin_samples(struct likwid *l, uint64_t line)
{
	AUTO_BUF key = { 0 };

	buf_set(&l->title.region, buf_slice(&l->next.region));
	buf_set(&l->title.group, buf_slice(&l->next.group));
	put_text(&key, buf_slice(&l->title.region));
	put_text(&key, buf_slice(&l->title.group));
	if (intern_find(&l->titles, buf_slice(&key)) != INTERN_NONE)
		end_block(l);
	if (l->titles.text.len < REMEMBERED_BYTES)
		intern(&l->titles, buf_slice(&key));
	l->first_line = line;
}

static bool has_new_title(const struct likwid *l)
{
	return (l->next.region.len || l->next.group.len) &&
	       (!slice_eq(buf_slice(&l->next.region), buf_slice(&l->title.region)) ||
		!slice_eq(buf_slice(&l->next.group), buf_slice(&l->title.group)));
}

static void begin_table(struct likwid *l, struct slice line, uint64_t number)
{
	enum table_kind kind = kind_of(line);

	l->delimiter = split(&l->row, line);
	l->lead = header_lead(&l->row);
	l->cells = l->row.cells.len;
	l->kind = l->lead ? kind : NO_TABLE;
	if (l->kind && (!l->latest || kind <= l->latest || has_new_title(l)))
		begin_samples(l, number);
	l->next.region.len = l->next.group.len = 0;
	if (!l->kind)
		return;
	l->latest = kind;
	l->has_rows = l->interrupted = false;
	l->header.len = l->headings.len = 0;
	for (size_t i = l->lead; i < csv_row_extent(&l->row); i++)
		buf_printf(&l->header, "%.*s\n", FMT(l->row.cells.at[i]));
	for (struct slice rest = buf_slice(&l->header), cell; slice_next(&rest, '\n', &cell);) {
		vec_push(&l->headings, (struct heading){ 0 });
		read_heading(cell, vec_last(&l->headings));
	}
}

static struct metric metric_of(struct slice cell)
{
	const char *bracket = slice_find(cell, S(" ["));

	if (!bracket || !slice_ends(cell, S("]")))
		return (struct metric){ cell };
	return (struct metric){ slice_trim(slice_between(cell.ptr, bracket)),
				slice_between(bracket + 2, slice_end(cell) - 1) };
}

/* Whether a counter is one of several units that count the same event, as MBOX2C0 is. */
static bool is_unit_counter(struct slice counter)
{
	for (size_t i = 1; i < counter.len; i++)
		if (is_digit(counter.ptr[i - 1]) && is_letter(counter.ptr[i]))
			return true;
	return false;
}

static void start_sample(struct likwid *l, const struct window *window, size_t at, size_t column)
{
	const struct heading *heading = &l->headings.at[column];
	struct slice counter = l->lead == 2 ? l->row.cells.at[1] : S("");
	struct sample sample = { sample_number(l->first_line, column), window->first_number + at,
				 TIME_NONE, heading->host };
	AUTO_BUF block = { 0 };

	buf_add_decimal(&block, l->block);

	const struct sample_label labels[] = {
		{ S("block"), buf_slice(&block) },
		{ S("region"), buf_slice(&l->title.region) },
		{ S("group"), buf_slice(&l->title.group) },
		{ S("rank"), heading->rank },
		{ heading->gpu.len ? S("gpu") : S("cpu"),
		  heading->gpu.len ? heading->gpu : heading->cpu },
		{ S("counter"), is_unit_counter(counter) ? counter : S("") },
	};

	plain_sample(l->writer, at, &sample, labels, COUNT_OF(labels));
}

/* How many of the row's cells could be values. */
static size_t count_values(const struct likwid *l)
{
	size_t count = 0;
	struct number number;

	for (size_t i = 1; i < csv_row_extent(&l->row); i++)
		count += plain_number(l->row.cells.at[i], &number) ||
			 number_is_missing(l->row.cells.at[i]);
	return count;
}

/* Nothing marks the end of a CSV table, so after a program's line only a perfect row is taken. */
static bool is_foreign_row(const struct likwid *l)
{
	if (l->delimiter == '|')
		return false;
	if (l->interrupted)
		return l->row.cells.len != l->cells || count_values(l) != l->headings.len;
	return !count_values(l) && l->row.cells.len != l->cells;
}

static void read_row(struct likwid *l, const struct window *window, size_t at, struct sink *sink)
{
	size_t expected = l->lead + l->headings.len;

	if (split(&l->row, slice_trim(window->lines[at])) != l->delimiter || is_foreign_row(l)) {
		l->interrupted = true;
		return;
	}
	l->has_rows = true;
	if (l->row.cells.len < expected || csv_row_extent(&l->row) > expected) {
		sink_line(sink, at);
		plain_warn_ragged(sink, expected, csv_row_extent(&l->row));
		return;
	}
	for (size_t i = 0; i < l->headings.len; i++) {
		start_sample(l, window, at, i);
		plain_value(l->writer, sink, metric_of(l->row.cells.at[0]),
			    l->row.cells.at[l->lead + i]);
	}
}

static void read_line(struct likwid *l, const struct window *window, size_t at, struct sink *sink)
{
	struct slice line = slice_trim(window->lines[at]);

	if (kind_of(line)) {
		begin_table(l, line, window->first_number + at);
	} else if (read_title(&l->next, line) || read_title_part(&l->next, line) ||
		   slice_starts(line, S("STRUCT,"))) {
		l->kind = NO_TABLE;
	} else if (slice_starts(line, S("CPU name:\t")) || slice_starts(line, S("CPU name: "))) {
		l->kind = NO_TABLE;
		l->next.region.len = l->next.group.len = 0;
		end_block(l);
	} else if (is_rule(line) || !line.len) {
		if (l->has_rows && (l->delimiter == ',' || slice_starts(line, S("+-"))))
			l->kind = NO_TABLE;
	} else if (l->kind) {
		read_row(l, window, at, sink);
	} else if (!l->next.group.len) {
		l->next.region.len = 0; /* it was a program's line */
	}
}

static size_t likwid_read(void *state, const struct window *window, struct sink *sink)
{
	struct likwid *l = state;

	counters_begin(l->writer, window, sink);
	for (size_t at = 0; at < window->count; at++)
		read_line(l, window, at, sink);
	counters_end(l->writer);
	return window->count;
}

static bool likwid_begins(const struct output_line *line)
{
	return is_opening(line->text);
}

const struct reader likwid_reader = {
	.name = "likwid",
	.summary = "the tables of likwid-perfctr and likwid-mpirun, as text or CSV",
	.kind = READS_COUNTERS,
	.probe = likwid_probe,
	.open = likwid_open,
	.close = likwid_close,
	.read = likwid_read,
	.begins = likwid_begins,
};

/*
 * turbostat. For each interval it prints a header, a row that sums up the system, and a row for
 * each CPU. A CPU's row ends early if the columns of its core or package stand in another's. With
 * --Summary there is one header, and then only the system's row of each interval.
 *
 * The system's row is a total, which counts only for a metric that no CPU's row has. If --show
 * leaves out every column that names a CPU, only the system's rows count.
 */
#include <fnmatch.h>
#include <math.h>

#include "formats/counters/plain_value.h"
#include "formats/counters/table/columns.h"
#include "parse/number_read.h"

enum { SURE = 97, PREAMBLE_LINES = 2000, MOST_CPUS = 8192, LONGEST_HEADER = 4096 };
#define ROUNDING 0.01 /* of one cell */

enum turbostat_role { TURBO_METRIC, TURBO_SUMMED, TURBO_PLACE, TURBO_TIME, TURBO_UNUSED };

/* The first row that matches applies. `text` is a metric's unit, or a place's label. */
static const struct turbostat_name {
	const char *pattern;
	enum turbostat_role role;
	const char *text;
} names[] = {
	{ "Package", TURBO_PLACE, "socket" },
	{ "Die", TURBO_PLACE, "die" },
	{ "Node", TURBO_PLACE, "numa_node" },
	{ "L3", TURBO_PLACE, "cache" },
	{ "Module", TURBO_PLACE, "cluster" },
	{ "Core", TURBO_PLACE, "core" },
	{ "CPU", TURBO_PLACE, "cpu" },
	{ "APIC", TURBO_UNUSED },
	{ "X2APIC", TURBO_UNUSED },
	{ "usec", TURBO_UNUSED },
	{ "Time_Of_Day_Seconds", TURBO_TIME },
	{ "???Watt", TURBO_SUMMED, "W" },
	{ "???_J", TURBO_SUMMED, "J" },
	{ "IRQ", TURBO_SUMMED, "" },
	{ "*MHz", TURBO_METRIC, "MHz" },
	{ "*Tmp", TURBO_METRIC, "C" },
	{ "*%*", TURBO_METRIC, "%" },
	{ "*", TURBO_METRIC, "" },
};

struct turbostat_column {
	const struct turbostat_name *kind;
	struct slice name; /* within the header */
};

struct turbostat {
	struct counters *writer;
	struct csv_row row;
	struct buf header;
	char delimiter; /* 0 for white space */
	VEC(struct turbostat_column) columns;
	VEC(struct label_cell) labels;
	bool has_places; /* a column says which CPU, core or package a row is */
	bool has_parts;  /* rows of CPUs follow the system's */
	bool is_open;    /* no foreign line came since the header */
	size_t part;     /* of the stored line, which holds many if they end in CR alone */
	uint64_t rows;   /* since the header */
	/* If turbostat ran a command: how many it has, and the latest one's time. */
	uint64_t commands;
	struct number elapsed;
	bool is_timed;
};

/* A spreadsheet may have replaced the tabs, and so may a terminal. */
static char delimiter_in(struct slice header)
{
	if (slice_has(header, '\t'))
		return slice_has(header, '"') ? '\t' : 0;
	return slice_has(header, ';') ? ';' : slice_has(header, ',') ? ',' : 0;
}

static void split_cells(struct csv_row *row, struct slice line, char delimiter)
{
	if (delimiter) {
		bool whole = csv_row_split(row, &line, 1, delimiter) == ROW_OK;

		row->cells.len = whole ? csv_row_extent(row) : 0;
		return;
	}
	row->cells.len = 0;
	line = without_bom(line);
	for (struct slice word; (word = slice_take_word(&line)).len;)
		vec_push(&row->cells, word);
}

static const struct turbostat_name *kind_named(struct slice name)
{
	AUTO_FREE char *text = slice_dup(name);
	const struct turbostat_name *kind = names;

	while (kind + 1 < names + COUNT_OF(names) && fnmatch(kind->pattern, text, 0))
		kind++;
	return kind;
}

/* Whether the text starts with one of the names that only turbostat has. */
static bool starts_own_name(struct slice text)
{
	static const char *const own[] = { "Avg_MHz", "Busy%",   "Bzy_MHz", "TSC_MHz", "CoreTmp",
					   "PkgTmp",  "PkgWatt", "CorWatt", "RAMWatt", "SysWatt",
					   "Pkg_J",   "Cor_J",   "RAM_J",   "Sys_J",   "CPU%c" };

	for (size_t i = 0; i < COUNT_OF(own); i++)
		if (*text.ptr == *own[i] && slice_starts(text, slice_of(own[i])))
			return true;
	return false;
}

/* Its names start with a capital, which tells it from a user's table with a column PkgWatt. */
static bool is_header(struct slice line)
{
	bool has_own_name = false;

	line = slice_trim(without_bom(line));
	/* Most lines start with a word that the loop would turn down more slowly. */
	if (!line.len || (*line.ptr >= 'a' && *line.ptr != 'u') || slice_has(S(":[{"), *line.ptr))
		return false;
	for (size_t i = 0; i < line.len && line.len < LONGEST_HEADER; i++) {
		bool starts_name = !i || (!is_word(line.ptr[i - 1]) &&
					  slice_has(S("\t ,;\""), line.ptr[i - 1]));
		char c = line.ptr[i];

		if (c == '\r')
			line.len = i;
		if (!starts_name || slice_has(S("\t\r ,;\""), c))
			continue;
		has_own_name |= starts_own_name(slice_from(line, i));
		/* But --add and the kernel's idle states may give it any names further on. */
		if (!is_letter(c) || (!has_own_name && c == to_lower(c) &&
				      !slice_starts(slice_from(line, i), S("usec"))))
			return false;
	}
	if (!has_own_name)
		return false;

	AUTO_CSV_ROW row = { 0 };

	split_cells(&row, line, delimiter_in(line));
	return row.cells.len &&
	       (starts_own_name(row.cells.at[0]) ||
		kind_named(row.cells.at[0]) != &names[COUNT_OF(names) - 1] ||
		slice_eq(row.cells.at[0], S("IPC")) || slice_eq(row.cells.at[0], S("SMI")));
}

/* `10.003837 sec`, above the header, is how long the command took. */
static bool read_elapsed(struct slice line, struct number *seconds)
{
	line = slice_trim(without_bom(line));
	return slice_chop(&line, S(" sec")) && plain_number(line, seconds);
}

static bool turbostat_begins(const struct output_line *line)
{
	struct number seconds;

	return is_header(line->text) || read_elapsed(line->text, &seconds);
}

static int turbostat_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;

	/* Without --quiet, it describes the processor first. */
	int lines = slice_starts(without_bom(rest), S("turbostat version")) ? PREAMBLE_LINES : 4;

	for (struct slice line; lines-- && slice_next(&rest, '\n', &line);) {
		if (is_header(line))
			return SURE;
	}
	return 0;
}

static void *turbostat_open(UNUSED struct slice head, const struct file_info *file)
{
	struct turbostat *t = NEW(struct turbostat);

	t->writer = counters_new(file, "turbostat");
	return t;
}

static void turbostat_close(void *state)
{
	struct turbostat *t = state;

	counters_free(t->writer);
	csv_row_release(&t->row);
	buf_release(&t->header);
	vec_release(&t->columns);
	vec_release(&t->labels);
	free(t);
}

static enum cell_kind read_cell(struct slice cell, struct number *out)
{
	struct number_reading reading = { 0 };
	enum cell_kind kind = number_read(cell, slice_has(cell, ',') ? ',' : '.', &reading);

	*out = reading.number;
	return kind;
}

/* Splits the line, and tells whether most of its cells are values. */
static bool split_row(struct turbostat *t, struct slice line)
{
	struct number number;
	size_t values = 0;

	split_cells(&t->row, line, t->delimiter);
	vec_each(cell, &t->row.cells)
		values += read_cell(*cell, &number) != CELL_TEXT || slice_starts(*cell, S("0x"));
	return values * 2 > t->row.cells.len;
}

/*
 * Where no column names the CPUs, their rows look like the intervals of --Summary. They are CPUs if
 * some are short, or if they add up to the first row.
 */
static bool rows_are_parts(struct turbostat *t, const struct window *window, size_t header)
{
	size_t summed = 0;
	double total = 0;
	double parts = 0;
	size_t rows = 0;
	struct slice line;

	while (summed < t->columns.len && t->columns.at[summed].kind->role != TURBO_SUMMED)
		summed++;
	for (; rows < MOST_CPUS && window_peek(window, header + 1 + rows, &line) &&
	       split_row(t, line);
	     rows++) {
		struct number n;

		/* The last line of a file may be cut off. */
		if (t->row.cells.len < t->columns.len)
			return window_peek(window, header + 2 + rows, &line);
		if (summed < t->columns.len &&
		    read_cell(t->row.cells.at[summed], &n) == CELL_NUMBER)
			*(rows ? &parts : &total) += number_real(n);
	}
	return total > 0 && fabs(total - parts) <= ROUNDING * (double)rows;
}

static void take_header(struct turbostat *t, const struct window *window, size_t at,
			struct slice line)
{
	counters_header(t->writer, at);
	t->rows = 0;
	t->is_open = true;
	if (slice_eq(line, buf_slice(&t->header)) && (t->has_parts || !t->is_timed))
		return;
	buf_set(&t->header, line);
	t->delimiter = delimiter_in(line);
	t->columns.len = 0;
	t->has_places = false;
	split_cells(&t->row, buf_slice(&t->header), t->delimiter);
	vec_each(cell, &t->row.cells) {
		/* A cell that had quotes lies in the row, which is used again. */
		const char *name = slice_find(buf_slice(&t->header), *cell);
		struct turbostat_column column = { kind_named(*cell),
						   { name, name ? cell->len : 0 } };

		t->has_places |= column.kind->role == TURBO_PLACE;
		vec_push(&t->columns, column);
	}
	t->has_parts = t->has_places || t->is_timed || rows_are_parts(t, window, at);
}

static void add_label(struct turbostat *t, const char *name, struct slice text)
{
	uint32_t id = counters_name(t->writer, (struct metric){ slice_of(name) });

	vec_push(&t->labels, (struct label_cell){ id, text });
}

/* Starts the row's sample, and tells whether it is the system's. */
static bool start_row(struct turbostat *t, size_t at, uint64_t line)
{
	struct sample sample = { sample_number(line, t->part), line, TIME_NONE };
	AUTO_BUF block = { 0 };

	t->labels.len = 0;
	for (size_t i = 0; i < t->row.cells.len; i++) {
		const struct turbostat_name *kind = t->columns.at[i].kind;
		struct slice cell = t->row.cells.at[i];

		if (kind->role == TURBO_TIME)
			column_read_time(cell, &sample.time);
		else if (kind->role == TURBO_PLACE && !number_is_missing(cell))
			add_label(t, kind->text, cell);
	}

	bool is_system = !t->labels.len;

	if (t->commands) {
		buf_add_decimal(&block, t->commands);
		add_label(t, "block", buf_slice(&block));
	}
	counters_sample(t->writer, at, &sample, t->labels.at, t->labels.len);
	return is_system;
}

static void write_cell(struct turbostat *t, struct sink *sink, struct metric metric,
		       struct slice cell)
{
	uint32_t id = counters_name(t->writer, metric);
	struct number number;
	enum cell_kind kind = read_cell(cell, &number);

	if (kind == CELL_TEXT)
		plain_warn_stray(sink, metric.name, cell);
	if (kind == CELL_NUMBER)
		counters_number(t->writer, id, &number);
	else
		plain_missing(t->writer, id, cell);
}

static void write_row(struct turbostat *t, struct sink *sink, size_t at, uint64_t line)
{
	bool is_system = start_row(t, at, line);

	if (t->is_timed)
		counters_number(t->writer,
				counters_name(t->writer, (struct metric){ S("elapsed"), S("s") }),
				&t->elapsed);
	t->is_timed = false;
	for (size_t i = 0; i < t->row.cells.len; i++) {
		const struct turbostat_column *column = &t->columns.at[i];

		if (column->kind->role > TURBO_SUMMED || slice_starts(t->row.cells.at[i], S("0x")))
			continue;

		struct metric metric = { column->name, slice_of(column->kind->text) };

		/* The system's IPC is no mean of the CPUs', as idle ones count for little in it. */
		if (slice_eq(column->name, S("IPC")))
			metric.name = is_system ? column->name : S("CPU_IPC");
		else if (is_system && t->has_places)
			metric.flags = METRIC_TOTAL;
		write_cell(t, sink, metric, t->row.cells.at[i]);
	}
}

/* A program's lines may come between the intervals of --Summary, which has no further header. */
static bool is_row(struct turbostat *t, struct slice line)
{
	if (t->is_open)
		return split_row(t, line);
	return !t->has_parts &&
	       (slice_has(line, '\t') || (t->columns.len == 1 && slice_has(line, '.'))) &&
	       split_row(t, line) && t->row.cells.len == t->columns.len;
}

static void read_line(struct turbostat *t, const struct window *window, size_t at,
		      struct slice line, struct sink *sink)
{
	if (read_elapsed(line, &t->elapsed)) {
		t->is_timed = true;
		t->is_open = false;
	} else if (is_header(line)) {
		t->commands += t->is_timed;
		take_header(t, window, at, line);
	} else if (!is_row(t, line)) {
		t->is_open &= !t->row.cells.len;
		t->is_timed &= t->is_open;
	} else if (t->row.cells.len > t->columns.len ||
		   (!t->has_parts && t->row.cells.len < t->columns.len)) {
		plain_warn_ragged(sink, t->columns.len, t->row.cells.len);
	} else if (!t->rows++ || t->has_places || !t->has_parts) {
		write_row(t, sink, at, window->first_number + at);
	}
}

static size_t turbostat_read(void *state, const struct window *window, struct sink *sink)
{
	struct turbostat *t = state;

	counters_begin(t->writer, window, sink);
	for (size_t at = 0; at < window->count; at++) {
		struct slice rest = window->lines[at];

		sink_line(sink, at);
		t->part = 0;
		for (struct slice line; slice_next(&rest, '\r', &line); t->part++)
			read_line(t, window, at, line, sink);
	}
	counters_end(t->writer);
	return window->count;
}

const struct reader turbostat_reader = {
	.name = "turbostat",
	.summary = "turbostat's clocks, idle states, temperatures and power",
	.kind = READS_COUNTERS,
	.probe = turbostat_probe,
	.open = turbostat_open,
	.close = turbostat_close,
	.read = turbostat_read,
	.begins = turbostat_begins,
};

/*
 * MuMMI's export: a title, a table of counts, and a table of the same runs divided by their cycles,
 * with run time and power. The column fk_apfid joins the two.
 *
 * An export may have dropped its empty cells. Then the columns that every run has are placed from
 * both ends, and the counts between them have no name.
 *
 * The export has no units. Power is taken as W, `frequency` as GHz and `nruntime` as seconds per
 * cycle, so the metric `runtime` is `nruntime` times `papi_tot_cyc`.
 */
#include "base/intern.h"
#include "base/units.h"
#include "formats/counters/plain_value.h"
#include "parse/csv_row.h"

enum { SURE = 98, TITLE_LINES = 8, REMEMBERED_RUNS = 1 << 18, ID_BYTES = 64, HIGHEST_GHZ = 100 };

enum half { COUNTS, PER_CYCLE, HALVES };

/* The two rows of one run. */
struct joined {
	uint64_t sample;
	bool seen[HALVES], has_factor[HALVES];
	struct number factor[HALVES]; /* cycles, and seconds per cycle */
	size_t unaligned;
};

struct mummi {
	struct counters *writer;
	struct sink *sink;
	struct buf application, system, processors;

	struct buf header_line;
	struct csv_row header, row, given; /* `given` is --columns */
	char delimiter;
	enum half half;
	size_t left, right; /* the columns at each end that are never dropped */

	struct interner ids;
	VEC(struct joined) runs;
	size_t warned_unaligned;
};

static bool is_named(struct slice cell, const char *name)
{
	return slice_eq_nocase(cell, slice_of(name));
}

static bool is_count(struct slice name)
{
	return is_named(slice_head(name, strlen("papi_")), "papi_");
}

static bool has_column(const struct csv_row *row, const char *name)
{
	vec_each(cell, &row->cells)
		if (is_named(*cell, name))
			return true;
	return false;
}

static bool split(struct csv_row *row, struct slice line, char delimiter)
{
	if (delimiter == '|') {
		line = slice_trim(without_bom(line));
		if (slice_skip(&line, S("|")) && !slice_chop(&line, S("|")))
			return false;
	}
	return csv_row_split(row, &line, 1, delimiter) == ROW_OK && row->cells.len;
}

/* The delimiter of a header, or 0 for any other line. */
static char split_header(struct csv_row *row, struct slice line)
{
	if (!slice_find(line, S("fk_apfid")))
		return 0;
	for (const char *delimiter = "|\t,"; *delimiter; delimiter++)
		if (split(row, line, *delimiter) && has_column(row, "fk_apfid") &&
		    has_column(row, "papi_tot_cyc"))
			return *delimiter;
	return 0;
}

static int mummi_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	AUTO_CSV_ROW row = { 0 };
	struct slice line;

	for (int i = 0; i < TITLE_LINES && slice_next(&rest, '\n', &line); i++)
		if (split_header(&row, line))
			return SURE;
	return 0;
}

static void *mummi_open(UNUSED struct slice head, const struct file_info *file)
{
	struct mummi *m = NEW(struct mummi);

	m->writer = counters_new(file, "mummi");
	if (file->options && file->options->columns)
		split(&m->given, slice_of(file->options->columns), ',');
	return m;
}

static void mummi_close(void *state)
{
	struct mummi *m = state;

	counters_free(m->writer);
	buf_release(&m->application);
	buf_release(&m->system);
	buf_release(&m->processors);
	buf_release(&m->header_line);
	csv_row_release(&m->header);
	csv_row_release(&m->row);
	csv_row_release(&m->given);
	intern_release(&m->ids);
	vec_release(&m->runs);
	free(m);
}

/* `APPLICATION; SYSTEM; 512 processors` */
static void read_title(struct mummi *m, struct slice line)
{
	struct slice part;

	slice_cut(&line, ';', &part);
	buf_set(&m->application, slice_trim(without_bom(part)));
	slice_cut(&line, ';', &part);
	buf_set(&m->system, slice_trim(part));
	line = slice_trim(line);
	slice_chop(&line, S(" processors"));
	buf_set(&m->processors, line);
}

static void read_header(struct mummi *m, struct slice line)
{
	static const char *const leading[] = { "frequency", "papi_tot_cyc", "papi_tot_ins" };

	buf_set(&m->header_line, line);
	m->delimiter = split_header(&m->header, buf_slice(&m->header_line));
	m->half = has_column(&m->header, "nruntime") ? PER_CYCLE : COUNTS;

	const struct slice *names = m->header.cells.at;
	size_t count = m->header.cells.len;

	m->left = m->right = 0;
	while (m->left < MIN(count, COUNT_OF(leading)) &&
	       is_named(names[m->left], leading[m->left]))
		m->left++;
	while (m->left + m->right < count && !is_count(names[count - 1 - m->right]))
		m->right++;
}

static size_t unaligned_count(const struct mummi *m)
{
	return m->row.cells.len == m->header.cells.len ? 0 : m->row.cells.len - m->left - m->right;
}

/* The header's name for a cell of the row; empty if it cannot be placed. */
static struct slice name_at(const struct mummi *m, size_t i)
{
	if (i < m->left)
		return m->header.cells.at[i];
	if (i < m->left + unaligned_count(m))
		return S("");
	return m->header.cells.at[i + m->header.cells.len - m->row.cells.len];
}

static struct slice cell_named(const struct mummi *m, const char *name)
{
	for (size_t i = 0; i < m->row.cells.len; i++)
		if (is_named(name_at(m, i), name))
			return m->row.cells.at[i];
	return S("");
}

/* The names from --columns for the unaligned cells: it has just those, or the whole row's. */
static const struct slice *given_names(const struct mummi *m)
{
	vec_each(name, &m->given.cells)
		if (!name->len)
			return NULL;
	if (m->given.cells.len == m->row.cells.len)
		return m->given.cells.at + m->left;
	return m->given.cells.len == unaligned_count(m) ? m->given.cells.at : NULL;
}

static void warn_of_unaligned(struct mummi *m)
{
	size_t count = unaligned_count(m);

	if (!count || given_names(m) || count == m->warned_unaligned)
		return;
	m->warned_unaligned = count;
	if (m->given.cells.len)
		sink_warn(
			m->sink,
			"--columns has %zu name%s, but needs %zu, none of them empty: one for each "
			"count that cannot be placed; they are kept as unaligned_01 to "
			"unaligned_%02zu",
			m->given.cells.len, plural(m->given.cells.len), count, count);
	else
		sink_warn(m->sink,
			  "the header has %zu columns and the row %zu cells, so %zu count%s cannot "
			  "be "
			  "placed; kept as unaligned_01 to unaligned_%02zu. Name them, in order, "
			  "with "
			  "--columns",
			  m->header.cells.len, m->row.cells.len, count, plural(count), count);
}

static bool is_id(struct slice name)
{
	return is_named(name, "fk_apfid") || is_named(name, "papiaid") || is_named(name, "eamomid");
}

static struct slice unit_of(struct slice name, struct slice cell)
{
	struct number number;

	if (is_named(slice_head(name, strlen("power_")), "power_"))
		return S("W");
	if (is_named(name, "nruntime"))
		return S("s/cycle");
	if (is_named(name, "frequency") &&
	    (!plain_number(cell, &number) ||
	     number_compare(number, (struct number){ HIGHEST_GHZ }) < 0))
		return S("GHz");
	return S("");
}

static void write_cells(struct mummi *m, bool joined)
{
	const struct slice *given = given_names(m);
	AUTO_BUF made = { 0 };

	for (size_t i = 0; i < m->row.cells.len; i++) {
		struct slice name = name_at(m, i);
		struct slice cell = m->row.cells.at[i];
		bool placed = i < m->left || i >= m->left + unaligned_count(m);

		if (is_id(name) || (placed && !name.len) ||
		    (joined && is_named(name, "frequency")) ||
		    (m->half == PER_CYCLE && (!placed || is_count(name))))
			continue;
		if (!placed) {
			made.len = 0;
			buf_printf(&made, "unaligned_%02zu", i - m->left + 1);
			name = given ? given[i - m->left] : buf_slice(&made);
		}
		plain_value(m->writer, m->sink, (struct metric){ name, unit_of(name, cell) }, cell);
	}
}

static bool multiply(struct number a, struct number b, struct number *product)
{
	a = number_divide(a, 1);
	b = number_divide(b, 1);
	product->exponent = a.exponent + b.exponent;
	if (a.digits <= 0 || b.digits <= 0 || a.digits > INT64_MAX || b.digits > INT64_MAX / 10 ||
	    abs(product->exponent) >= NUMBER_EXPONENT / 2)
		return false;
	product->digits = a.digits * b.digits;
	*product = number_trim(number_divide(*product, 1));
	return true;
}

static void write_runtime(struct mummi *m, const struct joined *run)
{
	uint32_t id = counters_name(m->writer, (struct metric){ S("runtime"), S("s") });
	struct number seconds;

	if (run->has_factor[COUNTS] && run->has_factor[PER_CYCLE] &&
	    multiply(run->factor[COUNTS], run->factor[PER_CYCLE], &seconds))
		counters_number(m->writer, id, &seconds);
	else
		counters_missing(m->writer, id, S("needs nruntime and papi_tot_cyc"));
}

/* The run whose other row has come already, or else a new one. */
static struct joined *join(struct mummi *m, struct slice id, uint64_t line)
{
	if (m->runs.len >= REMEMBERED_RUNS) {
		intern_clear(&m->ids);
		m->runs.len = 0;
	}

	uint32_t index = intern(&m->ids, slice_head(id, ID_BYTES));

	if (index == m->runs.len)
		vec_push(&m->runs, (struct joined){ 0 });

	struct joined *run = &m->runs.at[index];

	if (!id.len || run->seen[m->half] || !run->seen[!m->half])
		*run = (struct joined){ sample_number(line, 0), .unaligned = unaligned_count(m) };
	return run;
}

/* Both rows of a run lack the same counts, so a difference means that another cell is gone. */
static bool agrees(const struct mummi *m, const struct joined *run)
{
	return !run->unaligned || !unaligned_count(m) || run->unaligned == unaligned_count(m);
}

static void write_row(struct mummi *m, size_t at, uint64_t line)
{
	struct slice id = cell_named(m, "fk_apfid");
	struct joined *run = join(m, id, line);
	bool joined = run->seen[!m->half];
	const struct sample sample = { run->sample, line, TIME_NONE };
	const struct sample_label labels[] = {
		{ S("application"), buf_slice(&m->application) },
		{ S("system"), buf_slice(&m->system) },
		{ S("processors"), buf_slice(&m->processors) },
		{ S("fk_apfid"), id },
	};

	if (!agrees(m, run)) {
		sink_warn(m->sink,
			  "%zu cells lie between those that can be placed, but %zu in the run's "
			  "other "
			  "row; the row's values are not counted",
			  unaligned_count(m), run->unaligned);
		return;
	}
	run->seen[m->half] = true;
	run->has_factor[m->half] =
		plain_number(cell_named(m, m->half == COUNTS ? "papi_tot_cyc" : "nruntime"),
			     &run->factor[m->half]);
	plain_sample(m->writer, at, &sample, labels, COUNT_OF(labels));
	write_cells(m, joined);
	if (joined)
		write_runtime(m, run);
	if (m->half == COUNTS)
		warn_of_unaligned(m);
	else if (!joined)
		sink_warn(m->sink,
			  "no row of counts above has this fk_apfid; without one, the run has "
			  "no counts and no run time");
}

/*
 * A short row fits only if it has its identifiers at its end, which shows that it lost empty cells
 * and not its tail.
 */
static bool row_fits(const struct mummi *m)
{
	size_t count = m->row.cells.len;
	uint64_t id = 0;

	if (count >= m->header.cells.len)
		return count == m->header.cells.len;
	return count >= m->left + m->right && slice_to_u64(cell_named(m, "fk_apfid"), &id) &&
	       m->delimiter == '|';
}

static bool is_rule(struct slice line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!slice_has(S("|-+: \t\r,"), line.ptr[i]))
			return false;
	return true;
}

static bool is_row(const struct mummi *m, struct slice line)
{
	struct slice first;
	struct number number;

	if (!m->delimiter || !slice_cut(&line, m->delimiter, &first))
		return false;
	first = slice_trim(first);
	return m->delimiter == '|' || !first.len || plain_number(first, &number) ||
	       slice_has(line, m->delimiter);
}

static void read_line(struct mummi *m, const struct window *window, size_t at)
{
	struct slice line = window->lines[at];

	sink_line(m->sink, at);
	if (is_rule(line))
		return;
	if (split_header(&m->row, line))
		read_header(m, line);
	else if (slice_has(line, ';'))
		read_title(m, line);
	else if (!is_row(m, line))
		return;
	else if (!split(&m->row, line, m->delimiter))
		sink_warn(m->sink, "the row is cut short; its values are not counted");
	else if (row_fits(m))
		write_row(m, at, window->first_number + at);
	else
		plain_warn_ragged(m->sink, m->header.cells.len, m->row.cells.len);
}

static size_t mummi_read(void *state, const struct window *window, struct sink *sink)
{
	struct mummi *m = state;

	m->sink = sink;
	counters_begin(m->writer, window, sink);
	for (size_t at = 0; at < window->count; at++)
		read_line(m, window, at);
	counters_end(m->writer);
	return window->count;
}

const struct reader mummi_reader = {
	.name = "mummi",
	.has_header = true,
	.summary = "MuMMI's export of counts, run time and power",
	.kind = READS_COUNTERS,
	.probe = mummi_probe,
	.open = mummi_open,
	.close = mummi_close,
	.read = mummi_read,
};

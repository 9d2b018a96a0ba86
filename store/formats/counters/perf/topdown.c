#include "formats/counters/perf/topdown.h"

enum { LONGEST_GAP = 40 /* between a figure and its name; JSON has a key there */ };

void perf_topdown_release(struct perf_topdown *t)
{
	buf_release(&t->pmu);
	buf_release(&t->header);
}

/*
 * Finds the name of a top-down figure, or nothing. Intel's start with tma_, and AMD's and Arm's do
 * not.
 */
static struct slice find_name(struct slice line)
{
	static const char *const names[] = { "retiring", "bad_speculation", "frontend_bound",
					     "backend_bound" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_BUF spaced = { 0 };

		for (int has_prefix = 0; has_prefix < 2; has_prefix++) {
			spaced.len = 0;
			buf_printf(&spaced, " %s%s", has_prefix ? "tma_" : "", names[i]);

			const char *at = slice_find(line, buf_slice(&spaced));

			if (at && (at + spaced.len == slice_end(line) || !is_word(at[spaced.len])))
				return (struct slice){ at + 1, spaced.len - 1 };
		}
	}
	return S("");
}

/* The number in `25.1 %  `, `25.1,%  ` or `25.1 percent of slots  ` at the end of the text. */
static struct slice figure_before(struct slice text)
{
	size_t end = text.len;

	while (end && !is_digit(text.ptr[end - 1]))
		end--;

	struct slice gap = slice_from(text, end);
	size_t start = end;

	if (gap.len > LONGEST_GAP || slice_has(gap, '#') || slice_find(gap, S("nan")))
		return S("");
	for (int part = 0; part < 2; part++) {
		while (start && is_digit(text.ptr[start - 1]))
			start--;
		if (!start || !slice_has(part ? S("-") : S(".,"), text.ptr[start - 1]))
			break;
		start--;
	}
	return slice_from(slice_head(text, end), start);
}

/* A line without a counter still starts with its interval and place. */
static void read_prefix(struct slice line, struct buf *scratch, struct perf_row *row)
{
	bool counted;

	perf_json_row(line, scratch, row);
	line = slice_trim(line);
	perf_take_interval(&line, &row->interval);
	while (line.len && !is_word(*line.ptr) && *line.ptr != '#')
		line = slice_from(line, 1);
	if (!perf_take_place(&line, row, &counted))
		perf_take_thread(&line, S(" "), row);
}

static void put_figure(const struct perf_topdown *t, struct perf_report *report, size_t at,
		       const struct perf_row *where, struct slice name, struct slice value)
{
	AUTO_BUF event = { 0 };
	struct perf_row row = *where;

	if (t->pmu.len)
		buf_printf(&event, "%.*s/%.*s/", FMT(buf_slice(&t->pmu)), FMT(name));
	row.event = t->pmu.len ? buf_slice(&event) : name;
	row.value = value;
	row.unit = S("%");
	row.running = S("");
	row.decimal = perf_plain_mark(value);
	perf_report_counter(report, at, &row);
}

/* From `cpu_core/slots/` or `TopdownL1 (cpu_core)`. */
static void note_pmu(struct perf_topdown *t, struct slice text)
{
	const char *start = slice_find(text, S("cpu_"));
	const char *end = start;

	while (end && end < slice_end(text) && is_word(*end))
		end++;
	t->pmu.len = 0;
	if (end && end < slice_end(text) && (*end == '/' || *end == ')'))
		buf_set(&t->pmu, slice_between(start, end));
}

/* How many `% NAME` the header has. 0 if it has more than that, or a name for each of two PMUs. */
static size_t count_columns(struct slice header)
{
	size_t count = 0;

	for (; slice_eq(slice_take_word(&header), S("%")); count++) {
		struct slice name = slice_take_word(&header);

		for (struct slice rest = header; rest.len;)
			if (slice_eq(slice_take_word(&rest), name))
				return 0;
	}
	return slice_trim(header).len ? 0 : count;
}

/* False if the line is no row of the table. */
static bool take_table_row(struct perf_topdown *t, struct perf_report *report, size_t at,
			   struct slice line)
{
	AUTO_FREE VEC(struct slice) words = { 0 };
	AUTO_BUF scratch = { 0 };
	struct slice header = buf_slice(&t->header);
	size_t count = count_columns(header);
	struct perf_row where;

	for (struct slice rest = line, word; (word = slice_take_word(&rest)).len;)
		vec_push(&words, word);
	if (!count || words.len < count)
		return false;

	const struct slice *values = words.at + words.len - count;

	for (size_t i = 0; i < count; i++)
		if (figure_before(values[i]).len != values[i].len)
			return false;
	read_prefix(slice_between(line.ptr, values->ptr), &scratch, &where);
	for (size_t i = 0; i < count; i++) {
		slice_take_word(&header);
		put_figure(t, report, at, &where, slice_take_word(&header), values[i]);
	}
	return true;
}

/* Returns whether the line names a percentage. */
static bool take_figure(struct perf_topdown *t, struct perf_report *report, size_t at,
			struct slice line, const struct perf_row *counter)
{
	const char *percent = memchr(line.ptr, '%', line.len);

	if ((!percent && !slice_find(line, S(" percent "))) ||
	    (!slice_find(line, S("_bound")) && !slice_find(line, S("retiring")) &&
	     !slice_find(line, S("bad_spec"))))
		return false;

	struct slice name = find_name(line);

	if (!name.len)
		return true;

	struct slice value = figure_before(slice_between(line.ptr, name.ptr));
	AUTO_BUF scratch = { 0 };
	struct perf_row where;

	if (!value.len) {
		buf_set(&t->header, percent ? slice_between(percent, slice_end(line)) : S(""));
		return true;
	}
	if (!counter)
		read_prefix(line, &scratch, &where);
	put_figure(t, report, at, counter ? counter : &where, name, value);
	return true;
}

void perf_topdown_take(struct perf_topdown *t, struct perf_report *report, size_t at,
		       struct slice line, const struct perf_row *counter, bool is_own)
{
	if (!slice_trim(line).len || (!is_own && !t->in_report))
		return;
	if (t->header.len && take_table_row(t, report, at, line))
		return;
	t->header.len = 0;
	if (slice_find(line, S("TopdownL1")))
		note_pmu(t, line);
	else if (counter)
		note_pmu(t, counter->event);
	t->in_report = take_figure(t, report, at, line, counter) || is_own;
}

/* Finds the output of `perf stat` among other lines. */
#include "base/byte_search.h"
#include "base/intern.h"
#include "formats/counters/perf/topdown.h"
#include "formats/counters/table/columns.h"
#include "parse/csv_row.h"
#include "parse/rank_label.h"

enum {
	SURE = 97,
	STRAY_LINES = 2,
	OWN_LINES_PER_STRAY = 4,
	LOOKAHEAD_LINES = 200,
	LONGEST_LINE = 4096,
	MOST_RANKS = 16384,
};

enum line_kind {
	LINE_FOREIGN,
	LINE_BLANK,
	LINE_STARTED,
	LINE_TITLE,
	LINE_HEADER, /* of the text of -I */
	LINE_RECORD, /* a counter of -x or -j */
	LINE_TEXT,   /* a counter in text */
	LINE_SECONDS,
	LINE_REMARK,
};

/* Tells what each line is. Text such as `12 cycles` is a counter only in the right company. */
struct scanner {
	struct buf scratch;
	uint64_t open_reports; /* titles without their time yet; processes may write at once */
	bool in_intervals;
	bool unbroken;           /* no foreign line came since the title or header */
	enum line_kind previous; /* of the last line that was not blank or a remark */
};

/* The lines of one process. */
struct perf_stream {
	struct scanner scanner;
	struct perf_report *report;
	struct perf_topdown topdown;
	struct buf separator; /* of the latest row of -x */
	char decimal;         /* of this block of text, or 0 */
	bool looked_ahead;
};

struct perf {
	struct counters *writer;
	struct interner ranks; /* numbers the streams; lines without a rank have the empty one */
	VEC(struct perf_stream) streams;
	bool warned_of_ranks;
};

static bool is_header(struct slice text)
{
	return slice_skip(&text, S("#")) && slice_starts(slice_trim(text), S("time ")) &&
	       slice_find(text, S(" counts ")) && slice_ends(text, S("events"));
}

static bool expects_text(const struct scanner *s, const struct perf_row *row)
{
	if (row->interval.len ? s->in_intervals : s->open_reports > 0)
		return s->unbroken || row->aligned || row->annotated;
	return row->aligned && (row->annotated || s->previous == LINE_TEXT);
}

static enum line_kind kind_of(struct scanner *s, struct slice line, struct perf_row *row)
{
	struct slice text = slice_trim(line);

	if (!text.len)
		return LINE_BLANK;
	if (text.len > LONGEST_LINE)
		return LINE_FOREIGN;
	if (slice_skip(&text, S("# started on "))) {
		row->value = text;
		return LINE_STARTED;
	}
	if (slice_starts(text, S("Performance counter stats for ")))
		return LINE_TITLE;
	if (is_header(text))
		return LINE_HEADER;
	if (perf_json_row(line, &s->scratch, row) || perf_csv_row(line, row))
		return LINE_RECORD;
	if (perf_text_seconds(line, row))
		return s->open_reports || s->previous == LINE_SECONDS || s->previous == LINE_TEXT
			       ? LINE_SECONDS
			       : LINE_FOREIGN;
	if (perf_text_row(line, row) && expects_text(s, row))
		return LINE_TEXT;
	return perf_text_remark(line, row) ? LINE_REMARK : LINE_FOREIGN;
}

static enum line_kind scan(struct scanner *s, struct slice line, struct perf_row *row)
{
	enum line_kind kind = kind_of(s, without_bom(line), row);

	if (kind == LINE_TITLE || kind == LINE_HEADER) {
		s->open_reports += kind == LINE_TITLE;
		s->in_intervals = kind == LINE_HEADER;
		s->unbroken = true;
	} else if (kind == LINE_FOREIGN) {
		s->unbroken = false;
	} else if (kind == LINE_SECONDS && slice_eq(row->event, S("elapsed"))) {
		s->open_reports -= s->open_reports > 0;
		s->unbroken = false;
	}
	if (kind != LINE_BLANK && kind != LINE_REMARK)
		s->previous = kind;
	return kind;
}

static inline lane_flags marks_at(const char *at)
{
	return (lanes_at(at) == '.') | (lanes_at(at) == ',');
}

/* As in 50.00%. */
static inline lane_flags percentages_at(const char *at)
{
	return marks_at(at) & (lanes_at(at + 3) == '%');
}

/* A remark, a reason, or a figure with just two decimals. */
static inline lane_flags hints_at(const char *at)
{
	return (lanes_at(at) == '#') | (lanes_at(at) == '<') |
	       (marks_at(at) & lanes_between(lanes_at(at + 2), '0', '9') &
		~lanes_between(lanes_at(at + 3), '0', '9'));
}

/* Whether it is text with a figure and a remark or reason. */
static bool is_annotated(struct slice text)
{
	return (slice_has(text, '#') || slice_has(text, '<') ||
		slice_has_sign(text, 4, percentages_at)) &&
	       perf_find_decimals(text, false);
}

/* Every line of every job's output comes here. */
static bool is_opening(struct slice line)
{
	struct perf_row row;
	struct slice text = slice_trim(without_bom(line));

	if (!text.len || text.len > LONGEST_LINE)
		return false;
	/* Unless it may be a comment, a title, JSON or a reason. */
	if (!slice_has(S("#P{<"), *text.ptr)) {
		bool ends_in_figure = text.len > 3 && slice_has(S(".,"), slice_end(text)[-3]);

		if (!ends_in_figure && !slice_has_sign(text, 4, hints_at))
			return false;
		if (!is_annotated(text))
			return perf_csv_row(text, &row);
	}

	struct scanner s = { 0 };
	enum line_kind kind = scan(&s, line, &row);

	buf_release(&s.scratch);
	return kind != LINE_FOREIGN && kind != LINE_REMARK;
}

static bool perf_begins(const struct output_line *line)
{
	return is_opening(line->unlabelled);
}

/* With -x, further figures of perf's own get rows in which the counter's fields are empty. */
static bool is_figure(struct slice line, struct slice separator)
{
	AUTO_BUF gap = { 0 };

	for (int i = 0; i < 3; i++)
		buf_add(&gap, separator);
	return (gap.len && slice_find(line, buf_slice(&gap))) ||
	       (slice_find(line, S("\"metric-value\"")) &&
		!slice_find(line, S("\"counter-value\"")));
}

static int perf_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	struct scanner s = { 0 };
	struct slice separator = { 0 };
	size_t own = 0;
	size_t rows = 0;
	size_t strays = 0;

	if (!head_shows(head, is_opening))
		return 0;
	for (struct slice line; strays < LOOKAHEAD_LINES && slice_next(&rest, '\n', &line);) {
		struct perf_row row;
		enum line_kind kind = scan(&s, line, &row);

		if (kind == LINE_RECORD)
			separator = row.separator;
		rows += kind == LINE_RECORD || kind == LINE_TEXT || kind == LINE_SECONDS;
		own += kind > LINE_BLANK && kind != LINE_REMARK;
		strays += kind == LINE_FOREIGN && !is_figure(line, separator);
	}
	buf_release(&s.scratch);
	return rows && strays <= MAX(STRAY_LINES, own / OWN_LINES_PER_STRAY) ? SURE : 0;
}

static void *perf_open(UNUSED struct slice head, const struct file_info *file)
{
	struct perf *perf = NEW(struct perf);

	perf->writer = counters_new(file, "perf");
	return perf;
}

static void perf_close(void *state)
{
	struct perf *perf = state;

	vec_each(p, &perf->streams) {
		perf_report_free(p->report);
		perf_topdown_release(&p->topdown);
		buf_release(&p->scanner.scratch);
		buf_release(&p->separator);
	}
	vec_release(&perf->streams);
	intern_release(&perf->ranks);
	counters_free(perf->writer);
	free(perf);
}

/* The next line of the same process as line `*at`, if there is one before `end`. */
static bool next_line(const struct window *window, size_t *at, size_t end, struct slice *line)
{
	if (!window_peek(window, *at, line))
		return false;

	struct slice rank = rank_label_take(line).rank;

	while (++*at < end && window_peek(window, *at, line))
		if (slice_eq(rank_label_take(line).rank, rank))
			return true;
	return false;
}

static char mark_of(const struct perf_row *row)
{
	if (row->decimal)
		return row->decimal;
	return number_decimal_mark(row->value);
}

/* The first decimal mark that the rest of the block shows, or 0. */
static char mark_ahead(const struct window *window, size_t at)
{
	size_t end = at + LOOKAHEAD_LINES;

	for (struct slice line; next_line(window, &at, end, &line);) {
		struct perf_row row;

		if (perf_text_seconds(line, &row))
			return row.decimal;
		if (slice_find(line, S("Performance counter stats")))
			break;
		if (perf_text_row(line, &row) && (row.aligned || row.annotated) && mark_of(&row))
			return mark_of(&row);
	}
	return 0;
}

/* Adds what other lines say of a row of text. */
static void complete_text(struct perf_stream *p, const struct window *window, size_t at,
			  struct perf_row *row)
{
	struct perf_row remark;
	struct slice line;

	if (mark_of(row))
		p->decimal = mark_of(row);
	if (!p->decimal && !p->looked_ahead)
		p->decimal = mark_ahead(window, at);
	p->looked_ahead = true;
	row->decimal = p->decimal;
	while (!row->running.len && next_line(window, &at, at + LOOKAHEAD_LINES, &line) &&
	       perf_text_remark(line, &remark) && !remark.starts_group)
		row->running = remark.running;
}

/* Whether a line that was not understood, right after one of perf's, was meant as a counter. */
static bool is_damaged(const struct perf_stream *p, enum line_kind previous, struct slice line)
{
	struct slice separator = buf_slice(&p->separator);
	struct slice text = slice_trim(line);
	bool counted;
	struct perf_row row;

	if (slice_starts(text, S("{")))
		return slice_find(text, S("\"counter-value\""));
	if (!text.len || (!is_digit(*text.ptr) && !slice_starts(text, S("<not ")) &&
			  !perf_take_place(&text, &row, &counted)))
		return false;
	if (previous == LINE_TEXT || previous == LINE_TITLE)
		return p->scanner.open_reports && slice_find(text, S(" # "));
	return previous == LINE_STARTED ||
	       (previous == LINE_RECORD && slice_trim(separator).len &&
		slice_find(text, separator) && !is_figure(text, separator));
}

static enum line_kind read_line(struct perf_stream *p, const struct window *window, size_t at,
				struct slice line, struct sink *sink)
{
	struct perf_row row;
	enum line_kind previous = p->scanner.previous;
	enum line_kind kind = scan(&p->scanner, line, &row);
	int64_t time;

	perf_report_begin(p->report, window, sink);
	if (kind == LINE_STARTED || kind == LINE_TITLE) {
		p->decimal = 0;
		p->looked_ahead = false;
	}
	if (kind == LINE_STARTED) {
		perf_report_started(p->report,
				    column_read_time(row.value, &time) ? time : TIME_NONE);
	} else if (kind == LINE_TITLE) {
		perf_report_titled(p->report, line);
	} else if (kind == LINE_RECORD) {
		buf_set(&p->separator, row.separator);
		if (!row.interval.len && slice_find(row.event, S("-clock")))
			perf_find_figure(line, S("CPUs utilized"), &row.utilized);
		perf_report_counter(p->report, at, &row);
	} else if (kind == LINE_TEXT) {
		complete_text(p, window, at, &row);
		perf_report_counter(p->report, at, &row);
	} else if (kind == LINE_SECONDS) {
		perf_report_seconds(p->report, at, &row);
	} else if (kind == LINE_FOREIGN && is_damaged(p, previous, line)) {
		sink_warn(sink, "not the fields that perf stat writes; the row is not counted");
		p->scanner.previous = previous;
	}
	perf_topdown_take(&p->topdown, p->report, at, line,
			  kind == LINE_RECORD || kind == LINE_TEXT ? &row : NULL,
			  kind != LINE_FOREIGN);
	return kind;
}

/* NULL until that rank has begun to print counters. */
static struct perf_stream *stream_of(struct perf *perf, struct slice rank, struct slice line,
				     struct sink *sink)
{
	uint32_t id = intern_find(&perf->ranks, rank);

	if (id != INTERN_NONE)
		return &perf->streams.at[id];
	if (!is_opening(line))
		return NULL;
	if (perf->streams.len == MOST_RANKS) {
		if (!perf->warned_of_ranks)
			sink_warn(sink, "more than the limit of 16,384 ranks; the counters of "
					"further ranks are not read");
		perf->warned_of_ranks = true;
		return NULL;
	}
	vec_push(&perf->streams,
		 (struct perf_stream){ .report = perf_report_new(perf->writer, rank) });
	return &perf->streams.at[intern(&perf->ranks, rank)];
}

static size_t perf_read(void *state, const struct window *window, struct sink *sink)
{
	struct perf *perf = state;

	counters_begin(perf->writer, window, sink);
	for (size_t at = 0; at < window->count; at++) {
		struct slice line = window->lines[at];
		struct slice rank = rank_label_take(&line).rank;

		sink_line(sink, at);

		struct perf_stream *stream = stream_of(perf, rank, line, sink);
		enum line_kind kind =
			stream ? read_line(stream, window, at, line, sink) : LINE_FOREIGN;

		if (kind == LINE_STARTED || kind == LINE_TITLE || kind == LINE_HEADER)
			counters_header(perf->writer, at);
	}
	counters_end(perf->writer);
	return window->count;
}

const struct reader perf_reader = {
	.name = "perf",
	.summary = "the output of perf stat: text, -x or -j",
	.kind = READS_COUNTERS,
	.probe = perf_probe,
	.open = perf_open,
	.close = perf_close,
	.read = perf_read,
	.has_only_results = true,
	.begins = perf_begins,
};

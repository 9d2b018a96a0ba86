/*
 * The tables of `sacctmgr show event` and `sinfo`, with any columns. A row of sacctmgr is a stretch
 * of time in which a node was out. A table of sinfo is a snapshot: it was taken at the date above
 * it, or else at the file's mtime. A file may hold many tables, one after another.
 */
#include "formats/date_order.h"
#include "formats/nodes/table_columns.h"
#include "formats/nodes/values.h"
#include "parse/table_sniff.h"

enum { SURE = 98, PREAMBLE_LINES = 12, SAMPLE_ROWS = 20 };

/* What the commands leave out under --noheader. */
static const struct {
	const char *header, *rule;
} default_headers[] = {
	{ "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User|" },
	{ "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User" },
	{ "Cluster NodeName TimeStart TimeEnd State Reason User",
	  "---------- --------------- ------------------- ------------------- ------ "
	  "------------------------------ ----------" },
	{ "REASON               USER      TIMESTAMP           NODELIST" },
	{ "REASON               USER         TIMESTAMP           STATE  NODELIST" },
};

struct node_table_reader {
	const struct file_info *file;
	struct node_columns columns;
	struct node_row row;
	struct buf plain; /* the line in hand, if it had to be cleaned */
	struct date_orders date_orders;
	struct date_doubt doubt; /* of the row's first time */
	int64_t date;            /* on the last line that had only a date */
	bool lacks_listing;      /* rows come that no header has announced */
};

/* Whether the table has all nodes that are out and no others, as that of `sinfo -R` has. */
static bool is_listing(const struct node_columns *columns)
{
	return !columns_are_events(columns) &&
	       (columns->index[CELL_STATE] < 0 || columns->index[CELL_REASON] == 0);
}

/* Files whose names differ only in digits, such as dates, hold versions of one listing. */
static uint32_t series_of(const struct file_info *file)
{
	AUTO_BUF name = { 0 };

	for (const char *at = file->source_name; at && *at; at++)
		if (!is_digit(*at))
			buf_addc(&name, *at);
	buf_adds(&name, file->options->cluster ? file->options->cluster : "");
	return (uint32_t)slice_hash(buf_slice(&name), 0) | 1;
}

static struct node_report snapshot_report(const struct node_table_reader *t)
{
	struct node_report report = node_report_of_snapshot(t->file, t->date);

	report.series = is_listing(&t->columns) ? series_of(t->file) : 0;
	return report;
}

static bool read_time(struct node_table_reader *t, enum node_column column, int64_t *time)
{
	struct date_doubt doubt = date_orders_doubt(&t->date_orders);
	bool fits = node_time_read(t->row.cells[column], &doubt, time);

	if (column != CELL_END)
		t->doubt = doubt;
	return fits;
}

/* Returns what is wrong with the cells, or NULL. */
static const char *read_cells(struct node_table_reader *t, struct node_report *report)
{
	const struct slice *cells = t->row.cells;
	bool is_event = columns_are_events(&t->columns);

	*report = is_event ? node_report_at(WITNESS_ACCOUNTING, TIME_NONE) : snapshot_report(t);
	report->nodes = cells[CELL_NODES];
	report->reason = cells[CELL_REASON];
	if (is_event ? !read_time(t, CELL_START, &report->time) || report->time == TIME_NONE ||
			       !read_time(t, CELL_END, &report->end)
		     : !read_time(t, CELL_SINCE, &report->since))
		return "a time is not a full date and time; unset SLURM_TIME_FORMAT";
	if (report->end != TIME_NONE && report->end < report->time)
		report->end += (int64_t)HOUR * MICROS; /* if the clocks were set back */
	if (report->end != TIME_NONE && report->end < report->time)
		return "the event ends before it starts";
	/* An event of the whole cluster, or a partition without nodes. */
	if (!report->nodes.len && (is_event || slice_eq_nocase(cells[CELL_STATE], S("n/a"))))
		return NULL;
	if (slice_ends(report->nodes, S("+")))
		return "the node's name is cut short; use sacctmgr -P";
	if (!is_node_list(report->nodes))
		return "the list of nodes is malformed or cut short";
	if (t->columns.index[CELL_STATE] < 0)
		report->kind = slice_eq(report->reason, S("none")) ? REPORT_UP : REPORT_OUT;
	else if (!node_state_read(cells[CELL_STATE], report))
		return "the state is not one of a node";
	/* Accounting also has rows for nodes that sleep to save power. */
	if (is_event && report->kind == REPORT_UP)
		report->kind = REPORT_NAMED;
	return NULL;
}

static const char *read_row(struct node_table_reader *t, struct slice line,
			    struct node_report *report)
{
	const char *problem = "the row does not have the header's columns";

	for (int by_place = 0; problem && by_place < 2; by_place++)
		if (node_row_split(&t->row, &t->columns, line, by_place))
			problem = read_cells(t, report);
	return problem;
}

/* Blank lines, comments, and the line with which `sinfo --clusters` starts each cluster. */
static bool is_filler(struct slice line)
{
	size_t n = 0;

	while (n < line.len && slice_has(S(" \t,;|\""), line.ptr[n]))
		n++;
	return n == line.len || line_is_comment(line, '|') || slice_starts(line, S("CLUSTER: "));
}

enum node_table_line { TABLE_LINE_OTHER, TABLE_LINE_HEADER, TABLE_LINE_ROW };

/* Says what a line that is not a row is, and notes any date or header in it. */
static enum node_table_line sort_line(struct node_table_reader *t, struct slice line)
{
	int64_t date = date_line_read(line);

	if (date != TIME_NONE) {
		t->date = date;
		t->lacks_listing = true;
		return TABLE_LINE_OTHER;
	}
	if (node_columns_from_header(&t->columns, line))
		return TABLE_LINE_HEADER;
	if (is_filler(line) || !t->columns.count || node_columns_take_rule(&t->columns, line))
		return TABLE_LINE_OTHER;
	return TABLE_LINE_ROW;
}

struct node_table_sample {
	size_t headers, rows, misfits;
	size_t dated; /* rows with a time of their own */
};

/* Tries the first rows with a copy of the reader's columns, and notes the order of their dates. */
static struct node_table_sample sample_rows(struct node_table_reader *t, struct slice head)
{
	struct node_table_sample sample = { 0 };
	struct node_report report;
	struct slice line;

	for (size_t n = 0;
	     sample.rows + sample.misfits < SAMPLE_ROWS &&
	     (t->columns.count || n < PREAMBLE_LINES) && slice_next(&head, '\n', &line);
	     n++) {
		line = line_without_styling(line, &t->plain);

		enum node_table_line kind = sort_line(t, line);

		sample.headers += kind == TABLE_LINE_HEADER;
		if (kind != TABLE_LINE_ROW)
			continue;
		if (read_row(t, line, &report)) {
			sample.misfits++;
			continue;
		}
		sample.rows++;
		sample.dated += report.witness == WITNESS_ACCOUNTING || report.since != TIME_NONE;
		date_orders_note(&t->date_orders, &t->doubt, t->file);
	}
	return sample;
}

static struct slice first_undated_line(struct slice head)
{
	struct slice line = { 0 };

	while (slice_next(&head, '\n', &line) && date_line_read(line) != TIME_NONE)
		continue;
	return line_content(line);
}

/* `sinfo -R` has so few columns that a line of a log may have as many, but not in those places. */
static bool has_time_in_place(const struct node_columns *columns, struct slice head)
{
	int since = columns->index[CELL_SINCE];

	if (since < 0)
		return true;

	struct slice line = slice_from(first_undated_line(head), columns->places[since].start - 1);

	return slice_skip(&line, S(" ")) &&
	       date_line_read(slice_take_until_space(&line)) != TIME_NONE;
}

/* Whether the first line, or the one after a date, may be a row: it has a time, but not first. */
static bool starts_with_row(struct slice head)
{
	struct slice line = first_undated_line(head);

	for (size_t i = sizeof("YYYY-MM-DD"); i + 3 < line.len; i++)
		if (line.ptr[i] == 'T' && line.ptr[i - 3] == '-' && line.ptr[i + 3] == ':')
			return true;
	return false;
}

/* The columns that --columns names, parted as the first line is. */
static bool take_given_columns(struct node_table_reader *t, struct slice head)
{
	const char *given = t->file->options->columns;

	if (!given || !node_columns_from_header(&t->columns, slice_of(given)))
		return false;
	t->columns.delimiter = slice_has(head, '|') ? '|' : slice_has(head, '\t') ? '\t' : 0;
	return true;
}

/* Finds the columns with which the file starts, if it has no header. False if it is no table. */
static bool find_columns(struct node_table_reader *t, struct slice head, bool *is_events)
{
	bool is_given = take_given_columns(t, head);
	struct node_columns first = t->columns;
	struct node_table_sample sample = sample_rows(t, head);
	/* A header alone is a table with no rows. One with a column of times is unmistakable. */
	bool found =
		(is_given || sample.headers) &&
		(sample.rows >= sample.misfits || (columns_are_events(&t->columns) && !is_given) ||
		 (t->columns.index[CELL_SINCE] >= 0 && is_listing(&t->columns)));

	bool may_lack_header = !found && !sample.headers && starts_with_row(head);

	for (size_t i = 0; may_lack_header && !found && i < COUNT_OF(default_headers); i++) {
		node_columns_from_header(&t->columns, slice_of(default_headers[i].header));
		if (default_headers[i].rule)
			node_columns_take_rule(&t->columns, slice_of(default_headers[i].rule));
		first = t->columns;
		if (!has_time_in_place(&first, head))
			continue;

		struct node_table_sample tried = sample_rows(t, head);

		found = tried.dated && !tried.misfits;
	}
	*is_events = found && columns_are_events(&t->columns);
	t->columns = found ? first : (struct node_columns){ 0 };
	t->date = TIME_NONE;
	t->lacks_listing = true;
	return found;
}

static void table_close(void *state)
{
	struct node_table_reader *t = state;

	node_row_release(&t->row);
	buf_release(&t->plain);
	free(t);
}

static void *table_open(struct slice head, const struct file_info *file)
{
	struct node_table_reader *t = NEW(struct node_table_reader);

	*t = (struct node_table_reader){ file, .date = TIME_NONE };
	find_columns(t, head, &(bool){ false });
	return t;
}

static int table_probe(struct slice head, const struct file_info *file, bool of_events)
{
	struct node_table_reader t = { file, .date = TIME_NONE };
	bool is_events;
	bool found = find_columns(&t, head, &is_events);

	node_row_release(&t.row);
	buf_release(&t.plain);
	return found && is_events == of_events ? SURE : 0;
}

static int events_probe(const struct file_head *head, const struct file_info *file)
{
	return table_probe(head->text, file, true);
}

static int sinfo_probe(const struct file_head *head, const struct file_info *file)
{
	return table_probe(head->text, file, false);
}

static void emit_listing(struct node_table_reader *t, struct sink *sink)
{
	struct node_report report = snapshot_report(t);

	report.kind = REPORT_LISTING;
	if (report.series)
		node_report_emit(sink, &report);
	t->lacks_listing = false;
}

static void emit_row(struct node_table_reader *t, struct slice line, struct slice written,
		     struct line_info *info, struct sink *sink)
{
	struct node_report report;
	const char *problem = read_row(t, line, &report);

	if (problem) {
		sink_warn(sink, "%s; the row is stored only as text", problem);
		return;
	}
	date_orders_warn(&t->date_orders, &t->doubt, sink);
	if (t->lacks_listing)
		emit_listing(t, sink);
	node_report_emit(sink, &report);

	/* The cell may be a copy, which does not last. */
	const char *name = report.nodes.len ? slice_find(written, report.nodes) : NULL;

	node_line_describe(info,
			   report.witness == WITNESS_UNDATED ? report.since
							     : MAX(report.time, report.end),
			   (struct slice){ name, name ? report.nodes.len : 0 });
}

static size_t table_read(void *state, const struct window *window, struct sink *sink)
{
	struct node_table_reader *t = state;

	for (size_t i = 0; i < window->count; i++) {
		struct slice line = line_without_styling(window->lines[i], &t->plain);
		enum node_table_line kind = sort_line(t, line);

		sink_line(sink, i);
		node_line_describe(&window->infos[i], t->date, S(""));
		if (kind == TABLE_LINE_HEADER)
			emit_listing(t, sink);
		else if (kind == TABLE_LINE_ROW)
			emit_row(t, line, window->lines[i], &window->infos[i], sink);
		else if (!t->columns.count && window->last && i + 1 == window->count)
			sink_warn(sink, "no header names the columns; give them with --columns");
	}
	return window->count;
}

const struct reader sacctmgr_events_reader = {
	.name = "sacctmgr-events",
	.summary = "the output of `sacctmgr show event`",
	.kind = READS_RECORDS,
	.probe = events_probe,
	.open = table_open,
	.close = table_close,
	.read = table_read,
};

const struct reader sinfo_reader = {
	.name = "sinfo",
	.summary = "the output of `sinfo`, with -R or with nodes' states",
	.kind = READS_RECORDS,
	.has_only_results = true,
	.probe = sinfo_probe,
	.open = table_open,
	.close = table_close,
	.read = table_read,
};

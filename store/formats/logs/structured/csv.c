/* A log that was exported as a table, whose header names its time and its message or level. */
#include "formats/logs/structured/fields.h"
#include "parse/csv_row.h"
#include "parse/level.h"

enum { TITLE_LINES = 5, MOST_COLUMNS = 128, BEATS_A_TABLE = 85, YIELDS_TO_A_TABLE = 30 };

struct csv_log {
	const struct field_name *names[MOST_COLUMNS];
	size_t columns;
	char delimiter;
	bool has_message;
	struct date_orders orders;
};

struct log_row {
	const struct csv_log *log;
	struct csv_row cells;
};

static bool read_header(struct csv_log *log, struct slice line, char delimiter)
{
	AUTO_CSV_ROW row = { 0 };
	bool named[ROLE_PARENT + 1] = { false };

	if (!slice_has(line, delimiter) || csv_row_split(&row, &line, 1, delimiter) != ROW_OK)
		return false;
	*log = (struct csv_log){ .columns = row.cells.len, .delimiter = delimiter };
	for (size_t i = 0; i < MIN(log->columns, MOST_COLUMNS); i++) {
		const struct field_name *name = field_named(NULL, row.cells.at[i]);

		log->names[i] = name;
		if (name)
			named[name->role] |= !name->vague || name->role == ROLE_TIME;
	}
	log->has_message = named[ROLE_MESSAGE];
	return named[ROLE_TIME] && (named[ROLE_MESSAGE] || named[ROLE_LEVEL]);
}

/* Leaves `head` at the first row. */
static bool find_header(struct csv_log *log, struct slice *head)
{
	struct slice line;

	for (int i = 0; i <= TITLE_LINES && slice_next(head, '\n', &line); i++)
		for (const char *delimiter = ",\t;|"; *delimiter; delimiter++)
			if (read_header(log, line, *delimiter))
				return true;
	*log = (struct csv_log){ .delimiter = ',' };
	return false;
}

/* A quoted message may go on in the next line, and then the cells before it are read. */
static bool split(struct log_row *row, struct slice line)
{
	const char opening[] = { row->log->delimiter, '"' };

	if (csv_row_split(&row->cells, &line, 1, *opening) == ROW_OK)
		return row->cells.cells.len > 1;
	while (line.len && !slice_chop(&line, (struct slice){ opening, sizeof(opening) }))
		line.len--;
	return line.len && csv_row_split(&row->cells, &line, 1, *opening) == ROW_OK;
}

static void add_cells(struct fields *fields, UNUSED struct slice line, const void *context)
{
	const struct log_row *row = context;

	for (size_t i = 0; i < MIN(row->cells.cells.len, MOST_COLUMNS); i++) {
		const struct field_name *name = row->log->names[i];
		struct slice cell = row->cells.cells.at[i];

		/* The header may come again. */
		if (name && name->role == ROLE_TIME && field_named(NULL, cell) == name)
			return;
		fields_add(fields, name, S(""), cell);
	}
	fields->structured = true;
}

/* What the head's rows say. */
struct column_votes {
	size_t rows, timed, levelled, worded;
};

static struct column_votes count_rows(struct csv_log *log, struct slice head,
				      const struct file_info *file)
{
	struct column_votes tally = { 0 };
	struct log_row row = { log };

	for (struct slice line; slice_next(&head, '\n', &line);) {
		if (!split(&row, line))
			continue;

		struct fields f = fields_read(&(struct fields_file){ add_cells, &row }, line);

		tally.rows += row.cells.cells.len >= log->columns || f.time.stamp.kind;
		tally.worded += slice_has(f.best[ROLE_MESSAGE].text, ' ');
		tally.timed += f.time.stamp.kind != STAMP_NONE;
		tally.levelled += level_from_word(f.best[ROLE_LEVEL].text) != LEVEL_UNKNOWN;
		date_orders_note(&log->orders, &f.time.doubt, file);
	}
	csv_row_release(&row.cells);
	return tally;
}

/* In a table of counters a level or a message is a number, such as a cache's or a size. */
static int csv_probe(const struct file_head *head, const struct file_info *file)
{
	struct slice rest = head->text;
	struct csv_log log;

	if (!find_header(&log, &rest))
		return 0;

	struct column_votes tally = count_rows(&log, rest, file);

	if (tally.timed * 2 <= tally.rows)
		return 0;
	if (MAX(tally.levelled, tally.worded) * 2 >= tally.rows)
		return BEATS_A_TABLE;
	return log.has_message ? YIELDS_TO_A_TABLE : 0;
}

static void *csv_open(struct slice head, const struct file_info *file)
{
	struct csv_log *log = NEW(struct csv_log);

	find_header(log, &head);
	count_rows(log, head, file);
	return log;
}

/* A short line is a row if it has a time, and otherwise the rest of a message. */
static bool is_row(const struct log_row *row, struct slice line)
{
	return row->cells.cells.len >= row->log->columns ||
	       fields_read(&(struct fields_file){ add_cells, row }, line).time.stamp.kind;
}

static void csv_parse(const void *state, struct slice line, struct line_info *info,
		      struct sink *sink)
{
	struct log_row row = { state };

	if (split(&row, line) && is_row(&row, line)) {
		fields_parse(&(struct fields_file){ add_cells, &row, &row.log->orders }, line, info,
			     sink);

		/* A quoted cell may be a copy. A line without a time may be a message's rest. */
		const char *host =
			info->host.len && info->stamp.kind ? slice_find(line, info->host) : NULL;

		*info = (struct line_info){ info->stamp, info->level,
					    .host = { host, host ? info->host.len : 0 } };
	} else {
		info->level = level_from_markers(line);
	}
	csv_row_release(&row.cells);
}

const struct reader csv_log_reader = {
	.name = "csv-log",
	.has_header = true,
	.summary = "a log as a table, whose header names the time and the message or level",
	.probe = csv_probe,
	.open = csv_open,
	.close = free,
	.parse = csv_parse,
};

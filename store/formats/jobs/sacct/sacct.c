/* The reader of sacct's tables, delimited or of fixed width. */
#include "formats/jobs/sacct/table.h"

enum {
	SURE = 85,
	PROBED_LINES = 50,
	FULL_STATE = 6, /* letters in the shortest name of a state */
};

void sacct_record_begin(struct sacct_table *t)
{
	slurm_record_begin(&t->record, RANK_SACCT);
	t->record.date_orders = t->split.scratch.date_orders =
		t->first_date.allowed ? t->first_date.allowed : t->first_date.preferred;
	t->record.likeliest_order = t->split.scratch.likeliest_order = t->first_date.preferred;
}

/* Whether a warning that is given only once is due. */
static bool first_time(struct sacct_table *t, bool *told)
{
	if (*told || !sink_listens(t->sink))
		return false;
	*told = true;
	return true;
}

void sacct_warn_value(struct sacct_table *t, size_t column, struct slice cell,
		      enum slurm_verdict verdict)
{
	const struct slurm_field *field = t->layout.columns[column].field;

	if (verdict != SLURM_LOST || field->type != SLURM_TIME || first_time(t, &t->told_times))
		slurm_warn(t->sink, field, cell, verdict);
}

void sacct_mention(struct sacct_table *t, size_t first, size_t last, struct job_id id)
{
	sink_line(t->sink, last);
	claim_emit(t->sink, t->file,
		   &(struct claim){ CLAIM_MENTION, RANK_LOG, id, .time = TIME_NONE,
				    .lines = (uint32_t)(last - first + 1) });
}

static bool is_row(struct sacct_table *t, struct slice line)
{
	return t->layout.delimiter_len ? sacct_delimited_fits(t, line) : sacct_fixed_fits(t, line);
}

static struct slice first_line(struct slice text)
{
	struct slice line;

	slice_cut(&text, '\n', &line);
	return sacct_line(line);
}

/* Empty, only delimiters, or a rule of dashes. */
static bool is_blank(struct slice line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!is_space(line.ptr[i]) && !slice_has(S("-|,;\""), line.ptr[i]))
			return false;
	return true;
}

/* Splits `head` at its first header, and sets `layout` from it. False if there is none. */
static bool find_header(struct sacct_layout *layout, struct slice head, struct slice *above,
			struct slice *below)
{
	struct slice line;

	*above = *below = head;
	for (int n = 0; n < PROBED_LINES && slice_next(below, '\n', &line); n++) {
		if (sacct_layout_from_header(layout, line, first_line(*below))) {
			*above = slice_between(head.ptr, line.ptr);
			return true;
		}
	}
	return false;
}

struct sacct_census {
	int lines, rows;
	int stated; /* rows with a state and an exit code */
};

static struct sacct_census count_rows(struct sacct_table *t, struct slice text)
{
	struct sacct_census census = { 0 };

	for (struct slice line; census.lines < PROBED_LINES && slice_next(&text, '\n', &line);) {
		line = sacct_line(line);
		if (is_blank(line))
			continue;
		census.lines++;
		if (!is_row(t, line))
			continue;
		census.rows++;
		census.stated +=
			t->record.facts.state && t->record.facts.numbers[JOB_SIGNAL] != JOB_UNKNOWN;
	}
	return census;
}

/* The first marks in the text that no value of Slurm's has, as a delimiter of the user's choice. */
static struct slice odd_marks(struct slice line)
{
	size_t start = 0;
	size_t end;

	while (start < line.len &&
	       (is_word(line.ptr[start]) || slice_has(S(" -+.:/"), line.ptr[start])))
		start++;
	for (end = start; end < line.len && !is_word(line.ptr[end]);)
		end++;
	return slice_from(slice_head(line, end), start);
}

/* Chooses the delimiter under which most lines are rows with these columns, and counts them. */
static struct sacct_census try_names(struct sacct_table *t, struct slice names, struct slice text)
{
	const struct slice delimiters[] = { odd_marks(first_line(text)), S("|"), S("\t"), S(","),
					    S(";") };
	struct sacct_layout best = { 0 };
	struct sacct_census most = { 0 };

	for (size_t i = 0; i < 2 * COUNT_OF(delimiters); i++) {
		if (!sacct_layout_from_names(&t->layout, names, delimiters[i / 2], i % 2 == 0))
			continue;

		struct sacct_census census = count_rows(t, text);

		if (census.rows > most.rows) {
			most = census;
			best = t->layout;
		}
	}
	t->layout = best;
	return most;
}

static bool is_default_output(struct sacct_census census)
{
	return census.stated * 2 > census.lines;
}

/* Finds the columns of rows that have no header. */
static bool guess_layout(struct sacct_table *t, struct slice text)
{
	const char *names = t->file->options->columns;

	if (names)
		return try_names(t, slice_of(names), text).rows;
	if (is_default_output(try_names(t, S(SACCT_DEFAULT_NAMES), text)))
		return true;
	sacct_layout_default_widths(&t->layout);
	if (is_default_output(count_rows(t, text)))
		return true;
	t->layout.count = 0;
	return false;
}

static bool has_id_and_state(struct slice line)
{
	bool has_id = false;
	bool has_state = false;

	for (struct slice cell, word; slice_next(&line, '|', &cell);) {
		struct slice rest = cell;
		struct job_id id;

		has_id |= job_id_take(&rest, &id) && (!rest.len || *rest.ptr == '.');
		slice_cut(&cell, ' ', &word);
		has_state |= word.len >= FULL_STATE &&
			     slice_eq(word, slice_of(state_name(state_from_word(word))));
	}
	return has_id && has_state;
}

static bool looks_headerless(struct slice head)
{
	int lines = 0;
	int rows = 0;

	for (struct slice line; lines < PROBED_LINES && slice_next(&head, '\n', &line); lines++)
		rows += has_id_and_state(sacct_line(line));
	return rows * 2 > lines;
}

/* For dates such as 05/06/2024. */
static void learn_date_orders(struct sacct_table *t, struct slice head)
{
	struct slice first = { 0 };
	struct stamp stamp;
	struct slice fraction;

	for (size_t i = 0; i < head.len; i++) {
		if (!is_digit(head.ptr[i]) || (i && !slice_has(S("|,;\t\n\" "), head.ptr[i - 1])))
			continue;

		struct slice rest = slice_from(head, i);
		struct date_doubt doubt = { 0 };

		if (!stamp_take_ordered(&rest, &doubt, &stamp, &fraction) ||
		    stamp.kind == STAMP_YEARLESS || !doubt.possible)
			continue;
		date_orders_note(&t->date_orders, &doubt, t->file);
		first = first.len ? first : slice_from(head, i);
	}
	t->first_date = date_orders_doubt(&t->date_orders);
	stamp_take_ordered(&first, &t->first_date, &stamp, &fraction);
}

static void sacct_close(void *state)
{
	struct sacct_table *t = state;

	sacct_split_release(&t->split);
	csv_row_release(&t->quoted);
	buf_release(&t->joined);
	free(t);
}

/* Without a header or --columns, a row is known by its bars, or by the exit code at its end. */
static bool may_be_bare_row(struct slice line)
{
	while (line.len && !is_word(line.ptr[line.len - 1]))
		line.len--;
	while (line.len && is_digit(line.ptr[line.len - 1]))
		line.len--;
	return slice_ends(line, S(":")) || slice_has(line, '|');
}

static int sacct_probe(const struct file_head *head, const struct file_info *file)
{
	struct sacct_table *t = NEW(struct sacct_table);
	struct slice above;
	struct slice below;
	bool found;

	t->file = file;
	if (find_header(&t->layout, head->text, &above, &below)) {
		struct sacct_census census = count_rows(t, below);

		found = census.rows || census.lines <= 2 || *t->layout.delimiter == '|';
	} else {
		found = (file->options->columns || head_shows(head, may_be_bare_row)) &&
			(guess_layout(t, head->text) || looks_headerless(head->text));
	}
	sacct_close(t);
	return found ? SURE : 0;
}

static void *sacct_open(struct slice head, const struct file_info *file)
{
	struct sacct_table *t = NEW(struct sacct_table);
	struct slice above;
	struct slice below;
	bool has_header = find_header(&t->layout, head, &above, &below);

	t->file = file;
	learn_date_orders(t, head);
	/* What stands above a header is a title, unless it is another dump. */
	t->told_headerless = !guess_layout(t, above) && has_header && !looks_headerless(above);
	return t;
}

static void warn_of_file(struct sacct_table *t, size_t index)
{
	sink_line(t->sink, index);
	if (!t->layout.count && first_time(t, &t->told_headerless))
		sink_warn(t->sink, "%s",
			  t->file->options->columns
				  ? "these rows do not fit --columns, so they are stored only as "
				    "lines: give "
				    "the list that sacct --format was given"
				  : "this looks like sacct output with no header, so it is stored "
				    "only as lines: "
				    "name its columns with --columns, as for sacct --format");
	if (t->layout.count)
		date_orders_warn(&t->date_orders, &t->first_date, t->sink);
}

/* A row starts with its id more often than not, and then it is no header. */
static bool may_be_header(struct slice line)
{
	return !is_digit(*line.ptr);
}

static size_t read_at(struct sacct_table *t, size_t index)
{
	const struct window *w = t->window;
	struct slice line = sacct_line(w->lines[index]);
	bool has_next = index + 1 < w->count;

	if (is_blank(line))
		return 1;
	if (may_be_header(line) && !(t->layout.count && is_row(t, line))) {
		if (!has_next && !w->last)
			return 0;
		if (sacct_layout_from_header(&t->layout, line,
					     has_next ? w->lines[index + 1] : S("")))
			return 1;
	}
	warn_of_file(t, index);
	if (!t->layout.count)
		return 1;
	return t->layout.delimiter_len ? sacct_delimited_read(t, index)
				       : sacct_fixed_read(t, index);
}

static size_t sacct_read(void *state, const struct window *window, struct sink *sink)
{
	struct sacct_table *t = state;
	size_t done = 0;

	t->window = window;
	t->sink = sink;
	for (size_t taken = 1; taken && done < window->count; done += taken)
		taken = read_at(t, done);
	return done;
}

const struct reader sacct_reader = {
	.name = "sacct",
	.has_header = true,
	.summary = "Slurm's sacct, delimited or of fixed width",
	.kind = READS_RECORDS,
	.probe = sacct_probe,
	.open = sacct_open,
	.close = sacct_close,
	.read = sacct_read,
};

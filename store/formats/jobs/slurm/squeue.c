/*
 * The output of squeue: its default, -l, --start, or any format with a header, in columns or with
 * `|` between them. It tells whose the waiting jobs are and why they wait, which the accounting
 * database does not know of a job that is held or has a dependency.
 *
 * A job's name may hold the delimiter, or be empty. So each length of it is tried, and the row
 * counts if just one leaves a value of its column in every cell. squeue cuts a value without a
 * mark, so one that fills its column gets the `+` with which sacct ends a cut value.
 */
#include "formats/jobs/slurm/values.h"
#include "formats/nodes/values.h"
#include "parse/table_sniff.h"

enum { SURE = 99, PREAMBLE_LINES = 5, MOST_COLUMNS = 64, MOST_WORDS = 256 };

static const struct squeue_field {
	const char *header;
	const char *name; /* as in fields.c; NULL for the column of nodes or reason */
	size_t usual_width;
	bool is_squeues; /* sacct has no such header */
} squeue_fields[] = {
	{ "JOBID", "JobID" },
	{ "NAME", "JobName", 8 },
	{ "USER", "User", 8 },
	{ "PARTITION", "Partition", 9 },
	{ "UID", "UID" },
	{ "ACCOUNT", "Account" },
	{ "QOS", "QOS" },
	{ "CLUSTER", "Cluster" },
	{ "STATE", "State" },
	{ "REASON", "Reason" },
	{ "DEPENDENCY", "Dependency" },
	{ "NODELIST", "NodeList" },
	{ "NODES", "NNodes" },
	{ "CPUS", "NCPUS" },
	{ "ST", "State", .is_squeues = true },
	{ "TIME", "Elapsed", .is_squeues = true },
	{ "TIME_LIMIT", "Timelimit", .is_squeues = true },
	{ "TIME_LIMI", "Timelimit", .is_squeues = true },
	{ "SUBMIT_TIME", "Submit", .is_squeues = true },
	{ "START_TIME", "Start", .is_squeues = true },
	{ "TRES_ALLOC", "ReqTRES", .is_squeues = true },
	{ "TRES_PER_NODE", "TresPerNode", .is_squeues = true },
	{ "NODELIST(REASON)", NULL, .is_squeues = true },
};

/* A word of a header or a row, and its place in the line. */
struct squeue_word {
	struct slice text;
	size_t start, end;
};

struct squeue_words {
	size_t count;
	struct squeue_word at[MOST_WORDS];
};

struct squeue_layout {
	size_t count; /* 0 before the first header */
	struct squeue_column {
		const struct squeue_field *known; /* or NULL */
		const struct slurm_field *field;
		size_t start, end; /* of its header */
	} at[MOST_COLUMNS];
	size_t name; /* that column, or `count` */
	bool has_bars;
};

struct squeue {
	const struct file_info *file;
	struct squeue_layout layout;
	struct buf cluster;
	struct buf plain; /* the line in hand, if it had to be cleaned */
	int64_t time;     /* from the line above the header, or TIME_NONE */
	struct arena texts;
};

/* The last word takes the rest of a line that has too many. */
static void split(struct slice line, bool has_bars, struct squeue_words *out)
{
	struct slice rest = has_bars ? line : slice_trim(line);
	bool more = rest.len;

	for (out->count = 0; more;) {
		struct slice word = rest;

		if (out->count + 1 == MOST_WORDS) {
			more = false;
		} else if (has_bars) {
			more = slice_cut(&rest, '|', &word);
		} else {
			word = slice_take_until_space(&rest);
			slice_take_space(&rest);
			more = rest.len;
		}

		size_t start = (size_t)(word.ptr - line.ptr);

		out->at[out->count++] = (struct squeue_word){ word, start, start + word.len };
	}
}

static bool read_header(struct slice line, struct squeue_layout *out)
{
	struct squeue_words words;
	bool is_squeues = false;
	bool has_id = false;
	bool has_state = false;

	if (!slice_find(line, S("JOBID")))
		return false;

	struct squeue_layout layout = { .has_bars = slice_has(line, '|'), .name = SIZE_MAX };

	split(line, layout.has_bars, &words);
	for (; layout.count < MIN(words.count, MOST_COLUMNS); layout.count++) {
		const struct squeue_word *word = &words.at[layout.count];
		struct squeue_column *column = &layout.at[layout.count];

		*column = (struct squeue_column){ .start = word->start, .end = word->end };
		for (size_t i = 0; i < COUNT_OF(squeue_fields); i++)
			if (slice_eq(slice_trim(word->text), slice_of(squeue_fields[i].header)))
				column->known = &squeue_fields[i];
		is_squeues |= column->known && column->known->is_squeues;
		if (!column->known || !column->known->name)
			continue;
		column->field = slurm_field_named(slice_of(column->known->name));
		has_id |= column->field->type == SLURM_ID;
		has_state |= column->field->type == SLURM_STATE;
		if (column->field->type == SLURM_NAME)
			layout.name = layout.count;
	}
	layout.name = MIN(layout.name, layout.count);
	if (has_id && has_state && is_squeues)
		*out = layout;
	return has_id && has_state && is_squeues;
}

/* Where a neighbour is aligned to the other side, the header does not show the column's width. */
static bool fills_column(const struct squeue_layout *layout, const struct squeue_word *cells,
			 size_t c)
{
	const struct squeue_column *column = &layout->at[c];
	size_t width = column->known->usual_width;

	if (layout->has_bars)
		return false;
	if (cells[c].end == column->end && c && cells[c - 1].end == column[-1].end)
		width = column->end - column[-1].end - 1;
	else if (cells[c].start == column->start && c + 1 < layout->count &&
		 cells[c + 1].start == column[1].start)
		width = column[1].start - column->start - 1;
	return width && cells[c].text.len == width;
}

static struct slice with_end(struct squeue *s, struct slice text, struct slice end)
{
	AUTO_BUF whole = { 0 };

	buf_add(&whole, text);
	buf_add(&whole, end);
	return arena_copy(&s->texts, buf_slice(&whole));
}

static bool set_cell(struct squeue *s, const struct squeue_word *cells, size_t c,
		     struct slurm_record *record)
{
	const struct squeue_column *column = &s->layout.at[c];
	const struct slurm_field *field = column->field;
	struct slice cell = slice_trim(cells[c].text);

	if (!column->known)
		return true;
	if (!field) {
		bool is_reason = slice_skip(&cell, S("("));

		slice_chop(&cell, is_reason ? S(")") : S(""));
		field = slurm_field_named(is_reason ? S("Reason") : S("NodeList"));
	} else if (field->type == SLURM_ID && slice_has(cell, '[') && !slice_ends(cell, S("]"))) {
		struct slice tasks;

		cell = slice_cut(&cell, '%', &tasks) ? with_end(s, tasks, S("]"))
						     : with_end(s, tasks, S("...]"));
	} else if (field->type == SLURM_ID && slice_has(cell, '.')) {
		return false;
	} else if (field->type <= SLURM_USER && field->slot != JOB_REASON &&
		   field->slot != JOB_DEPENDENCY && fills_column(&s->layout, cells, c)) {
		cell = with_end(s, cell, S("+"));
	} else if (field->type == SLURM_DURATION && slice_eq(cell, S("NOT_SET"))) {
		return true;
	}
	return slurm_record_set(record, field, cell) != SLURM_BAD || field->optional;
}

static struct squeue_word joined(const struct squeue_word *first, size_t count)
{
	const struct squeue_word *last = first + count - 1;

	return (struct squeue_word){ slice_between(first->text.ptr, slice_end(last->text)),
				     first->start, last->end };
}

/* A reason may have spaces, and a job that is finishing may have no node left. */
static bool may_end_row(const struct squeue_column *last, const struct squeue_word *first,
			size_t words)
{
	bool is_reason =
		last->field ? last->field->type == SLURM_WORD && last->field->slot == JOB_REASON
			    : !last->known || (words && slice_starts(first->text, S("(")));

	if (words > 1)
		return is_reason;
	return words || !last->field || last->field->type == SLURM_NODES;
}

/* Reads the row as if its job's name had so many words. */
static bool read_cells(struct squeue *s, const struct squeue_words *words, size_t name_words,
		       struct slurm_record *record)
{
	const struct squeue_layout *layout = &s->layout;
	struct squeue_word cells[MOST_COLUMNS];
	size_t used = 0;

	for (size_t c = 0; c < layout->count; c++) {
		size_t left = words->count - used;
		size_t count = c == layout->name ? name_words : c + 1 < layout->count ? 1 : left;

		if (count > left || (c + 1 == layout->count && c != layout->name &&
				     !may_end_row(&layout->at[c], &words->at[used], left)))
			return false;
		cells[c] = count ? joined(&words->at[used], count) : (struct squeue_word){ S("") };
		used += count;
	}
	slurm_record_begin(record, RANK_CUT);
	record->claim.cluster = buf_slice(&s->cluster);
	for (size_t c = 0; c < layout->count; c++)
		if (!set_cell(s, cells, c, record))
			return false;
	return used == words->count && record->has_id && record->facts.state;
}

static void read_row(struct squeue *s, struct slice line, const struct window *window, size_t at,
		     struct sink *sink)
{
	struct squeue_words words;
	struct slurm_record record;
	size_t name_words = 0;
	size_t readings = 0;

	split(line, s->layout.has_bars, &words);
	for (size_t n = s->layout.has_bars; n <= words.count; n++) {
		if (s->layout.count && read_cells(s, &words, n, &record) && !readings++)
			name_words = n;
		if (s->layout.name == s->layout.count)
			break;
	}
	sink_line(sink, at);
	if (readings != 1) {
		sink_warn(sink, "this line makes no record: %s",
			  !s->layout.count ? "no header of squeue comes before it"
			  : readings       ? "its job's name could end in several places"
					   : "it does not fit the columns of the header");
		return;
	}
	read_cells(s, &words, name_words, &record);
	slurm_record_finish(&record);
	record.claim.time_is_mtime = s->time == TIME_NONE;
	record.claim.time = s->time != TIME_NONE ? s->time : s->file->mtime * MICROS;
	claim_emit_rows(sink, s->file, window, at, at, &record.claim);
	if (s->time != TIME_NONE)
		window->infos[at].stamp = (struct stamp){ s->time / MICROS, 0, STAMP_UTC };
}

/* -l and -i print the time above each header. */
static void read_line(struct squeue *s, const struct window *window, size_t at, struct sink *sink)
{
	struct slice line = line_without_styling(window->lines[at], &s->plain);
	struct slice trimmed = slice_trim(line);
	int64_t date = date_line_read(trimmed);

	if (slice_skip(&trimmed, S("CLUSTER: "))) {
		buf_set(&s->cluster, trimmed);
	} else if (date != TIME_NONE) {
		s->time = date;
		window->infos[at].stamp = (struct stamp){ date / MICROS, 0, STAMP_UTC };
	} else if (trimmed.len && !read_header(line, &s->layout)) {
		read_row(s, line, window, at, sink);
	}
}

static size_t squeue_read(void *state, const struct window *window, struct sink *sink)
{
	struct squeue *s = state;

	for (size_t i = 0; i < window->count; i++)
		read_line(s, window, i, sink);
	arena_release(&s->texts);
	return window->count;
}

/* A prompt, a date or the cluster may come first. */
static int squeue_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	AUTO_BUF plain = { 0 };
	struct squeue_layout layout;
	struct slice line;

	for (int i = 0; i < PREAMBLE_LINES && slice_next(&rest, '\n', &line); i++)
		if (slice_find(line, S("JOBID")) &&
		    read_header(line_without_styling(line, &plain), &layout))
			return SURE;
	return 0;
}

static void *squeue_open(UNUSED struct slice head, const struct file_info *file)
{
	struct squeue *s = NEW(struct squeue);

	s->file = file;
	s->time = TIME_NONE;
	return s;
}

static void squeue_close(void *state)
{
	buf_release(&((struct squeue *)state)->cluster);
	buf_release(&((struct squeue *)state)->plain);
	free(state);
}

const struct reader squeue_reader = {
	.name = "squeue",
	.summary = "the output of `squeue`, with its header",
	.kind = READS_RECORDS,
	.probe = squeue_probe,
	.open = squeue_open,
	.close = squeue_close,
	.read = squeue_read,
};

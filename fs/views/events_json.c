/* `events.jsonl`. Escapes change a row's length, so its size takes a pass over the text. */
#include "db/catalog/templates.h"
#include "db/segment/line_stamps.h"
#include "fs/views/event.h"
#include "fs/views/rows.h"
#include "job_table/joins.h"
#include "text/json_string.h"

struct mention {
	uint32_t line;
	uint32_t job; /* in `names` */
};

struct objects {
	struct event_memo memo;
	struct buf text, name;
	struct interner names;
	const struct segment *segment;
	struct lineset lines;      /* of one span; a segment may have several */
	VEC(struct mention) found; /* in those lines, none twice */
	VEC(uint32_t) jobs;        /* of those, by line and name */
	VEC(uint32_t) starts;      /* in `jobs`, for each line and one more */
};

static void objects_release(void *state)
{
	struct objects *o = state;

	event_memo_release(&o->memo);
	buf_release(&o->text);
	buf_release(&o->name);
	intern_release(&o->names);
	vec_release(&o->found);
	vec_release(&o->jobs);
	vec_release(&o->starts);
}

static int compare_names(const void *a, const void *b, void *names)
{
	return slice_compare(intern_text(names, *(const uint32_t *)a),
			     intern_text(names, *(const uint32_t *)b));
}

/* A counting sort by line. Few lines name several jobs. */
static void sort_mentions(struct objects *o, uint32_t lines)
{
	vec_reserve(&o->jobs, o->found.len);
	vec_reserve(&o->starts, (size_t)lines + 1);

	uint32_t *starts = memset(o->starts.at, 0, ((size_t)lines + 1) * sizeof(*starts));

	vec_each(mention, &o->found)
		starts[mention->line]++;
	for (uint32_t line = 1; line <= lines; line++)
		starts[line] += starts[line - 1];
	vec_each(mention, &o->found)
		o->jobs.at[--starts[mention->line]] = mention->job;
	for (uint32_t line = 0; line < lines; line++)
		if (starts[line + 1] - starts[line] > 1)
			qsort_r(o->jobs.at + starts[line], starts[line + 1] - starts[line],
				sizeof(uint32_t), compare_names, &o->names);
}

static void add_job(const struct row_writer *w, const struct job_rows *rows, uint32_t row)
{
	const struct segment *segment = w->scan.segment;
	struct line_ranges ranges = row_lines(rows, row);
	struct objects *o = w->state;
	uint32_t name = INTERN_NONE;

	vec_each(range, &ranges) {
		uint64_t end = MIN(range->first + range->count, segment->id + segment->lines);

		for (uint64_t line = MAX(range->first, segment->id); line < end; line++) {
			if (!lineset_has(w->set, (uint32_t)(line - segment->id)))
				continue;
			if (name == INTERN_NONE) {
				o->name.len = 0;
				row_add_name(rows, row, &o->name);
				name = intern_again(&o->names, buf_slice(&o->name));
				mtime_note_batch(rows->at[TABLE_BATCH][row]);
			}
			vec_push(&o->found,
				 (struct mention){ (uint32_t)(line - segment->id), name });
		}
	}
}

static int add_mentions(struct row_writer *w, struct error *err)
{
	const struct segment *segment = w->scan.segment;
	AUTO_DROP struct selection *lines = selection_new(w->scan.snapshot);
	AUTO_DROP struct job_table *table = NULL;
	AUTO_JOB_ROWS rows = { 0 };

	mtime_note_unseen_removals();
	TRY(selection_add_span(lines, &w->scan, w->set, err));
	TRY(job_table_for_lines(lines, &table, err));
	vec_each(page, &table->pages) {
		if (!job_page_may_name(*page, segment->id, segment->id + segment->lines))
			continue;
		TRY(job_rows_load(&rows, *page,
				  NAMING_COLUMNS | COLUMN(TABLE_LINES) | COLUMN(TABLE_BATCH), err));
		for (uint32_t row = 0; row < (*page)->rows; row++)
			add_job(w, &rows, row);
	}
	return 0;
}

/* For the span that has this line. */
static int load_mentions(struct row_writer *w, uint32_t line, struct error *err)
{
	struct objects *o = w->state;

	if (o->segment == w->scan.segment && lineset_has(&o->lines, line))
		return 0;
	o->segment = NULL;
	o->found.len = 0;
	intern_release(&o->names);
	TRY(add_mentions(w, err));
	sort_mentions(o, w->scan.segment->lines);
	lineset_copy(&o->lines, w->set);
	o->segment = w->scan.segment;
	return 0;
}

static int mix_jobs(struct row_writer *w, uint64_t *digest, struct error *err)
{
	const struct objects *o = w->state;
	uint32_t first = lineset_next(w->set, 0);

	if (first == SEGMENT_LINES)
		return 0;
	TRY(load_mentions(w, first, err));
	vec_each(mention, &o->found) {
		uint64_t serial;

		if (!lineset_has(w->set, mention->line))
			continue;
		TRY(line_serial(w->scan.snapshot->store, w->scan.segment, mention->line, &serial,
				err));
		*digest += slice_hash(intern_text(&o->names, mention->job), serial);
	}
	return 0;
}

/* The names of the jobs that a line names, as strings between commas. */
static int add_jobs(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	const struct objects *o = w->state;

	TRY(load_mentions(w, line, err));
	for (uint32_t i = o->starts.at[line]; i < o->starts.at[line + 1]; i++) {
		if (i > o->starts.at[line])
			buf_addc(out, ',');
		escape_json(out, intern_text(&o->names, o->jobs.at[i]));
	}
	return 0;
}

static int object_write(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	struct objects *o = w->state;
	struct event event;
	uint32_t template;

	o->text.len = 0;
	TRY(scan_line(&w->scan, line, &o->text, err));
	TRY(event_read(&w->scan, line, &event, err));
	TRY(event_name_source(&o->memo, w->scan.snapshot, event.source, escape_json, err));
	if (event.time == TIME_NONE) {
		buf_adds(out, "{\"time\":null,\"host\":");
	} else {
		buf_adds(out, "{\"time\":\"");
		event_add_time(&o->memo, out, event.time);
		buf_adds(out, "\",\"host\":");
	}
	if (event.host)
		escape_json(out, intern_text(&w->scan.snapshot->hosts->names, event.host));
	else
		buf_adds(out, "null");
	buf_adds(out, ",\"level\":\"");
	buf_adds(out, level_name(event.level));
	buf_adds(out, "\",\"source\":");
	buf_add(out, buf_slice(&o->memo.source));
	buf_adds(out, ",\"line\":");
	buf_add_decimal(out, event.number);
	buf_adds(out, ",\"jobs\":[");
	TRY(add_jobs(w, line, out, err));
	TRY(scan_template(&w->scan, line, &template, err));
	buf_adds(out, "],\"template\":");
	buf_add_decimal(out, template);
	buf_adds(out, ",\"text\":");
	escape_json(out, slice_head(buf_slice(&o->text), o->text.len - 1));
	buf_adds(out, "}\n");
	return 0;
}

static int objects_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct row_format format = { "events.jsonl", sizeof(struct objects),
						  objects_release, object_write,
						  .mix_jobs = mix_jobs };

	return rows_open(node, &format, out, err);
}

const struct node_type events_json_type = { NODE_FILE, .open = objects_open };

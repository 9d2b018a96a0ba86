#include "job_table/job_query.h"

#include "base/mtime_inputs.h"
#include "job_table/job_set.h"
#include "query/removal_mtime.h"

struct job_query {
	struct query query; /* its text is the value */
	enum subject subject;
};

struct job_marks {
	const struct snapshot *snapshot;
	uint64_t **bitmaps; /* one for each segment, or NULL where no line is marked */
};

static size_t bitmap_words(const struct segment *segment)
{
	return (size_t)segment_pages(segment) * PAGE_WORDS;
}

static void mark_lines(struct job_marks *marks, uint64_t line, uint64_t end)
{
	for (size_t i = snapshot_find(marks->snapshot, line); line < end; i++) {
		const struct segment *segment = marks->snapshot->segments.at[i];

		if (!marks->bitmaps[i])
			marks->bitmaps[i] = xcalloc(bitmap_words(segment), sizeof(uint64_t));
		for (; line < MIN(end, segment->id + segment->lines); line++)
			marks->bitmaps[i][(line - segment->id) / 64] |=
				(uint64_t)1 << (line - segment->id) % 64;
	}
}

static int mark_chosen(struct job_scan *scan, void *marks, UNUSED struct error *err)
{
	job_scan_note_batches(scan);
	vec_each(row, &scan->chosen) {
		struct line_ranges ranges = row_lines(&scan->rows, *row);

		vec_each(range, &ranges)
			mark_lines(marks, range->first, range->first + range->count);
	}
	return 0;
}

static int marks_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       struct error *err)
{
	enum subject subject = ((const struct job_query *)query)->subject;
	AUTO_DROP struct filter *filter = filter_new(NULL, subject, false);
	AUTO_JOB_SET set = { snapshot, .filter = filter, .with_parents = true };
	struct job_marks *marks = NEW(struct job_marks);

	*marks = (struct job_marks){ shared_hold(snapshot),
				     xcalloc(snapshot->segments.len + 1, sizeof(uint64_t *)) };
	*state = marks;
	intern(&filter->texts, query_text(query));
	/* All removals count, even for one job's files, as a line may name two jobs. */
	TRY(mtime_note_removals(snapshot, NULL, err));
	TRY(job_table_get(snapshot, RECORDS_ONLY, &set.table, err));
	if (subject != SUBJECT_USER) /* any job may have had the value before */
		mtime_note_batch(set.table->batch_time);
	return job_set_each(&set, COLUMN(TABLE_LINES) | COLUMN(TABLE_BATCH), mark_chosen, marks,
			    err);
}

static void marks_stop(void *state)
{
	struct job_marks *marks = state;

	for (size_t i = 0; i < marks->snapshot->segments.len; i++)
		free(marks->bitmaps[i]);
	free(marks->bitmaps);
	shared_drop(marks->snapshot);
	free(marks);
}

static int marks_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, UNUSED struct error *err)
{
	const struct job_marks *marks = state;
	const uint64_t *bitmap = marks->bitmaps[snapshot_find(marks->snapshot, scan->segment->id)];
	uint64_t any = 0;

	for (size_t i = 0; bitmap && i < bitmap_words(scan->segment); i++) {
		set->words[i] &= bitmap[i];
		any |= set->words[i];
	}
	return any != 0;
}

struct query *query_jobs_with(enum subject subject, struct slice value)
{
	static const struct query_type type = { marks_start, marks_stop, marks_keep };
	struct job_query *q = query_new_text(&type, COST_INDEX, sizeof(*q), value);

	q->query.unsettled = true;
	q->subject = subject;
	return &q->query;
}

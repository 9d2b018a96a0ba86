#include "jobs/job_query.h"

#include "jobs/users.h"
#include "query/removal_mtime.h"

struct job_query {
	struct query query; /* its text is the user; if that is empty, the state decides */
	enum job_state state;
};

struct job_marks {
	const struct job_query *query;
	const struct snapshot *snapshot;
	uint64_t **bitmaps; /* one for each segment, or NULL where no line is marked */
};

static size_t bitmap_words(const struct segment *segment)
{
	return (size_t)segment_pages(segment) * PAGE_WORDS;
}

static int mark_job(const struct job *job, void *context, UNUSED struct error *err)
{
	struct job_marks *marks = context;

	if (!query_text(&marks->query->query).len && job->facts.state != marks->query->state)
		return 0;
	vec_each(held, &job->claims) {
		size_t i = snapshot_find(marks->snapshot, held->line);
		const struct segment *segment = marks->snapshot->segments.at[i];
		uint64_t first = held->line - segment->id;

		if (!marks->bitmaps[i])
			marks->bitmaps[i] = xcalloc(bitmap_words(segment), sizeof(uint64_t));
		for (uint64_t line = first; line < first + held->claim.lines; line++)
			marks->bitmaps[i][line / 64] |= (uint64_t)1 << line % 64;
	}
	return 0;
}

static int marks_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       struct error *err)
{
	const struct job_query *q = (const struct job_query *)query;
	struct job_marks *marks = NEW(struct job_marks);

	*marks = (struct job_marks){ q, shared_hold(snapshot) };
	marks->bitmaps = xcalloc(snapshot->segments.len + 1, sizeof(uint64_t *));
	*state = marks;
	/* All removals count, even for one job's files, as a line may name two jobs. */
	TRY(mtime_note_removals(snapshot, NULL, err));
	return query_text(query).len ? user_jobs(snapshot, query_text(query), mark_job, marks, err)
				     : jobs_each(snapshot, mark_job, marks, err);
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

static struct query *job_query_new(struct slice user, enum job_state state)
{
	static const struct query_type type = { marks_start, marks_stop, marks_keep };
	struct job_query *q = query_new_text(&type, COST_INDEX, sizeof(*q), user);

	q->query.unsettled = true;
	q->state = state;
	return &q->query;
}

struct query *query_user(struct slice user)
{
	return job_query_new(user, STATE_UNKNOWN);
}

struct query *query_state(enum job_state state)
{
	return job_query_new(S(""), state);
}

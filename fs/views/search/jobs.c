/* jobs.tsv: a job's document is the lines that name it. */
#include "base/cancel.h"
#include "base/wire.h"
#include "db/snapshot/cached.h"
#include "fs/views/search/bm25.h"
#include "fs/views/selection.h"
#include "jobs/joins.h"

/* What takes a walk over all jobs, so that searches in one snapshot share it. */
struct job_census {
	struct shared shared;
	struct corpus corpus;
};

struct job_search {
	struct selection_probe all;
	struct job_census *census;
	uint32_t stem;
	struct sorter *matches; /* from a job's place to what add_match() writes */
	struct buf place, record, title;
};

static void job_search_release(struct job_search *s)
{
	selection_probe_release(&s->all);
	shared_drop(s->census);
	sorter_free(s->matches);
	buf_release(&s->place);
	buf_release(&s->record);
	buf_release(&s->title);
}

static int count_job(const struct job *job, void *context, struct error *err)
{
	struct job_search *s = context;
	struct job_match whole;

	TRY(job_match_lines(job, &s->all, &whole, err));
	s->census->corpus.documents += whole.lines > 0;
	s->census->corpus.length += whole.lines;
	return 0;
}

static int take_census(struct job_search *s, const struct snapshot *snapshot, struct error *err)
{
	AUTO_CACHED place = cached_in(snapshot, CACHED_JOB_CENSUS, "");

	s->census = cached_get(&place);
	if (s->census)
		return 0;
	s->census = NEW(struct job_census);
	shared_init(&s->census->shared, free);
	TRY(jobs_each(snapshot, count_job, s, err));
	cached_put(&place, s->census, sizeof(*s->census));
	return 0;
}

/* As in `train (ada, FAILED)`, without what is not known. */
static void write_title(struct buf *out, const struct job_facts *facts)
{
	struct slice name = facts->texts[JOB_NAME];
	struct slice user = facts->texts[JOB_USER];
	const char *state = state_name(facts->state);
	bool brackets = name.len && (user.len || *state);

	buf_set(out, name);
	buf_adds(out, brackets ? " (" : "");
	buf_add(out, user);
	buf_adds(out, user.len && *state ? ", " : "");
	buf_adds(out, state);
	buf_adds(out, brackets ? ")" : "");
}

static int add_match(const struct job_match *match, void *context, struct error *err)
{
	struct job_search *s = context;
	struct job_match whole;

	TRY(job_match_lines(match->job, &s->all, &whole, err));
	job_place(&s->place, match->job);
	write_title(&s->title, &match->job->facts);
	s->record.len = 0;
	put_uint(&s->record, s->stem);
	put_uint(&s->record, match->lines);
	put_uint(&s->record, whole.lines);
	put_text(&s->record, slice_of(match->job->name));
	put_text(&s->record, buf_slice(&s->title));
	return sorter_add(s->matches, buf_slice(&s->place), buf_slice(&s->record), err);
}

/* Makes one document of each job's matches. */
static int add_documents(struct job_search *s, struct bm25 *bm25, struct error *err)
{
	struct wire record = { 0 };
	struct slice place;
	int found = sorter_next(s->matches, &place, &record.in, err);

	while (found > 0) {
		struct document document = { 0 };

		buf_set(&s->place, place);
		do {
			uint64_t stem = get_uint(&record);

			document.frequencies[stem] = get_uint(&record);
			buf_set(&s->record, record.in);
			found = sorter_next(s->matches, &place, &record.in, err);
		} while (found > 0 && slice_eq(place, buf_slice(&s->place)));
		TRY(found);

		struct wire rest = { buf_slice(&s->record) };

		document.length = get_uint(&rest);
		document.id = get_text(&rest);
		document.title = get_text(&rest);
		TRY(cancel_check(err));
		TRY(bm25_add(bm25, &document, err));
	}
	return found;
}

static int add_matches(const struct node *node, struct bm25 *bm25, struct error *err)
{
	AUTO_DROP struct selection *all = NULL;
	AUTO(job_search_release) struct job_search s = { .matches = sorter_new(SORTER_MEMORY) };

	TRY(node_selection(node, &all, err));
	s.all.selection = all;
	for (; s.stem < intern_count(&bm25->words->stems); s.stem++) {
		AUTO_DROP struct selection *selection = NULL;

		TRY(search_lines(node, s.stem, &selection, err));
		TRY(jobs_named(selection, add_match, &s, err));
	}
	TRY(add_documents(&s, bm25, err));
	if (!bm25->waiting)
		return 0;
	TRY(take_census(&s, node->snapshot, err));
	bm25->corpus = s.census->corpus;
	return 0;
}

static int jobs_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_BM25 bm25 = { node->data };

	TRY(add_matches(node, &bm25, err));
	return bm25_write(&bm25, rendering, err);
}

const struct node_type search_jobs_file = { NODE_FILE, .render = jobs_render };

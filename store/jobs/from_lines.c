/* From lines to the jobs that they name. */
#include "base/mtime_inputs.h"
#include "base/wire.h"
#include "jobs/candidates.h"
#include "jobs/joins.h"
#include "jobs/lines.h"
#include "jobs/load.h"

/* With more than this share of the store, one walk over all jobs beats a seek for each. */
enum { LARGE_SHARE = 4 };

void job_place(struct buf *out, const struct job *job)
{
	buf_set(out, job_key_slice(&job->key));
	put_fixed(out, job->incarnation, JOB_PLACE_BYTES - JOB_KEY_BYTES);
}

int job_match_lines(const struct job *job, struct selection_probe *probe, struct job_match *out,
		    struct error *err)
{
	AUTO_FREE struct line_ranges ranges = { 0 };
	uint64_t done = 0;

	*out = (struct job_match){ job };
	job_add_ranges(job, CLAIM_KINDS, &ranges);
	vec_sort(&ranges, line_range_compare);
	vec_each(range, &ranges) {
		uint64_t first = MAX(range->first, done);

		done = MAX(done, range->first + range->count);

		struct line_range rest = { first, (uint32_t)(done - first) };
		int lines = probe ? selection_probe_count(probe, rest, err) : (int)rest.count;

		TRY(lines);
		out->lines += (uint64_t)lines;
	}
	return 0;
}

struct segment_naming {
	const struct segment *segment;
	const struct lineset *set;
	job_visitor *visit;
	void *context;
};

/* A key also leads to the other jobs that have had the id. */
static int visit_if_in_lines(const struct job *job, void *context, struct error *err)
{
	const struct segment_naming *naming = context;

	vec_each(held, &job->claims) {
		uint64_t first = held->line - naming->segment->id;

		if (first < naming->segment->lines &&
		    lineset_next(naming->set, (uint32_t)first) < first + held->claim.lines) {
			mtime_note_batch(job->batch_time);
			return naming->visit(job, naming->context, err);
		}
	}
	return 0;
}

int jobs_in_lines(const struct snapshot *snapshot, const struct segment *segment,
		  const struct lineset *set, job_visitor *visit, void *context, struct error *err)
{
	AUTO_CANDIDATES candidates = { snapshot };

	TRY(candidates_from_lines(&candidates, segment, set, err));
	return candidates_follow(&candidates, visit_if_in_lines,
				 &(struct segment_naming){ segment, set, visit, context }, err);
}

struct naming {
	struct selection_probe *probe;
	match_visitor *visit;
	void *context;
};

static int visit_if_named(const struct job *job, void *context, struct error *err)
{
	const struct naming *naming = context;
	struct job_match match;

	TRY(job_match_lines(job, naming->probe, &match, err));
	return match.lines ? job_match_visit(&match, naming->visit, naming->context, err) : 0;
}

/* Only segments that name jobs count. */
static bool is_large(const struct selection *selection)
{
	uint64_t selected = 0;
	uint64_t stored = 0;

	vec_each(segment, &selection->snapshot->segments)
		stored += segment_may_name_jobs(*segment) ? (*segment)->lines : 0;
	for (size_t i = 0; i < selection->spans.len; i++)
		if (segment_may_name_jobs(selection->spans.at[i].segment))
			selected += selection->spans.at[i].lines_end -
				    selection_before(selection, i).lines_end;
	return selected > stored / LARGE_SHARE;
}

int jobs_named(const struct selection *selection, match_visitor *visit, void *context,
	       struct error *err)
{
	AUTO(selection_probe_release) struct selection_probe probe = { selection };
	struct naming naming = { &probe, visit, context };
	AUTO_CANDIDATES candidates = { selection->snapshot };
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	if (is_large(selection))
		return jobs_skim_all(selection->snapshot, visit_if_named, &naming, err);
	for (size_t span = 0; span < selection->spans.len; span++) {
		if (!segment_may_name_jobs(selection->spans.at[span].segment))
			continue;
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(candidates_from_lines(&candidates, scan.segment, &set, err));
	}
	return candidates_follow(&candidates, visit_if_named, &naming, err);
}

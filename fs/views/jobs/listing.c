/* jobs.tsv, jobs-running.tsv, neighbours.tsv and the listing of by-job. */
#include "fs/views/jobs/listing.h"

#include "base/sorter.h"
#include "base/wire.h"
#include "fs/views/cells.h"
#include "fs/views/jobs/job.h"

/* Puts matches in by-job's order, and makes one entry of each job's. */
struct job_listing {
	struct rendering *rendering;
	bool names_only;
	struct sorter *sorter; /* from a job's place to a round, its lines and the text */
	struct buf place, text;
};

static void listing_release(struct job_listing *l)
{
	sorter_free(l->sorter);
	buf_release(&l->place);
	buf_release(&l->text);
}

#define AUTO_LISTING AUTO(listing_release) struct job_listing

static struct job_listing listing_of(struct rendering *rendering, bool names_only)
{
	return (struct job_listing){ rendering, names_only, sorter_new(SORTER_MEMORY) };
}

static void put_job_cells(struct buf *out, const struct job *job)
{
	put_text_cell(out, slice_of(job->name));
	put_text_cell(out, job->facts.texts[JOB_USER]);
	put_text_cell(out, slice_of(state_name(job->facts.state)));
	put_time_cell(out, job->facts.numbers[JOB_START]);
	put_time_cell(out, job->facts.numbers[JOB_END]);
	put_text_cell(out, job->facts.texts[JOB_NODES]);
}

static int add_match(const struct job_match *match, void *context, struct error *err)
{
	struct job_listing *l = context;

	job_place(&l->place, match->job);
	l->text.len = 0;
	put_uint(&l->text, match->round);
	put_uint(&l->text, match->lines);
	if (l->names_only)
		buf_adds(&l->text, match->job->name);
	else
		put_job_cells(&l->text, match->job);
	return sorter_add(l->sorter, buf_slice(&l->place), buf_slice(&l->text), err);
}

static int write_entry(struct job_listing *l, uint64_t lines, struct error *err)
{
	struct buf *out = rendering_text(l->rendering);

	if (l->names_only)
		return rendering_list(l->rendering, NODE_DIR, buf_slice(&l->text), err);
	buf_add(out, buf_slice(&l->text));
	put_integer_cell(out, (int64_t)lines);
	end_row(out);
	return rendering_drain(l->rendering, err);
}

static int listing_write(struct job_listing *l, struct error *err)
{
	struct slice place;
	struct wire value = { 0 };
	int found = sorter_next(l->sorter, &place, &value.in, err);

	if (!l->names_only)
		buf_adds(rendering_text(l->rendering),
			 "job\tuser\tstate\tstart\tend\tnodes\tlines\n");
	while (found > 0) {
		uint64_t counted = UINT64_MAX;
		uint64_t total = 0;

		buf_set(&l->place, place);
		do {
			uint64_t round = get_uint(&value);
			uint64_t lines = get_uint(&value);

			total += round == counted ? 0 : lines;
			counted = round;
			buf_set(&l->text, value.in);
			found = sorter_next(l->sorter, &place, &value.in, err);
		} while (found > 0 && slice_eq(place, buf_slice(&l->place)));
		TRY(found);
		TRY(write_entry(l, total, err));
	}
	return found;
}

int node_jobs(const struct node *dir, match_visitor *visit, void *context, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(dir, &selection, err));
	return jobs_named(selection, visit, context, err);
}

static int list_job(const struct job *job, void *rendering, struct error *err)
{
	return rendering_list(rendering, NODE_DIR, slice_of(job->name), err);
}

static int write_named(const struct node *node, struct rendering *rendering, bool names_only,
		       struct error *err)
{
	AUTO_LISTING l = listing_of(rendering, names_only);

	TRY(node_jobs(node, add_match, &l, err));
	return listing_write(&l, err);
}

int jobs_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	return dir->query ? write_named(dir, rendering, true, err)
			  : jobs_each(dir->snapshot, list_job, rendering, err);
}

static int named_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	return write_named(node, rendering, false, err);
}

static int running_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_LISTING l = listing_of(rendering, false);
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(node, &selection, err));
	TRY(jobs_running(selection, node->options->job_slack, add_match, &l, err));
	return listing_write(&l, err);
}

static int neighbours_render(const struct node *node, struct rendering *rendering,
			     struct error *err)
{
	AUTO_LISTING l = listing_of(rendering, false);

	TRY(jobs_beside(node->snapshot, node->data, add_match, &l, err));
	return listing_write(&l, err);
}

const struct node_type jobs_named_file = { NODE_FILE, .render = named_render };
const struct node_type jobs_running_file = { NODE_FILE, .render = running_render };
const struct node_type job_neighbours_file = { NODE_FILE, .render = neighbours_render };

/* ranks.tsv: each rank's first error in the job's last failure, the root first. */
#include "base/cancel.h"
#include "fs/views/cells.h"
#include "fs/views/jobs/why.h"

struct rank_rows {
	struct rendering *rendering;
	struct evidence evidence;
	struct verdict verdict;
	struct buf scratch;
};

static void rank_rows_release(struct rank_rows *r)
{
	verdict_release(&r->verdict);
	evidence_release(&r->evidence);
	buf_release(&r->scratch);
}

/* A silent rank has no cause and no clue. */
static int put_row(struct rank_rows *r, int32_t rank, struct slice host, const char *role,
		   enum cause cause, const struct clue *clue, struct error *err)
{
	struct buf *out = rendering_text(r->rendering);

	put_integer_cell(out, rank == NO_RANK ? JOB_UNKNOWN : rank);
	put_text_cell(out, host);
	put_time_cell(out, clue ? clue->time : TIME_NONE);
	put_text_cell(out, slice_of(role));
	put_text_cell(out, slice_of(clue ? cause_name(cause) : ""));
	r->scratch.len = 0;
	if (clue)
		clue_add_origin(&r->scratch, clue);
	put_text_cell(out, buf_slice(&r->scratch));
	put_text_cell(out, clue ? clue->text : S(""));
	end_row(out);
	return rendering_drain(r->rendering, err);
}

/* Gives the root's rank. The root may be a node's line, or come from a process without a rank. */
static int put_root(struct rank_rows *r, int32_t *rank, struct error *err)
{
	struct verdict *v = &r->verdict;
	struct slice host = v->root.host;

	if (v->root_clue->origin == FROM_OUTPUT) {
		struct printed_line line = printed_line_of(v->root_clue->text, &r->scratch);

		*rank = rank_in_line(&line);
		if (v->root.cause == CAUSE_COLLECTIVE_TIMEOUT)
			host = ranks_host_of(&v->ranks, *rank);
	}
	return put_row(r, *rank, host, "root", v->root.cause, v->root_clue, err);
}

enum rank_role { RANK_ROOT, RANK_SILENT, RANK_CONSEQUENCE, RANK_ROLES };

/* Ranks that each ran into the same error are all roots. */
static enum rank_role role_of(const struct verdict *v, const struct rank_entry *entry)
{
	if (!entry->place.len)
		return RANK_SILENT;
	return entry->role != ROLE_CONSEQUENCE && entry->cause == v->root.cause &&
			       v->root_clue->origin == FROM_OUTPUT
		       ? RANK_ROOT
		       : RANK_CONSEQUENCE;
}

static int put_ranks(struct rank_rows *r, enum rank_role role, int32_t root, struct error *err)
{
	static const char *const names[RANK_ROLES] = { "root", "silent", "consequence" };
	struct rank_table *table = &r->verdict.ranks;
	int32_t count = (int32_t)ranks_count(table);

	for (int32_t rank = 0; rank < count; rank++) {
		struct rank_entry entry = (size_t)rank < table->ranks.len
						  ? table->ranks.at[rank]
						  : (struct rank_entry){ 0 };
		struct clue *clue;

		if (rank == root || role_of(&r->verdict, &entry) != role)
			continue;
		TRY(cancel_check(err));
		TRY(evidence_read_printed(&r->evidence, entry.place, &clue, err));
		TRY(put_row(r, rank, ranks_host_of(table, rank), names[role], entry.cause, clue,
			    err));
	}
	return 0;
}

static int ranks_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(rank_rows_release) struct rank_rows r = { rendering, { { node->snapshot } } };
	const struct job *job = node->data;
	int32_t root = NO_RANK;

	buf_adds(rendering_text(rendering), "rank\thost\ttime\trole\tcause\torigin\ttext\n");
	if (job->group)
		return 0;
	TRY(job_explain_last(&r.evidence, job, &r.verdict, err));
	if (!r.verdict.failure.proof || !r.verdict.root_clue ||
	    r.verdict.root.cause <= CAUSE_RUNNING)
		return 0;
	TRY(put_root(&r, &root, err));
	for (enum rank_role role = 0; role < RANK_ROLES; role++)
		if (role != RANK_SILENT || verdict_has_waiting_ranks(&r.verdict))
			TRY(put_ranks(&r, role, root, err));
	return 0;
}

const struct node_type job_ranks_file = { NODE_FILE, .render = ranks_render };

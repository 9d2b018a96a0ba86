/* `anomalies.tsv`: a selection's templates, by the highest score among their lines. */
#include "base/parallel_for.h"
#include "db/catalog/templates.h"
#include "fs/views/cells.h"
#include "fs/views/selection.h"
#include "language/normal_scores.h"
#include "query/group_counts.h"

struct anomaly_ranking {
	const struct selection *selection;
	const struct scoring *scoring;
	struct anomaly_worker {
		struct scan scan;
		struct scorer *scorer;
		uint32_t *highest; /* by template */
	} members[PARALLEL_THREADS];
};

struct anomaly {
	uint32_t score, id;
	uint64_t lines;
};

static void ranking_release(struct anomaly_ranking *r)
{
	for (struct anomaly_worker *m = r->members; m < r->members + PARALLEL_THREADS; m++) {
		scan_release(&m->scan);
		scorer_free(m->scorer);
		free(m->highest);
	}
}

static int score_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct anomaly_ranking *r = context;
	struct anomaly_worker *m = &r->members[member];
	struct lineset set;

	if (!m->scorer) {
		m->scan.snapshot = r->selection->snapshot;
		m->scorer = scorer_new(r->scoring);
		m->highest = xcalloc(m->scan.snapshot->template_count + 1, sizeof(*m->highest));
	}
	TRY(selection_span(r->selection, span, &m->scan, &set, err));
	lineset_each(line, &set) {
		uint32_t score;
		uint32_t id;

		TRY(scorer_line(m->scorer, &m->scan, line, &score, err));
		TRY(scan_template(&m->scan, line, &id, err));
		m->highest[id] = MAX(m->highest[id], score);
	}
	return 0;
}

static uint32_t highest_score(const struct anomaly_ranking *r, uint32_t id)
{
	uint32_t score = 0;

	for (const struct anomaly_worker *m = r->members; m < r->members + PARALLEL_THREADS; m++)
		score = m->highest ? MAX(score, m->highest[id]) : score;
	return score;
}

static int most_suspect_first(const void *left, const void *right)
{
	const struct anomaly *a = left;
	const struct anomaly *b = right;

	if (a->score != b->score)
		return COMPARE(b->score, a->score);
	return a->lines != b->lines ? COMPARE(a->lines, b->lines) : COMPARE(a->id, b->id);
}

static int write_rows(const struct anomaly_ranking *r, const struct group_table *rows,
		      struct rendering *rendering, struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;
	AUTO_FREE VEC(struct anomaly) ranked = { 0 };
	struct buf *out = rendering_text(rendering);

	TRY(templates_get(r->selection->snapshot, &templates, err));
	for (uint32_t id = 1; id < rows->len; id++)
		if (rows->at[id].lines)
			vec_push(&ranked,
				 (struct anomaly){ highest_score(r, id), id, rows->at[id].lines });
	vec_sort(&ranked, most_suspect_first);
	buf_adds(out, "score\tid\tlines\tfirst\tlast\ttemplate\n");
	vec_each(anomaly, &ranked) {
		score_print(out, anomaly->score);
		buf_addc(out, '\t');
		put_integer_cell(out, anomaly->id);
		put_integer_cell(out, (int64_t)anomaly->lines);
		put_time_cell(out, rows->at[anomaly->id].first);
		put_time_cell(out, rows->at[anomaly->id].last);
		put_text_cell(out, template_text(templates, anomaly->id));
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static int anomalies_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;
	AUTO_DROP struct scoring *scoring = NULL;
	AUTO_GROUP_COUNTS groups = { GROUP_BY_TEMPLATE | GROUP_WITH_TIMES };

	TRY(node_selection(node, &selection, err));
	if (selection->spans.len)
		TRY(scoring_get(node->snapshot, &scoring, err));

	AUTO(ranking_release) struct anomaly_ranking r = { selection, scoring };

	TRY(parallel_for(0, selection->spans.len, score_span, &r, err));
	TRY(group_counts_run(&groups, selection, err));
	return write_rows(&r, &groups.templates, rendering, err);
}

const struct node_type anomalies_type = { NODE_FILE, .render = anomalies_render };

/* `scores`: one number for each line. All are as wide, so sizes cost no scoring. */
#include "fs/views/rows.h"
#include "language/normal_scores.h"

struct scores {
	struct scorer *scorer;
};

static void scores_release(void *state)
{
	scorer_free(((struct scores *)state)->scorer);
}

static int score_write(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	struct scores *scores = w->state;
	uint32_t score;

	if (!scores->scorer)
		scores->scorer = scorer_new(w->basis);
	TRY(scorer_line(scores->scorer, &w->scan, line, &score, err));
	score_print(out, score);
	buf_addc(out, '\n');
	return 0;
}

static int score_measure(struct row_writer *w, UNUSED const struct lineset *set,
			 UNUSED uint32_t page, const uint32_t **sizes, UNUSED struct error *err)
{
	for (size_t i = 0; i < PAGE_LINES; i++)
		w->sizes[i] = SCORE_WIDTH + 1;
	*sizes = w->sizes;
	return 0;
}

static int scores_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct row_format format = { "scores", sizeof(struct scores), scores_release,
						  score_write, score_measure };
	AUTO_DROP struct scoring *scoring = NULL;

	TRY(scoring_get(node->snapshot, &scoring, err));

	const struct language *language = scoring->language;
	struct rows_basis basis = { scoring, language->digest,
				    normal_cost(scoring->normal) + language->normal.len };

	return rows_open_with(node, &format, basis, out, err);
}

const struct node_type scores_type = { NODE_FILE, .open = scores_open };

#include "metrics/row_groups.h"

/* Each column has its own seed. Those of labels and metrics follow from their names' indices. */
enum { HOST_SEED, JOB_SEED, NAME_SEEDS, FIRST_SLOTS = 256, LOOK_AHEAD = 16 };

struct group_slot {
	uint64_t hash;
	uint32_t group_plus_one;
};

void row_groups_release(struct row_groups *g)
{
	row_groups_clear(g);
	vec_release(&g->hashes);
	vec_release(&g->text_hashes);
}

void row_groups_clear(struct row_groups *g)
{
	free(TAKE(g->slots));
	g->slot_count = g->count = 0;
}

/* With `only_gaps` the texts are a metric's forms, and those of numbers count for nothing. */
static void add_texts(struct row_groups *g, const struct value_columns *c,
		      const struct packed_texts *column, uint64_t seed, bool only_gaps)
{
	const struct packed_integers ids = column->ids;
	uint64_t any = 0;

	g->text_hashes.len = 0;
	for (size_t i = 0; i < (size_t)1 << ids.width; i++) {
		struct slice text = c->texts.at[column->first + i];
		bool counts = i < column->count && (!only_gaps || form_is_missing(text));

		vec_push(&g->text_hashes, counts ? slice_hash(text, seed) : 0);
		any |= *vec_last(&g->text_hashes);
	}
	if (!ids.width)
		g->common += any;
	for (size_t row = 0, rows = c->rows; ids.width && any && row < rows; row++)
		g->hashes.at[row] += g->text_hashes.at[packed_at(&ids, row)];
}

void row_groups_start(struct row_groups *g, const struct value_columns *c)
{
	g->common = 0;
	vec_reserve(&g->hashes, c->rows);
	memset(g->hashes.at, 0, c->rows * sizeof(uint64_t));
	add_texts(g, c, &c->hosts, HOST_SEED, false);
	add_texts(g, c, &c->jobs, JOB_SEED, false);
}

void row_groups_by_label(struct row_groups *g, const struct value_columns *c,
			 const struct packed_texts *label)
{
	add_texts(g, c, label, NAME_SEEDS + label->name, false);
}

uint64_t row_label_hash(const struct value_columns *c, const struct packed_texts *label, size_t row)
{
	return slice_hash(packed_text(c, label, row), NAME_SEEDS + label->name);
}

void row_groups_by_gaps(struct row_groups *g, const struct value_columns *c,
			const struct packed_numbers *metric)
{
	add_texts(g, c, &metric->forms, NAME_SEEDS + metric->forms.name, true);
}

void row_groups_by_number(struct row_groups *g, const struct value_columns *c,
			  const struct packed_numbers *metric)
{
	for (size_t row = 0; row < c->rows; row++) {
		int64_t digits = packed_at(&metric->digits, row);

		g->hashes.at[row] += slice_hash((struct slice){ (char *)&digits, sizeof(digits) },
						row_label_hash(c, &metric->forms, row));
	}
}

void row_groups_by_sign(struct row_groups *g, const struct value_columns *c,
			const struct packed_numbers *metric)
{
	const struct packed_integers digits = metric->digits;

	if (digits.least > 0) /* a missing value has the digits 0 */
		return;

	uint64_t zero = slice_hash(S("0"), NAME_SEEDS + metric->forms.name);
	uint64_t negative = slice_hash(S("-"), NAME_SEEDS + metric->forms.name);

	row_groups_by_gaps(g, c, metric);
	for (size_t row = 0, rows = c->rows; row < rows; row++)
		if (packed_at(&digits, row) <= 0)
			g->hashes.at[row] += packed_at(&digits, row) ? negative : zero;
}

static inline struct group_slot *probe(const struct row_groups *g, uint64_t hash)
{
	for (size_t at = hash;; at++) {
		struct group_slot *slot = &g->slots[at & (g->slot_count - 1)];

		if (slot->hash == hash || !slot->group_plus_one)
			return slot;
	}
}

static void grow(struct row_groups *g)
{
	AUTO_FREE struct group_slot *old = g->slots;
	size_t old_count = g->slot_count;

	g->slot_count = MAX(4 * old_count, FIRST_SLOTS);
	g->slots = xrealloc(NULL, g->slot_count, sizeof(*old));
	memset(g->slots, 0, g->slot_count * sizeof(*old));
	for (size_t i = 0; old && i < old_count; i++)
		if (old[i].group_plus_one)
			*probe(g, old[i].hash) = old[i];
}

inline uint32_t row_groups_find(struct row_groups *g, uint64_t hash)
{
	if (!g->slots || g->count >= g->slot_count / 2)
		grow(g);

	struct group_slot *slot = probe(g, hash);

	if (!slot->group_plus_one)
		*slot = (struct group_slot){ hash, ++g->count };
	return slot->group_plus_one - 1;
}

void row_groups_find_rows(struct row_groups *g, const uint32_t *rows, size_t count, uint32_t *out)
{
	for (size_t i = 0; i < count; i++) {
		if (g->slots && i + LOOK_AHEAD < count)
			__builtin_prefetch(
				&g->slots[row_hash(g, rows[i + LOOK_AHEAD]) & (g->slot_count - 1)]);
		out[i] = row_groups_find(g, row_hash(g, rows[i]));
	}
}

#include "stats/tally.h"

#include "base/intern.h"
#include "base/sorter.h"
#include "stats/sort_key.h"

enum { HELD_BYTES = 16 << 20, BYTES_PER_NAME = 48 };

struct tally {
	struct interner names;
	VEC(struct tally_row) rows;
	struct sorter *spilled; /* earlier rows, by name */
	struct sorter *ranked;  /* the result, once it is read */
	struct buf key, value;
};

struct tally *tally_new(void)
{
	return NEW(struct tally);
}

void tally_free(struct tally *t)
{
	intern_release(&t->names);
	vec_release(&t->rows);
	sorter_free_p(&t->spilled);
	sorter_free_p(&t->ranked);
	buf_release(&t->key);
	buf_release(&t->value);
	free(t);
}

static struct slice row_bytes(const struct tally_row *row)
{
	return (struct slice){ (const char *)row, sizeof(*row) };
}

static int spill(struct tally *t, struct error *err)
{
	if (!t->spilled)
		t->spilled = sorter_new(SORTER_MEMORY);
	for (uint32_t id = 0; id < t->rows.len; id++)
		TRY(sorter_add(t->spilled, intern_text(&t->names, id), row_bytes(&t->rows.at[id]),
			       err));
	intern_clear(&t->names);
	t->rows.len = 0;
	return 0;
}

int tally_add(struct tally *t, struct slice name, struct tally_row row, struct error *err)
{
	uint32_t id = intern(&t->names, name);

	if (id == t->rows.len)
		vec_push(&t->rows, TALLY_NOTHING);
	tally_row_add(&t->rows.at[id], row);
	return t->names.text.len + t->rows.len * BYTES_PER_NAME > HELD_BYTES ? spill(t, err) : 0;
}

static int rank(struct tally *t, struct slice name, const struct tally_row *row, struct error *err)
{
	if (!row->count)
		return 0;
	t->key.len = 0;
	put_fixed(&t->key, ~row->count, 5);
	put_name_key(&t->key, name);
	buf_set(&t->value, row_bytes(row));
	buf_add(&t->value, name);
	return sorter_add(t->ranked, buf_slice(&t->key), buf_slice(&t->value), err);
}

static int rank_spilled(struct tally *t, struct error *err)
{
	struct tally_row sum = TALLY_NOTHING;
	AUTO_BUF current = { 0 };
	struct slice name;
	struct slice bytes;
	int found;

	TRY(spill(t, err));
	while ((found = sorter_next(t->spilled, &name, &bytes, err)) > 0) {
		struct tally_row row;

		if (!slice_eq(name, buf_slice(&current))) {
			TRY(rank(t, buf_slice(&current), &sum, err));
			buf_set(&current, name);
			sum = TALLY_NOTHING;
		}
		memcpy(&row, bytes.ptr, sizeof(row));
		tally_row_add(&sum, row);
	}
	return found < 0 ? found : rank(t, buf_slice(&current), &sum, err);
}

int tally_next(struct tally *t, struct slice *name, struct tally_row *out, struct error *err)
{
	struct slice key;

	if (!t->ranked) {
		t->ranked = sorter_new(SORTER_MEMORY);
		if (t->spilled)
			TRY(rank_spilled(t, err));
		for (uint32_t id = 0; id < t->rows.len; id++)
			TRY(rank(t, intern_text(&t->names, id), &t->rows.at[id], err));
	}

	int found = sorter_next(t->ranked, &key, name, err);

	if (found > 0)
		memcpy(out, slice_take(name, sizeof(*out)).ptr, sizeof(*out));
	return found;
}

#include "db/catalog/name_list.h"

#include "db/codec/pack.h"

static int damaged(const struct txn *txn, enum space space, struct error *err)
{
	return env_damaged(txn->env,
			   space == SPACE_HOSTS ? "the list of hosts" : "the list of templates",
			   err);
}

int name_list_get(struct txn *txn, enum space space, uint64_t known, struct buf *out,
		  struct error *err)
{
	struct wire in = { 0 };

	TRY(txn_get(txn, space, (struct db_key){ known }, &in.in, err));
	out->len = 0;
	pack_get(&in, out);
	return in.bad || !slice_ends(buf_slice(out), S("\n")) ? damaged(txn, space, err) : 0;
}

int name_list_load(struct txn *txn, enum space space, uint64_t count, struct interner *names,
		   struct error *err)
{
	enum { PLAUSIBLE = 1 << 20 };
	AUTO_BUF text = { 0 };
	uint32_t ids[INTERN_AT_ONCE];

	intern_reserve(names, MIN(count, PLAUSIBLE));
	for (uint32_t known; (known = intern_count(names)) < count;) {
		TRY(name_list_get(txn, space, known, &text, err));
		for (struct slice rest = buf_slice(&text); rest.len;)
			intern_lines(names, &rest, ids);
		if (intern_count(names) == known)
			return damaged(txn, space, err);
	}
	return 0;
}

void name_list_put(struct changes *changes, enum space space, const struct interner *names,
		   uint64_t *stored)
{
	AUTO_BUF value = { 0 };

	if (intern_count(names) <= *stored)
		return;
	pack_put(&value,
		 slice_from(buf_slice(&names->text), *stored ? names->ends.at[*stored - 1] : 0),
		 false);
	changes_put(changes, space, (struct db_key){ *stored }, buf_slice(&value));
	*stored = intern_count(names);
}

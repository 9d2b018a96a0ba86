#include "db/name_list.h"

#include "db/pack.h"

int name_list_load(struct txn *txn, enum space space, uint64_t count, struct interner *names,
		   struct error *err)
{
	AUTO_BUF text = { 0 };

	for (uint32_t known; (known = intern_count(names)) < count;) {
		struct wire in = { 0 };
		struct slice name;

		TRY(txn_get(txn, space, (struct key){ known }, &in.in, err));
		text.len = 0;
		pack_get(&in, &text);
		for (struct slice rest = buf_slice(&text); slice_cut(&rest, '\n', &name);)
			intern(names, name);
		if (in.bad || intern_count(names) == known)
			return env_damaged(txn->env,
					   space == SPACE_HOSTS ? "the list of hosts"
								: "the list of templates",
					   err);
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
	changes_put(changes, space, (struct key){ *stored }, buf_slice(&value));
	*stored = intern_count(names);
}

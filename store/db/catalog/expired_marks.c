#include "db/catalog/expired_marks.h"

#include "base/wire.h"
#include "db/snapshot/volume.h"

/* In SPACE_FILES, after the pages of files and origins. */
struct db_key expired_key(uint32_t source, uint32_t file)
{
	return (struct db_key){ (uint64_t)1 << 32 | source, file };
}

void expired_release(struct expired *expired)
{
	vec_release(&expired->marks);
}

void expired_put(struct changes *changes, uint32_t source, uint32_t file,
		 const struct expired *expired)
{
	AUTO_BUF value = { 0 };

	put_uint(&value, expired->lines);
	vec_each(mark, &expired->marks) {
		put_uint(&value, mark->number);
		put_fixed(&value, mark->hash, sizeof(mark->hash));
	}
	changes_put(changes, SPACE_FILES, expired_key(source, file), buf_slice(&value));
}

int expired_get(const struct snapshot *snapshot, uint32_t source, uint32_t file,
		struct expired *out, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));

	int found = txn_get(&txn, SPACE_FILES, expired_key(source, file), &in.in, err);

	if (found <= 0)
		return found;
	out->lines = get_uint(&in);
	while (in.in.len) {
		struct expired_mark mark = { get_uint(&in) };

		mark.hash = (uint32_t)get_fixed(&in, sizeof(mark.hash));
		vec_push(&out->marks, mark);
	}
	return in.bad ? env_damaged(txn.env, "the list of files", err) : 0;
}

bool expired_count(struct expired *expired, uint64_t number)
{
	uint64_t before = expired->lines++;

	return !(before & expired->lines) || !expired->marks.len ||
	       number < expired->marks.at[0].number;
}

static int compare_marks(const void *a, const void *b)
{
	return COMPARE(((const struct expired_mark *)a)->number,
		       ((const struct expired_mark *)b)->number);
}

void expired_mark(struct expired *expired, uint64_t number, struct slice line)
{
	vec_push(&expired->marks, (struct expired_mark){ number, expired_hash(line) });
	vec_sort(&expired->marks, compare_marks);
}

#include "db/catalog/learned.h"

#include "base/escape.h"
#include "base/mtime_inputs.h"
#include "base/units.h"
#include "db/codec/pack.h"
#include "db/snapshot/volume.h"

void learned_release(struct learned *learned)
{
	buf_release(&learned->from);
	buf_release(&learned->file);
	for (int i = 0; i < LEARNED_PARTS; i++)
		buf_release(&learned->parts[i]);
}

static struct db_key part_key(unsigned part)
{
	return (struct db_key){ META_LEARNED, part + 1 };
}

void learned_put(struct changes *changes, const struct learned *learned, int64_t batch_time)
{
	AUTO_BUF value = { 0 };
	uint64_t digest = 0;

	for (unsigned i = 0; i < LEARNED_PARTS; i++, value.len = 0) {
		digest = slice_hash(buf_slice(&learned->parts[i]), digest);
		pack_put(&value, buf_slice(&learned->parts[i]), false);
		changes_put(changes, SPACE_META, part_key(i), buf_slice(&value));
	}
	put_int(&value, batch_time);
	put_text(&value, buf_slice(&learned->from));
	put_uint(&value, learned->lines);
	put_text(&value, buf_slice(&learned->file));
	put_uint(&value, learned->pieces);
	put_fixed(&value, digest, sizeof(digest));
	changes_put(changes, SPACE_META, (struct db_key){ META_LEARNED }, buf_slice(&value));
}

int learned_get(const struct snapshot *snapshot, unsigned parts, struct learned *out,
		struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));

	int found = txn_get(&txn, SPACE_META, (struct db_key){ META_LEARNED }, &in.in, err);

	if (found <= 0)
		return found;
	out->batch_time = get_int(&in);
	mtime_note_batch(out->batch_time);
	buf_set(&out->from, get_text(&in));
	out->lines = get_uint(&in);
	buf_set(&out->file, get_text(&in));
	out->pieces = get_uint(&in);
	out->digest = get_fixed(&in, sizeof(out->digest));
	for (unsigned i = 0; i < parts && !in.bad; i++) {
		in.in = S("");
		TRY(txn_get(&txn, SPACE_META, part_key(i), &in.in, err));
		out->parts[i].len = 0;
		pack_get(&in, &out->parts[i]);
	}
	return in.bad ? env_damaged(snapshot_ledger(snapshot), "what was learned", err) : 1;
}

void learned_describe(const struct learned *learned, struct buf *out)
{
	buf_printf(out, "from %s line%s of ", human_count(learned->lines).text,
		   plural(learned->lines));
	escape_terminal(out, buf_slice(&learned->from));
	buf_printf(out, ", with %s piece%s%s", human_count(learned->pieces).text,
		   plural(learned->pieces), learned->file.len ? " of " : "");
	escape_terminal(out, buf_slice(&learned->file));
}

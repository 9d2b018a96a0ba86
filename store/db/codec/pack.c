#include "db/codec/pack.h"

#include <zstd.h>

#include "base/per_thread.h"
#include "db/codec/limits.h"

enum { LEVEL = 3, LEAST_SAVING = 1024, LARGEST = 1 << 30 };

struct contexts {
	ZSTD_CCtx *compress;
	ZSTD_DCtx *decompress;
	struct buf scratch;
};

static void *contexts_new(void)
{
	return NEW(struct contexts);
}

static void contexts_free(void *pointer)
{
	struct contexts *c = pointer;

	ZSTD_freeCCtx(c->compress);
	ZSTD_freeDCtx(c->decompress);
	buf_release(&c->scratch);
	free(c);
}

static struct per_thread thread_contexts = { contexts_new, contexts_free };

/* Empty unless it saves a sixteenth and a kilobyte, which is about what decompressing is worth. */
static struct slice compress(struct slice bytes)
{
	struct contexts *c = per_thread_get(&thread_contexts);
	size_t room = ZSTD_compressBound(bytes.len);

	if (!c->compress && !(c->compress = ZSTD_createCCtx()))
		out_of_memory();

	char *out = buf_room(&c->scratch, room);
	size_t n = ZSTD_compressCCtx(c->compress, out, room, bytes.ptr, bytes.len, LEVEL);

	return !ZSTD_isError(n) && n + MAX(bytes.len / 16, LEAST_SAVING) < bytes.len
		       ? (struct slice){ out, n }
		       : S("");
}

void pack_put(struct buf *out, struct slice bytes, bool plain)
{
	struct slice packed = !plain && bytes.len > LEAST_SAVING ? compress(bytes) : S("");

	put_uint(out, bytes.len << 1 | (packed.len > 0));
	if (packed.len)
		put_text(out, packed);
	else
		buf_add(out, bytes);
}

void pack_get(struct wire *in, struct buf *out)
{
	uint64_t head = get_uint(in);
	uint64_t size = head >> 1;

	in->bad |= size > LARGEST;
	if (in->bad)
		return;
	buf_room(out, size + TEXT_SLACK);
	if (!(head & 1)) {
		buf_add(out, get_bytes(in, size));
		return;
	}

	struct contexts *c = per_thread_get(&thread_contexts);
	struct slice packed = get_text(in);

	if (!c->decompress && !(c->decompress = ZSTD_createDCtx()))
		out_of_memory();
	if (ZSTD_decompressDCtx(c->decompress, out->at + out->len, size, packed.ptr, packed.len) !=
	    size)
		in->bad = true;
	else
		out->len += size;
}

/* Gives a node's bytes: renders files and listings, and keeps them in the cache. */
#include "base/cancel.h"
#include "base/escape.h"
#include "base/memory_limit.h"
#include "db/snapshot/cached.h"
#include "fs/node.h"
#include "query/removal_mtime.h"

/*
 * A rendering above the first size waits for its readers in a temporary file. While memory is
 * tight, so does one above the second.
 */
enum { LARGE_RENDERING = 1 << 20, SMALL_RENDERING = 32 << 10 };

/* A finished rendering. A listing's entries are a kind, a length and a name. */
struct written {
	struct content content;
	struct rendering rendering;
};

void rendering_release(struct rendering *rendering)
{
	spool_release(&rendering->spool);
}

int rendering_drain(struct rendering *rendering, struct error *err)
{
	enum { CHECK_BYTES = 128 << 10 };

	TRY(spool_drain(&rendering->spool, err));
	if (spool_size(&rendering->spool) < rendering->next_check)
		return 0;
	rendering->next_check = spool_size(&rendering->spool) + CHECK_BYTES;
	return cancel_check(err);
}

int rendering_list(struct rendering *rendering, enum node_kind kind, struct slice value,
		   struct error *err)
{
	struct buf *out = rendering_text(rendering);
	size_t start = out->len;

	buf_addc(out, (char)kind);
	buf_addc(out, 0);
	escape_name(out, value);

	struct slice name = slice_from(buf_slice(out), start + 2);

	out->at[start + 1] = (char)name.len;
	if (!rendering->cut_name.len)
		return rendering_drain(rendering, err);
	out->len = start;
	if (slice_eq(name, rendering->cut_name))
		buf_set(out, value);
	return 0;
}

static int list_entries(const struct node *dir, struct rendering *rendering, struct error *err)
{
	for (const struct node_type *type = dir->type; type; type = type->base) {
		for (const struct entry *e = type->entries; e && e->name; e++) {
			bool shown = !e->unlisted && entry_named(dir->type, slice_of(e->name)) == e;
			int exists = shown && e->enter ? entry_exists(e, dir, err) : shown;

			TRY(exists);
			if (exists)
				TRY(rendering_list(rendering, e->type->kind, slice_of(e->name),
						   err));
		}
	}
	return 0;
}

int rendering_read(const struct rendering *rendering, uint64_t offset, size_t wanted,
		   struct buf *out, struct error *err)
{
	size_t n = MIN(wanted, spool_size(&rendering->spool) - offset);

	TRY(spool_read(&rendering->spool, offset, buf_room(out, n), n, err));
	out->len += n;
	return 0;
}

static int written_fill(const struct content *content, UNUSED void *state, uint64_t offset,
			size_t wanted, struct buf *out, uint64_t *start, struct error *err)
{
	*start = offset;
	return rendering_read(&((const struct written *)content)->rendering, offset, wanted, out,
			      err);
}

static size_t written_cost(const struct content *content)
{
	const struct spool *spool = &((const struct written *)content)->rendering.spool;

	/* Charging for a file bounds the descriptors that the cache holds. */
	return sizeof(struct written) + spool_cost(spool) + (spool->spilled ? LARGE_RENDERING : 0);
}

static void written_free(void *object)
{
	rendering_release(&((struct written *)object)->rendering);
	free(object);
}

int node_render(const struct node *node, struct content **out, struct error *err)
{
	static const struct content_type type = { .fill = written_fill, .cost = written_cost };
	AUTO_DROP struct written *w = NEW(struct written);

	shared_init(&w->content.shared, written_free);
	w->content.type = &type;
	TRY(list_entries(node, &w->rendering, err));
	if (node->type->render)
		TRY(node->type->render(node, &w->rendering, err));
	w->content.mark.size = spool_size(&w->rendering.spool);
	if (node->type->kind != NODE_DIR)
		TRY(spool_digest(&w->rendering.spool, &w->content.mark.digest, err));
	if (w->content.mark.size > LARGE_RENDERING ||
	    (w->content.mark.size > SMALL_RENDERING && memory_is_tight()))
		spool_park(&w->rendering.spool);
	*out = &TAKE(w)->content;
	return 0;
}

/* The lines whose removal may concern the node's content, or NULL for all. */
static const struct removal_scope *scope_of(const struct node *node)
{
	const struct node *dir = node->parent;

	if (!dir || !dir->scope.since)
		return NULL;

	const struct entry *entry = entry_named(dir->type, slice_of(strrchr(node->path, '/') + 1));

	return entry && !entry->unlisted ? &dir->scope : NULL;
}

/* Runs the view, and gives the content the time of what that and the node's lookup read. */
static int make_content(const struct node *node, struct content **out, struct error *err)
{
	AUTO_DROP struct content *content = NULL;
	MTIME_RECORD;

	mtime_note(node->inputs);
	TRY((node->type->open ? node->type->open : node_render)(node, &content, err));
	if (mtime_recorded().unseen_removals && node->type->kind == NODE_FILE)
		TRY(mtime_note_removals(node->snapshot, scope_of(node), err));
	else
		mtime_note_erasures(node->snapshot, scope_of(node));
	if (!node->type->is_bare_text)
		mtime_note_batch(mtime_recorded().reread_time);
	content->batch_time = mtime_recorded().batch_time;
	*out = TAKE(content);
	return 0;
}

int node_content(const struct node *node, struct content **out, struct error *err)
{
	AUTO_CACHED place = cached_in(node->snapshot, CACHED_CONTENT, node->path);
	AUTO_DROP struct content *content = cached_get(&place);

	if (!content) {
		TRY(make_content(node, &content, err));
		if (node->type->kind != NODE_LINK) /* a link may depend on the time of day */
			cached_put(&place, content, content->type->cost(content));
	}
	*out = TAKE(content);
	return 0;
}

bool content_continues(const struct content *content, struct mark earlier)
{
	if (earlier.size == content->mark.size)
		return earlier.digest == content->mark.digest;
	return content->grows && earlier.size < content->mark.size &&
	       (!earlier.size || content->type->continues(content, earlier));
}

int64_t content_mtime(const struct content *content, int64_t now)
{
	int64_t settled = content->batch_time + SETTLING_SECONDS;

	return now >= settled ? settled : content->batch_time;
}

int content_fill(const struct content *content, void *state, uint64_t offset, size_t wanted,
		 struct buf *out, struct error *err)
{
	uint64_t end = offset + MIN(wanted, content->mark.size - offset);
	uint64_t first = offset;

	for (uint64_t at = offset, start; at < end;) {
		size_t had = out->len;

		TRY(content->type->fill(content, state, at, end - at, out, &start, err));
		if (start + (out->len - had) <= at || (at > offset && start != at))
			return error_set(err, EIO, "a view disagrees with its size");
		first = MIN(first, start);
		at = start + (out->len - had);
	}
	return (int)(offset - first);
}

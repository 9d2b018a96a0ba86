/* Requests that list directories. */
#include "fs/fuse/adapter.h"

/* Offsets 0 and 1 are "." and "..", and the cursor's offsets follow. */
enum { DOT_ENTRIES = 2 };

/* A reply while it is filled. */
struct listing_batch {
	struct request *r;
	bool plus; /* with attributes */
	size_t limit;
	struct buf entries, name;
	VEC(struct inode *) entered; /* each counts as a lookup, if the reply arrives */
};

static void batch_release(struct listing_batch *b)
{
	buf_release(&b->entries);
	buf_release(&b->name);
	vec_release(&b->entered);
}

/* The entry's length. It is written only if that is at most `room`. */
static size_t encode(struct listing_batch *b, const struct fuse_entry_param *entry, uint64_t next,
		     size_t room)
{
	char *out = buf_room(&b->entries, room + 1);
	const char *name = buf_string(&b->name);

	if (b->plus)
		return fuse_add_direntry_plus(b->r->req, out, room, name, entry, (off_t)next);
	return fuse_add_direntry(b->r->req, out, room, name, &entry->attr, (off_t)next);
}

/* Adds an entry if it fits. Files get no attributes, so that a plain `ls` computes no size. */
static bool add(struct listing_batch *b, struct listed item, uint64_t number, uint64_t next)
{
	struct adapter *adapter = b->r->adapter;
	struct fuse_entry_param entry = { .attr = { .st_ino = number,
						    .st_mode = mode_of(item.kind) } };
	size_t room = b->limit - b->entries.len;

	buf_set(&b->name, item.name);
	if (encode(b, &entry, next, 0) > room)
		return false;
	/* On a shared mount neither do directories, as each would need its owner. */
	if (b->plus && item.kind == NODE_DIR && next > DOT_ENTRIES &&
	    !adapter->options->allow_other) {
		struct node_sighting seen = { .kind = NODE_DIR };
		struct inode *child = inodes_enter(adapter->inodes, b->r->inode, item.name, &seen);

		vec_push(&b->entered, child);
		entry = entry_of(adapter, child, NULL);
	}

	size_t len = encode(b, &entry, next, room);

	b->entries.len += len;
	return true;
}

static int fill(struct listing_batch *b, struct handle *handle, uint64_t offset)
{
	const struct inode *dir = b->r->inode;
	struct listed item;

	/* Not at opendir, which many programs call only to reach what is inside. */
	if (!offset || !handle->cursor) {
		AUTO_DROP const struct content *listing = NULL;

		TRY(request_newest(b->r, &listing));
		handle_show(handle, listing);
	}
	for (; offset < DOT_ENTRIES; offset++) {
		item = (struct listed){ NODE_DIR, offset ? S("..") : S(".") };
		if (!add(b, item, inode_number(offset ? inode_parent(dir) : dir), offset + 1))
			return 0;
	}
	for (offset -= DOT_ENTRIES;;) {
		int found = cursor_entry(handle->cursor, &offset, &item, &b->r->err);

		if (found <= 0)
			return found;
		if (!add(b, item, inode_child_number(dir, item.name), offset + DOT_ENTRIES))
			return 0;
	}
}

static void list(struct listing_batch *b, struct handle *handle, off_t offset)
{
	pthread_mutex_lock(&handle->lock);

	int result = fill(b, handle, (uint64_t)offset);

	pthread_mutex_unlock(&handle->lock);
	/* glibc takes ENOENT from a listing for its end, which suits a directory that is gone. */
	if (request_failed(b->r, result) ||
	    fuse_reply_buf(b->r->req, b->entries.at, b->entries.len))
		vec_each(child, &b->entered)
			inodes_forget(b->r->adapter->inodes, *child, 1);
	batch_release(b);
}

void on_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *fi)
{
	REQUEST(r, req, id);

	list(&(struct listing_batch){ .r = &r, .limit = size }, handle_of(fi), offset);
}

void on_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *fi)
{
	REQUEST(r, req, id);

	list(&(struct listing_batch){ .r = &r, .limit = size, .plus = true }, handle_of(fi),
	     offset);
}

void on_opendir(fuse_req_t req, UNUSED fuse_ino_t id, struct fuse_file_info *fi)
{
	struct adapter *adapter = fuse_req_userdata(req);
	struct handle *handle = handle_new(adapter, fi);

	fi->keep_cache = fi->cache_readdir = adapter->options->tree.snapshot;
	if (fuse_reply_open(req, fi))
		handle_free(adapter, handle);
}

void on_releasedir(fuse_req_t req, UNUSED fuse_ino_t id, struct fuse_file_info *fi)
{
	handle_free(fuse_req_userdata(req), handle_of(fi));
	fuse_reply_err(req, 0);
}

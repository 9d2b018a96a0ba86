/* Requests about names and attributes, and the table of all handlers. */
#include "fs/fuse/adapter.h"

#include <time.h>

#include "base/escape.h"
#include "fs/fuse/workers.h"

/* Files have none: a cached size would make `tail -f` see a growing file as cut. */
#define TIMEOUT_S 1.0
#define SNAPSHOT_TIMEOUT_S 86400.0
#define ACCOUNTS_TIMEOUT_S 10.0

/* Programs size their reads by st_blksize, and each read is a request. */
enum { SECTOR = 512, SMALL_BLOCK = 4096, LARGE_BLOCK = 256 << 10 };

static uint64_t blocks_for(uint64_t bytes, uint64_t block)
{
	return (bytes + block - 1) / block;
}

/* In a snapshot only two things change: where `today` leads, and the machine's accounts. */
static void set_timeouts(const struct server_options *options, const struct content *content,
			 struct fuse_entry_param *entry)
{
	if (options->tree.snapshot && !S_ISLNK(entry->attr.st_mode)) {
		entry->attr_timeout = SNAPSHOT_TIMEOUT_S;
		entry->entry_timeout =
			options->allow_other ? ACCOUNTS_TIMEOUT_S : SNAPSHOT_TIMEOUT_S;
	} else if (!content) {
		entry->attr_timeout = entry->entry_timeout = TIMEOUT_S;
	} else {
		/* Its name is looked up each time, and another content gets another inode. */
		entry->attr_timeout = content->grows ? 0 : TIMEOUT_S;
	}
}

/* Larger reads save requests, but the reader must first fault in a buffer of that size. */
size_t block_size(const struct content *content)
{
	size_t size = SMALL_BLOCK;

	while (size < LARGE_BLOCK && size * 16 < content->mark.size)
		size *= 2;
	return size;
}

struct fuse_entry_param entry_of(const struct adapter *adapter, const struct inode *inode,
				 const struct content *content)
{
	struct fuse_entry_param entry = { .ino = (uintptr_t)inode, .attr = adapter->common };
	struct stat *st = &entry.attr;

	entry.generation = st->st_ino = inode_number(inode);
	set_permissions(adapter, inode, st);
	set_timeouts(adapter->options, content, &entry);
	st->st_nlink = 1;
	st->st_blksize = SMALL_BLOCK;
	if (!content)
		return entry;
	st->st_size = (off_t)content->mark.size;
	st->st_blocks = (blkcnt_t)blocks_for(content->mark.size, SECTOR);
	st->st_blksize = (blksize_t)block_size(content);
	st->st_ctime = content->batch_time;
	st->st_atime = st->st_mtime = content_mtime(
		content, adapter->options->tree.snapshot ? adapter->mounted_at : time(NULL));
	return entry;
}

static int look_up(struct request *r, struct node_sighting *seen)
{
	AUTO_DROP struct node *node = NULL;
	struct content *content = NULL;

	seen->clock = inodes_clock(r->adapter->inodes);
	TRY(request_resolve(r, &node));
	TRY(request_reader(r, node, &seen->reader));
	seen->kind = node_kind(node);
	if (seen->kind != NODE_DIR)
		TRY(node_content(node, &content, &r->err));
	seen->content = content;
	return 0;
}

static void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
	REQUEST(r, req, parent);
	AUTO(node_sighting_release) struct node_sighting seen = { 0 };
	int result;

	r.name = slice_of(name);
	while (request_retries(&r, result = look_up(&r, &seen)))
		continue;
	if (request_failed(&r, result))
		return;

	struct inode *child = inodes_enter(r.adapter->inodes, r.inode, r.name, &seen);
	struct fuse_entry_param entry = entry_of(r.adapter, child, seen.content);

	if (fuse_reply_entry(req, &entry))
		inodes_forget(r.adapter->inodes, child, 1);
}

static void on_getattr(fuse_req_t req, fuse_ino_t id, UNUSED struct fuse_file_info *fi)
{
	REQUEST(r, req, id);
	AUTO_DROP const struct content *content = NULL;

	if (inode_kind(r.inode) != NODE_DIR && request_failed(&r, request_content(&r, &content)))
		return;

	struct fuse_entry_param entry = entry_of(r.adapter, r.inode, content);

	fuse_reply_attr(req, &entry.attr, entry.attr_timeout);
}

static void on_forget_multi(fuse_req_t req, size_t count, struct fuse_forget_data *items)
{
	struct adapter *adapter = fuse_req_userdata(req);

	for (size_t i = 0; i < count; i++)
		inodes_forget(adapter->inodes, inode_of(adapter, items[i].ino), items[i].nlookup);
	fuse_reply_none(req);
}

static void on_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
	on_forget_multi(req, 1, &(struct fuse_forget_data){ id, lookups });
}

static void on_statfs(fuse_req_t req, UNUSED fuse_ino_t id)
{
	REQUEST(r, req, FUSE_ROOT_ID);
	struct tree_totals totals;

	if (request_failed(&r, tree_totals(r.adapter->tree, &totals, &r.err)))
		return;

	struct statvfs st = {
		.f_bsize = SMALL_BLOCK,
		.f_frsize = SMALL_BLOCK,
		/* df hides a filesystem of no blocks. */
		.f_blocks = MAX(blocks_for(totals.disk_bytes, SMALL_BLOCK), 1),
		.f_files = totals.sources,
		.f_namemax = NAME_LIMIT,
	};

	fuse_reply_statfs(req, &st);
}

static void on_init(void *context, struct fuse_conn_info *connection)
{
	const struct adapter *adapter = context;

	/* libfuse ends the session unless this repeats the mount option. */
	connection->max_read = adapter->options->max_read;
	if (adapter->options->tree.snapshot) /* which spares each read a look at the attributes */
		connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
	/* A snapshot's reads ahead count as background, of which the kernel allows 12 by itself. */
	connection->max_background = connection->congestion_threshold = MAX_THREADS / 2;
	if (needs_acls(adapter))
		connection->want |= FUSE_CAP_POSIX_ACL;
}

/* Without handlers for flush and listxattr, the kernel asks once and then stops. */
const struct fuse_lowlevel_ops adapter_operations = {
	.init = on_init,
	.lookup = on_lookup,
	.forget = on_forget,
	.forget_multi = on_forget_multi,
	.getattr = on_getattr,
	.getxattr = on_getxattr,
	.statfs = on_statfs,
	.readlink = on_readlink,
	.open = on_open,
	.read = on_read,
	.release = on_release,
	.opendir = on_opendir,
	.readdir = on_readdir,
	.readdirplus = on_readdirplus,
	.releasedir = on_releasedir,
};

/* Requests that read files and links. */
#include "base/clock.h"
#include "fs/fuse/adapter.h"
#include "fs/fuse/mounts.h"

static void close_file(struct request *r, struct handle *handle)
{
	handle_free(r->adapter, handle);
	inodes_close(r->adapter->inodes, r->inode);
}

void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	REQUEST(r, req, id);
	AUTO_DROP const struct content *content = NULL;

	if ((fi->flags & O_ACCMODE) != O_RDONLY) {
		fuse_reply_err(req, EROFS);
		return;
	}
	if (request_failed(&r, request_content(&r, &content)))
		return;

	struct handle *handle = handle_new(r.adapter, fi);

	inodes_open(r.adapter->inodes, r.inode, content);
	/* The page cache can show NUL bytes at the end of a file that grows. */
	fi->keep_cache = r.adapter->options->tree.snapshot;
	fi->direct_io = !fi->keep_cache;
	/* Not at mount time, as the kernel lowers it again when the session starts. */
	if (fi->keep_cache && !atomic_exchange(&r.adapter->readahead_raised, true))
		mount_raise_readahead(r.adapter->device);
	if (fi->direct_io) {
		handle_show(handle, content);
		cursor_expect_reads(handle->cursor, block_size(content));
	}
	if (fuse_reply_open(req, fi))
		close_file(&r, handle);
}

/*
 * At the end of a growing file, looks for more. A search that found some is not repeated for as
 * long as it took, or `cat` of a slow view would chase a busy ingest for ever.
 */
static int look_for_more(struct request *r, struct handle *handle)
{
	AUTO_DROP const struct content *content = NULL;
	int64_t start_ns = steady_ns();

	if (start_ns < handle->next_look_ns)
		return 0;
	TRY(request_content(r, &content));
	if (content->mark.size > handle->content->mark.size)
		handle->next_look_ns = 2 * steady_ns() - start_ns;
	handle_show(handle, content);
	return 0;
}

static int read_bytes(struct request *r, struct handle *handle, uint64_t offset, size_t size,
		      struct slice *out)
{
	/* A read must reach whatever size a stat has shown, so it follows the inode. */
	if (!handle->content || offset + size > handle->content->mark.size) {
		AUTO_DROP const struct content *shown =
			inodes_content(r->adapter->inodes, r->inode, NULL);

		handle_show(handle, shown);
	}
	if (offset >= handle->content->mark.size && handle->content->grows)
		TRY(look_for_more(r, handle));
	if (offset >= handle->content->mark.size)
		return 0;
	if (r->fills_cache) /* the kernel reads ahead */
		cursor_stay_alone(handle->cursor);
	for (;;) {
		int result = cursor_read(handle->cursor, offset, size, out, &r->err);

		if (result < 0)
			cursor_empty(handle->cursor);
		if (!request_retries(r, result))
			return result;
	}
}

void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *fi)
{
	REQUEST(r, req, id);
	struct handle *handle = handle_of(fi);
	struct slice bytes = { 0 };

	r.fills_cache = r.adapter->options->tree.snapshot;
	pthread_mutex_lock(&handle->lock);
	if (!request_failed(&r, read_bytes(&r, handle, (uint64_t)offset, size, &bytes)))
		fuse_reply_buf(req, bytes.ptr, bytes.len);
	if (handle->cursor)
		cursor_rest(handle->cursor);
	pthread_mutex_unlock(&handle->lock);
}

void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	REQUEST(r, req, id);

	close_file(&r, handle_of(fi));
	fuse_reply_err(req, 0);
}

static int read_target(struct request *r, struct buf *out)
{
	AUTO_DROP const struct content *content = NULL;
	struct slice target;

	TRY(request_content(r, &content));

	AUTO(cursor_close_p) struct cursor *cursor = cursor_open(content);

	TRY(cursor_read(cursor, 0, content->mark.size, &target, &r->err));
	buf_add(out, target);
	return 0;
}

void on_readlink(fuse_req_t req, fuse_ino_t id)
{
	REQUEST(r, req, id);
	AUTO_BUF target = { 0 };

	if (!request_failed(&r, read_target(&r, &target)))
		fuse_reply_readlink(req, buf_string(&target));
}

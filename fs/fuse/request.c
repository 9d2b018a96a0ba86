/* From a request to a node or a content, and the handles between requests. */
#include "base/cancel.h"
#include "base/clock.h"
#include "fs/fuse/adapter.h"
#include "fs/fuse/signals.h"

#define SIGNALS_NS (NANOS / 50)

/* Node ids and file handles are our own pointers, which the kernel hands back. */
static void *pointer_from(uint64_t number)
{
	return (void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

struct inode *inode_of(struct adapter *adapter, fuse_ino_t id)
{
	return id == FUSE_ROOT_ID ? inodes_root(adapter->inodes) : pointer_from(id);
}

static bool caller_has_left(void *context)
{
	struct request *r = context;

	if (r->given_up || fuse_session_exited(r->adapter->session))
		return true;

	bool interrupted = fuse_req_interrupted(r->req);
	pid_t caller = fuse_req_ctx(r->req)->pid;

	if (!(interrupted || r->fills_cache) || steady_ns() < r->next_look_ns)
		return false;
	r->next_look_ns = steady_ns() + SIGNALS_NS;
	r->given_up = interrupted ? thread_gives_up(caller) : thread_is_gone(caller);
	return r->given_up;
}

static bool is_cancelled(void *context)
{
	struct request *r = context;

	if (pthread_equal(r->thread, pthread_self()) && !r->lacks_memory &&
	    !memory_use_may_go_on(&r->memory))
		r->lacks_memory = true;
	return r->lacks_memory || caller_has_left(r);
}

bool request_retries(struct request *r, int result)
{
	if (result >= 0 || !r->lacks_memory)
		return false;
	cancel_watch(caller_has_left, r);
	r->lacks_memory = memory_use_wait(&r->memory, &r->err) < 0;
	cancel_watch(is_cancelled, r);
	return !r->lacks_memory;
}

void request_begin(struct request *r, fuse_req_t req, fuse_ino_t id)
{
	r->req = req;
	r->adapter = fuse_req_userdata(req);
	r->inode = inode_of(r->adapter, id);
	r->name = S("");
	r->next_look_ns = 0;
	r->given_up = r->fills_cache = false;
	r->thread = pthread_self();
	r->memory = memory_use_begin();
	atomic_init(&r->lacks_memory, false);
	r->err.text[0] = '\0';
	cancel_watch(is_cancelled, r);
}

void request_end(struct request *r)
{
	memory_use_end(&r->memory);
	cancel_watch(NULL, NULL);
}

static void add_path(const struct request *r, struct buf *out)
{
	size_t start = out->len;

	inode_path(r->inode, out);
	if (out->len > start && r->name.len)
		buf_addc(out, '/');
	buf_add(out, r->name);
}

static bool is_refusal(int result)
{
	return result == -ENOENT || result == -ENOTDIR || result == -EINVAL;
}

bool request_failed(struct request *r, int result)
{
	if (result >= 0)
		return false;
	if (!is_refusal(result) && result != -EINTR && result != -ESTALE) {
		AUTO_BUF text = { 0 };

		buf_addc(&text, '/');
		add_path(r, &text);
		buf_printf(&text, ": %s", r->err.text);
		r->adapter->options->log(buf_string(&text));
	}
	/* After ENOSYS the kernel would never send this kind of request again. */
	fuse_reply_err(r->req, result == -ENOSYS ? EIO : -result);
	return true;
}

int request_resolve(struct request *r, struct node **out)
{
	AUTO_BUF path = { 0 };

	add_path(r, &path);
	return tree_resolve(r->adapter->tree, buf_slice(&path), out, &r->err);
}

static int find_newest(struct request *r, const struct content **out)
{
	AUTO_DROP struct node *node = NULL;
	struct content *content = NULL;
	uint32_t reader;

	TRY(request_resolve(r, &node));
	TRY(request_reader(r, node, &reader));
	if (node_kind(node) != inode_kind(r->inode))
		return error_set(&r->err, ENOENT, "is now another kind of file");
	TRY(node_content(node, &content, &r->err));
	*out = content;
	return 0;
}

int request_newest(struct request *r, const struct content **out)
{
	int result;

	while (request_retries(r, result = find_newest(r, out)))
		continue;
	return result;
}

int request_content(struct request *r, const struct content **out)
{
	struct inodes *inodes = r->adapter->inodes;
	bool is_open;
	AUTO_DROP const struct content *kept = inodes_content(inodes, r->inode, &is_open);
	AUTO_DROP const struct content *newest = NULL;

	if (kept && (!is_open || !kept->grows || r->adapter->options->tree.snapshot)) {
		*out = TAKE(kept);
		return 0;
	}

	int result = request_newest(r, &newest);

	if (result < 0 && !is_refusal(result) && result != -ESTALE)
		return result;
	if (newest && inodes_advance(inodes, r->inode, newest)) {
		*out = TAKE(newest);
		return 0;
	}
	/* It was replaced or removed, or another thread has moved it further on. */
	*out = inodes_content(inodes, r->inode, NULL);
	if (!*out)
		*out = TAKE(kept);
	return *out ? 0 : -ESTALE;
}

struct handle *handle_new(struct adapter *adapter, struct fuse_file_info *fi)
{
	struct handle *handle = NEW(struct handle);

	pthread_mutex_init(&handle->lock, NULL);
	pthread_mutex_lock(&adapter->handles_lock);
	handle->next = adapter->handles;
	if (handle->next)
		handle->next->previous = handle;
	adapter->handles = handle;
	pthread_mutex_unlock(&adapter->handles_lock);
	fi->fh = (uintptr_t)handle;
	return handle;
}

struct handle *handle_of(const struct fuse_file_info *fi)
{
	return pointer_from(fi->fh);
}

void handle_show(struct handle *handle, const struct content *content)
{
	if (content == handle->content)
		return;
	if (handle->cursor)
		cursor_close(handle->cursor);
	shared_drop(handle->content);
	handle->content = shared_hold(content);
	handle->cursor = content ? cursor_open(content) : NULL;
}

void handle_free(struct adapter *adapter, struct handle *handle)
{
	pthread_mutex_lock(&adapter->handles_lock);
	*(handle->previous ? &handle->previous->next : &adapter->handles) = handle->next;
	if (handle->next)
		handle->next->previous = handle->previous;
	pthread_mutex_unlock(&adapter->handles_lock);

	/* A read replies from the cursor's memory, so its thread may not have let go yet. */
	pthread_mutex_lock(&handle->lock);
	handle_show(handle, NULL);
	pthread_mutex_unlock(&handle->lock);
	pthread_mutex_destroy(&handle->lock);
	free(handle);
}

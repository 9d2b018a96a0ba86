#include "fs/fuse/inodes.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/file_pool.h"

/* Lookups keep their content until so many later ones have come, and serve it for so long. */
enum { SMALL_PINS = 512, LARGE_PINS = 16, SMALL_CONTENT = 16 << 10 };
#define PIN_NS (2 * NANOS)

/* The kernel seldom forgets a name, so only so many inodes, and buckets, are on the heap. */
enum { FIRST_BUCKETS = 1024, ON_HEAP = 16384 };

/* Only files that are open or pinned have one, which keeps the others small. */
struct kept {
	const struct content *content;
	uint64_t clock; /* when the content last changed */
	int64_t fresh_until_ns;
	uint32_t opens, pins;
};

struct inode {
	struct inode *parent;
	struct inode *next; /* in its bucket */
	struct kept *kept;
	uint64_t number;
	uint64_t holders; /* the kernel's lookups, children, handles and pins */
	struct mark mark;
	uint32_t reader;
	uint16_t name_len;
	uint8_t kind;
	bool replaced; /* the name now has another inode */
	bool in_pool;
	char name[];
};

struct pins {
	struct inode **files;
	size_t count, next;
};

struct inodes {
	pthread_mutex_t lock;
	struct inode *root;
	struct inode **buckets;
	size_t bucket_count, count;
	size_t on_heap;
	struct file_pool pool;
	struct pins small, large;
	atomic_uint_fast64_t clock;
};

static void unlock(struct inodes **table)
{
	file_pool_touch(&(*table)->pool);
	pthread_mutex_unlock(&(*table)->lock);
}

/* Locks the table until the scope ends. */
#define LOCK(table) \
	AUTO(unlock) UNUSED struct inodes *locked_ = (pthread_mutex_lock(&(table)->lock), (table))

static struct slice name_of(const struct inode *inode)
{
	return (struct slice){ inode->name, inode->name_len };
}

/* Numbers are hashes, so they outlast a forget or a remount. 0 is no number and 1 is the root. */
static uint64_t number_from(struct slice bytes, uint64_t seed)
{
	return slice_hash(bytes, seed) >> 1 | 2;
}

uint64_t inode_child_number(const struct inode *parent, struct slice name)
{
	return number_from(name, parent->number);
}

enum node_kind inode_kind(const struct inode *inode)
{
	return (enum node_kind)inode->kind;
}

uint32_t inode_reader(const struct inode *inode)
{
	return inode->reader;
}

const struct inode *inode_parent(const struct inode *inode)
{
	return inode->parent ? inode->parent : inode;
}

uint64_t inode_number(const struct inode *inode)
{
	return inode->number;
}

void inode_path(const struct inode *inode, struct buf *out)
{
	size_t len = 0;

	for (const struct inode *i = inode; i->parent; i = i->parent)
		len += i->name_len + (i != inode);

	char *end = buf_room(out, len + 1) + len;

	for (const struct inode *i = inode; i->parent; i = i->parent) {
		if (i != inode)
			*--end = '/';
		end -= i->name_len;
		memcpy(end, i->name, i->name_len);
	}
	out->len += len;
}

void node_sighting_release(struct node_sighting *seen)
{
	shared_drop(TAKE(seen->content));
}

static struct inode **new_slots(size_t count)
{
	return xcalloc(count, sizeof(struct inode *));
}

struct inodes *inodes_new(void)
{
	struct inodes *table = NEW(struct inodes);

	pthread_mutex_init(&table->lock, NULL);
	table->root = NEW(struct inode);
	table->root->number = 1;
	table->root->kind = NODE_DIR;
	table->bucket_count = FIRST_BUCKETS;
	table->buckets = new_slots(FIRST_BUCKETS);
	table->small = (struct pins){ new_slots(SMALL_PINS), SMALL_PINS };
	table->large = (struct pins){ new_slots(LARGE_PINS), LARGE_PINS };
	return table;
}

static struct inode *new_record(struct inodes *table, size_t name_len)
{
	size_t size = sizeof(struct inode) + name_len;
	bool in_pool = table->on_heap >= ON_HEAP && size <= FILE_POOL_LARGEST;
	struct inode *inode = in_pool ? file_pool_take(&table->pool, size) : xcalloc(1, size);

	inode->in_pool = in_pool;
	table->on_heap += !in_pool;
	return inode;
}

static void free_record(struct inodes *table, struct inode *inode)
{
	if (inode->in_pool) {
		file_pool_give_back(&table->pool, inode, sizeof(*inode) + inode->name_len);
		return;
	}
	table->on_heap--;
	free(inode);
}

static struct inode **new_buckets(struct inodes *table, size_t count)
{
	return count > ON_HEAP ? file_pool_map(&table->pool, count * sizeof(struct inode *))
			       : new_slots(count);
}

static void free_buckets(struct inodes *table, struct inode **buckets, size_t count)
{
	if (count > ON_HEAP)
		file_pool_unmap(&table->pool, buckets);
	else
		free(buckets);
}

static void let_go(struct inode *file)
{
	shared_drop(file->kept->content);
	free(TAKE(file->kept));
}

void inodes_free(struct inodes *table)
{
	for (size_t i = 0; i < table->bucket_count; i++) {
		for (struct inode *next = table->buckets[i]; next;) {
			struct inode *inode = next;

			next = inode->next;
			if (inode->kept)
				let_go(inode);
			if (!inode->in_pool)
				free(inode);
		}
	}
	pthread_mutex_destroy(&table->lock);
	free(table->small.files);
	free(table->large.files);
	free_buckets(table, table->buckets, table->bucket_count);
	file_pool_release(&table->pool);
	free(table->root);
	free(table);
}

struct inode *inodes_root(struct inodes *table)
{
	return table->root;
}

uint64_t inodes_clock(struct inodes *table)
{
	return table->clock;
}

static struct inode **bucket_of(struct inodes *table, const struct inode *parent, struct slice name)
{
	return &table->buckets[slice_hash(name, parent->number) & (table->bucket_count - 1)];
}

static void chain(struct inodes *table, struct inode *inode)
{
	struct inode **bucket = bucket_of(table, inode->parent, name_of(inode));

	inode->next = *bucket;
	*bucket = inode;
}

static void grow(struct inodes *table)
{
	struct inode **old = table->buckets;
	size_t old_count = table->bucket_count;

	table->bucket_count *= 2;
	table->buckets = new_buckets(table, table->bucket_count);
	for (size_t i = 0; i < old_count; i++) {
		for (struct inode *next = old[i]; next;) {
			struct inode *inode = next;

			next = inode->next;
			chain(table, inode);
		}
	}
	free_buckets(table, old, old_count);
}

static struct inode *find(struct inodes *table, const struct inode *parent, struct slice name)
{
	struct inode *inode = *bucket_of(table, parent, name);

	while (inode &&
	       (inode->parent != parent || inode->replaced || !slice_eq(name_of(inode), name)))
		inode = inode->next;
	return inode;
}

/* A new inode for the name, in place of `old` if there is one. */
static struct inode *add(struct inodes *table, struct inode *parent, struct slice name,
			 const struct node_sighting *seen, struct inode *old)
{
	struct inode *inode = new_record(table, name.len);

	inode->parent = parent;
	inode->kind = (uint8_t)seen->kind;
	inode->reader = seen->reader;
	inode->number = inode_child_number(parent, name);
	inode->name_len = (uint16_t)name.len;
	memcpy(inode->name, name.ptr, name.len);
	if (seen->content) {
		struct slice mark = { (const char *)&inode->mark, sizeof(inode->mark) };

		inode->mark = seen->content->mark;
		inode->number = number_from(mark, inode->number);
	}
	if (old) {
		old->replaced = true;
		inode->number ^= inode->number == old->number;
	}
	parent->holders++;
	if (++table->count > table->bucket_count)
		grow(table);
	chain(table, inode);
	return inode;
}

static void drop(struct inodes *table, struct inode *inode, uint64_t holders)
{
	for (; inode->parent && !(inode->holders -= holders); holders = 1) {
		struct inode **link = bucket_of(table, inode->parent, name_of(inode));
		struct inode *parent = inode->parent;

		while (*link != inode)
			link = &(*link)->next;
		*link = inode->next;
		table->count--;
		free_record(table, inode);
		inode = parent;
	}
}

static bool advance(struct inodes *table, struct inode *file, const struct content *content)
{
	if (!content_continues(content, file->mark))
		return false;
	file->mark = content->mark;
	if (file->kept && file->kept->content != content) {
		shared_drop(file->kept->content);
		file->kept->content = shared_hold(content);
		file->kept->clock = ++table->clock;
	}
	return true;
}

/* Adds a holder. The caller counts it as an open or a pin, and ends it with unkeep(). */
static struct kept *keep(struct inodes *table, struct inode *file, const struct content *content)
{
	if (!file->kept) {
		file->kept = NEW(struct kept);
		file->kept->content = shared_hold(content);
		file->kept->clock = ++table->clock;
	}
	file->holders++;
	return file->kept;
}

static void unkeep(struct inodes *table, struct inode *file)
{
	if (!file->kept->opens && !file->kept->pins)
		let_go(file);
	drop(table, file, 1);
}

static void pin(struct inodes *table, struct inode *file, const struct content *content)
{
	struct pins *pins = content->mark.size <= SMALL_CONTENT ? &table->small : &table->large;
	struct inode *oldest = pins->files[pins->next];
	struct kept *kept = keep(table, file, content);

	kept->pins++;
	kept->fresh_until_ns = steady_ns() + PIN_NS;
	pins->files[pins->next] = file;
	pins->next = (pins->next + 1) % pins->count;
	if (oldest) {
		oldest->kept->pins--;
		unkeep(table, oldest);
	}
}

static void expire(struct inodes *table, struct pins *pins, int64_t now_ns)
{
	for (struct inode **file = pins->files; file < pins->files + pins->count; file++) {
		if (*file && (*file)->kept->fresh_until_ns < now_ns) {
			(*file)->kept->pins--;
			unkeep(table, TAKE(*file));
		}
	}
}

void inodes_expire(struct inodes *table)
{
	LOCK(table);
	expire(table, &table->small, steady_ns());
	expire(table, &table->large, steady_ns());
}

/* A slow lookup can arrive with less of a growing file than a later one has already shown. */
static bool catch_up(const struct inode *file, struct node_sighting *seen)
{
	const struct kept *kept = file->kept;

	if (!kept || kept->clock <= seen->clock ||
	    !content_continues(kept->content, seen->content->mark))
		return false;
	shared_drop(seen->content);
	seen->content = shared_hold(kept->content);
	return true;
}

struct inode *inodes_enter(struct inodes *table, struct inode *parent, struct slice name,
			   struct node_sighting *seen)
{
	LOCK(table);
	struct inode *inode = find(table, parent, name);

	if (!inode || inode_kind(inode) != seen->kind || inode->reader != seen->reader ||
	    (seen->content && !advance(table, inode, seen->content) && !catch_up(inode, seen)))
		inode = add(table, parent, name, seen, inode);
	inode->holders++;
	if (seen->content)
		pin(table, inode, seen->content);
	return inode;
}

void inodes_forget(struct inodes *table, struct inode *inode, uint64_t lookups)
{
	LOCK(table);
	drop(table, inode, lookups);
}

const struct content *inodes_content(struct inodes *table, struct inode *file, bool *is_open)
{
	LOCK(table);
	const struct kept *kept = file->kept;

	if (is_open)
		*is_open = kept && kept->opens;
	if (!kept || (!kept->opens && steady_ns() > kept->fresh_until_ns))
		return NULL;
	return shared_hold(kept->content);
}

bool inodes_advance(struct inodes *table, struct inode *file, const struct content *content)
{
	LOCK(table);
	return advance(table, file, content);
}

void inodes_open(struct inodes *table, struct inode *file, const struct content *content)
{
	LOCK(table);
	keep(table, file, content)->opens++;
}

void inodes_close(struct inodes *table, struct inode *file)
{
	LOCK(table);
	file->kept->opens--;
	unkeep(table, file);
}

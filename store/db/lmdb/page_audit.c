#include "db/lmdb/page_audit.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"

enum { BRANCH = 1, LEAF = 2, OVERFLOW = 4 }; /* flags of a page */
enum { BIG_VALUE = 1, SUBTREE = 2 };         /* of a node */
enum { INTEGER_KEYS = 8, TREE_FLAGS = 0x7f };
enum { LARGEST_PAGE = 32 << 10, DEEPEST = 32, YOUNG_SEGMENTS = 64, TORN_READS = 3 };
#define MAGIC 0xbeefc0de
#define NO_PAGE SIZE_MAX

struct page_head {
	size_t number;
	uint16_t pad, flags;
	union {
		struct {
			uint16_t lower,
				upper; /* the gap between the nodes' offsets and the nodes */
		};
		uint32_t pages; /* of a big value */
	};
};

struct tree_head {
	uint32_t page_size; /* in the tree of free pages */
	uint16_t flags, depth;
	size_t branches, leaves, overflows, entries, root;
};

struct header {
	struct page_head page;
	uint32_t magic, version;
	size_t address, map_size;
	struct tree_head free, main;
	size_t last_page, commit;
};

struct node_head {
	uint32_t size; /* of the value; in a branch, with `flags`, the child's page */
	uint16_t flags, key_size;
};

struct page_node {
	struct node_head head;
	struct slice key, value; /* a big value is the number of its first page */
	size_t bytes;
};

static bool read_at(int fd, void *out, size_t n, uint64_t offset)
{
	return pread(fd, out, n, (off_t)offset) == (ssize_t)n;
}

static bool read_headers(int fd, struct header *h)
{
	if (!read_at(fd, &h[0], sizeof(*h), 0))
		return false;

	uint32_t size = h[0].free.page_size;

	return size >= 512 && size <= LARGEST_PAGE && read_at(fd, &h[1], sizeof(*h), size) &&
	       h[0].magic == MAGIC && h[1].magic == MAGIC && h[1].free.page_size == size;
}

uint64_t pages_claimed(int fd)
{
	struct header h[2];

	if (!read_headers(fd, h))
		return 0;

	uint64_t last = h[h[1].commit > h[0].commit].last_page;

	return last >> 40 ? 0 : (last + 1) * h[0].free.page_size;
}

/* The magic number follows a word and 8 bytes. */
const char *pages_other_machine(int fd)
{
	static const struct {
		const char *name, *magic;
		size_t word;
	} machines[] = {
		{ "64-bit little-endian", "\xde\xc0\xef\xbe", 8 },
		{ "64-bit big-endian", "\xbe\xef\xc0\xde", 8 },
		{ "32-bit little-endian", "\xde\xc0\xef\xbe", 4 },
		{ "32-bit big-endian", "\xbe\xef\xc0\xde", 4 },
	};
	uint32_t magic;

	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (read_at(fd, &magic, sizeof(magic), machines[i].word + 8) &&
		    !memcmp(&magic, machines[i].magic, sizeof(magic)) &&
		    (magic != MAGIC || machines[i].word != sizeof(size_t)))
			return machines[i].name;
	return NULL;
}

static size_t node_count(const struct page_head *head)
{
	return (head->lower - sizeof(*head)) / sizeof(uint16_t);
}

static bool read_page(int fd, size_t number, size_t size, char *page, struct page_head *head)
{
	if (!read_at(fd, page, size, (uint64_t)number * size))
		return false;
	memcpy(head, page, sizeof(*head));
	return head->number == number && head->lower > sizeof(*head) && head->lower % 2 == 0 &&
	       head->lower <= head->upper && head->upper <= size;
}

static bool get_node(struct slice page, const struct page_head *head, size_t i,
		     struct page_node *node)
{
	uint16_t at;

	memcpy(&at, page.ptr + sizeof(*head) + i * sizeof(at), sizeof(at));
	if (at < head->upper || at % 2 || at + sizeof(node->head) > page.len)
		return false;
	memcpy(&node->head, page.ptr + at, sizeof(node->head));

	struct slice rest = slice_from(page, at + sizeof(node->head));
	size_t value = node->head.flags & BIG_VALUE ? sizeof(size_t) : node->head.size;

	value = head->flags == BRANCH ? 0 : value;
	node->key = slice_head(rest, node->head.key_size);
	node->value = slice_head(slice_from(rest, node->key.len), value);
	node->bytes = (sizeof(node->head) + node->key.len + value + 1) & ~(size_t)1;
	return node->head.key_size + value <= rest.len;
}

/* The commit that wrote the header's list of databases, or 0 if that cannot be told. */
static uint64_t stamp_of(int fd, const struct header *h)
{
	AUTO_FREE char *bytes = xmalloc(h->free.page_size);
	struct slice page = { bytes, h->free.page_size };
	struct page_head head;
	struct commit_stamp stamp = { 0 };
	struct page_node node;

	if (!read_page(fd, h->main.root, page.len, bytes, &head))
		return 0;
	for (size_t i = 0; i < node_count(&head); i++)
		if (get_node(page, &head, i, &node) && slice_eq(node.key, S(STAMP_KEY)) &&
		    node.value.len == sizeof(stamp))
			memcpy(&stamp, node.value.ptr, sizeof(stamp));
	return stamp.commit == ~stamp.inverse ? stamp.commit : 0;
}

static bool misleads(int fd, const struct header *h, uint64_t commit)
{
	uint64_t stamp = stamp_of(fd, h);

	return stamp && stamp != h->commit && MAX(stamp, h->commit) >= commit;
}

/* `mdb_copy -c` calls its copy commit 1, and leaves the other header empty. */
static bool is_fresh_copy(const struct header *h)
{
	return h[1].commit == 1 && h[0].main.root == NO_PAGE;
}

bool pages_are_current(int fd, uint64_t commit)
{
	struct header h[2];

	/* A writer may be half way through a header. */
	for (int i = 0; i < TORN_READS; i++)
		if (read_headers(fd, h) && (is_fresh_copy(h) || (!misleads(fd, &h[0], commit) &&
								 !misleads(fd, &h[1], commit))))
			return true;
	return false;
}

struct page_audit {
	int fd;
	bool thorough;
	size_t page_size, pages, commit;
	uint8_t *claimed; /* a bit for each page */
	size_t page;      /* the one in hand */
};

enum tree_kind { TREE_FREE, TREE_MAIN, TREE_SEGMENTS, TREE_OTHER };

struct page_walk {
	enum tree_kind kind;
	size_t entries; /* still to come */
	struct buf last_key;
	bool after_separator; /* which the next key may equal */
};

static bool audit_tree(struct page_audit *a, const struct tree_head *tree, enum tree_kind kind);

/* No page belongs to two places, or is both free and in use. */
static bool claim(struct page_audit *a, size_t first, size_t count)
{
	if (first < 2 || first >= a->pages || count > a->pages - first)
		return false;
	for (size_t page = first; page < first + count; page++) {
		if (a->claimed[page / 8] >> page % 8 & 1)
			return false;
		a->claimed[page / 8] |= 1U << page % 8;
	}
	return true;
}

static size_t number_at(struct slice bytes, size_t i)
{
	size_t number;

	memcpy(&number, bytes.ptr + i * sizeof(number), sizeof(number));
	return number;
}

static bool key_follows(const struct page_audit *a, struct page_walk *w, struct slice key,
			bool separator)
{
	struct slice last = buf_slice(&w->last_key);
	int order = slice_compare(key, last);

	if (w->kind == TREE_FREE) {
		if (key.len != sizeof(size_t) || number_at(key, 0) > a->commit)
			return false;
		order = last.len ? COMPARE(number_at(key, 0), number_at(last, 0)) : 1;
	}

	bool follows = order > 0 || (order == 0 && w->after_separator);

	buf_set(&w->last_key, key);
	w->after_separator = separator;
	return follows;
}

/* A count, and as many pages in falling order. */
static bool audit_free_list(struct page_audit *a, struct slice list)
{
	if (list.len < sizeof(size_t) || number_at(list, 0) >= list.len / sizeof(size_t))
		return false;
	for (size_t i = 1; i <= number_at(list, 0); i++)
		if (!claim(a, number_at(list, i), 1) ||
		    (i > 1 && number_at(list, i) > number_at(list, i - 1)))
			return false;
	return true;
}

/* Only a young segment, or a part of the index, which has a second number in its key. */
static bool may_be_freed(const struct page_walk *w, struct slice key)
{
	return w->entries < YOUNG_SEGMENTS || key.len != 2 * sizeof(size_t) || number_at(key, 1);
}

static bool audit_big_value(struct page_audit *a, const struct page_walk *w,
			    const struct page_node *node)
{
	size_t first = number_at(node->value, 0);
	size_t size = node->head.size;
	size_t needed = (sizeof(struct page_head) + size - 1) / a->page_size + 1;
	bool lenient = w->kind == TREE_SEGMENTS && !a->thorough;
	struct page_head head;

	if (lenient && !may_be_freed(w, node->key))
		return claim(a, first, needed);
	if (!read_at(a->fd, &head, sizeof(head), (uint64_t)first * a->page_size))
		return false;
	/* The segment's checksums then fail too, so it is never merged and freed. */
	if (lenient && head.number != first && head.flags != OVERFLOW)
		return claim(a, first, needed);
	if (head.number != first || head.flags != OVERFLOW || head.pages < needed ||
	    !claim(a, first, head.pages))
		return false;
	if (w->kind != TREE_FREE)
		return true;

	AUTO_FREE char *list = xmalloc(size);

	return read_at(a->fd, list, size, (uint64_t)first * a->page_size + sizeof(head)) &&
	       audit_free_list(a, (struct slice){ list, size });
}

static bool audit_entry(struct page_audit *a, struct page_walk *w, const struct page_node *node)
{
	struct tree_head tree;

	if (!w->entries-- || !key_follows(a, w, node->key, false))
		return false;
	if (node->head.flags == BIG_VALUE)
		return audit_big_value(a, w, node);
	if (!node->head.flags)
		return w->kind != TREE_FREE || audit_free_list(a, node->value);
	if (node->head.flags != SUBTREE || w->kind != TREE_MAIN || node->value.len != sizeof(tree))
		return false;
	memcpy(&tree, node->value.ptr, sizeof(tree));
	return audit_tree(a, &tree, slice_eq(node->key, S("chunks")) ? TREE_SEGMENTS : TREE_OTHER);
}

static bool audit_page(struct page_audit *a, struct page_walk *w, size_t number, unsigned depth)
{
	AUTO_FREE char *bytes = xmalloc(a->page_size);
	struct slice page = { bytes, a->page_size };
	struct page_head head;
	struct page_node node;
	size_t filled = 0;

	if (!claim(a, number, 1))
		return false;
	a->page = number;
	if (!read_page(a->fd, number, page.len, bytes, &head) ||
	    head.flags != (depth > 1 ? BRANCH : LEAF))
		return false;
	for (size_t i = 0; i < node_count(&head); i++, a->page = number) {
		if (!get_node(page, &head, i, &node))
			return false;
		filled += node.bytes;
		if (depth == 1 ? !audit_entry(a, w, &node)
			       : i && !key_follows(a, w, node.key, true))
			return false;
		if (depth > 1 &&
		    !audit_page(a, w, node.head.size | (uint64_t)node.head.flags << 32, depth - 1))
			return false;
	}
	return filled == page.len - head.upper;
}

static bool audit_tree(struct page_audit *a, const struct tree_head *tree, enum tree_kind kind)
{
	if ((tree->flags & TREE_FLAGS) != (kind == TREE_FREE ? INTEGER_KEYS : 0))
		return false;
	if (tree->root == NO_PAGE)
		return !tree->entries && !tree->depth;

	struct page_walk w = { kind, tree->entries };
	bool sound = tree->depth && tree->depth < DEEPEST &&
		     audit_page(a, &w, tree->root, tree->depth) && !w.entries;

	buf_release(&w.last_key);
	return sound;
}

bool pages_audit(int fd, uint64_t commit, bool thorough, uint64_t *page)
{
	struct header headers[2];
	const struct header *h = &headers[commit % 2];
	struct stat st;

	*page = commit % 2;
	if (!read_headers(fd, headers) || h->commit != commit || fstat(fd, &st))
		return false;

	size_t pages = MIN(h->last_page + 1, (size_t)st.st_size / h->free.page_size);
	AUTO_FREE uint8_t *claimed = xcalloc(pages / 8 + 1, 1);
	struct page_audit a = { fd, thorough, h->free.page_size, pages, commit, claimed, *page };
	bool sound = audit_tree(&a, &h->main, TREE_MAIN) && audit_tree(&a, &h->free, TREE_FREE);

	*page = a.page;
	return sound;
}

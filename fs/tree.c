/* Resolves paths to nodes. */
#include "base/escape.h"
#include "base/spare_thread.h"
#include "base/zone.h"
#include "db/segment/chunk.h"
#include "fs/node.h"
#include "union/union.h"

enum {
	NODE_CACHE = 4 << 20,
	NODE_COST = 512,
	/*
	 * A directory that outweighs the cache, such as that of a huge array, is the slowest to
	 * look up again. It counts as most of the cache, so that one of them can stay.
	 */
	MOST_COST = NODE_CACHE / 4 * 3,
};

const struct tree_options tree_defaults = { .cache = STORE_DEFAULT_CACHE,
					    .job_slack = (int64_t)5 * MICROS };

struct tree {
	struct tree_options options;
	struct store *store;
	struct cache *directories; /* by path */
	_Atomic uint64_t generation;
};

int tree_open(const char *store, const struct tree_options *options, struct tree **out,
	      struct error *err)
{
	return tree_open_all(&store, 1, options, out, err);
}

int tree_open_all(const char *const *stores, size_t count, const struct tree_options *options,
		  struct tree **out, struct error *err)
{
	AUTO(tree_close_p) struct tree *tree = NEW(struct tree);
	AUTO_DROP struct snapshot *snapshot = NULL;

	tree->options = *options;
	tree->directories = cache_new(NODE_CACHE);
	TRY(store_open_all(stores, count, options->cache, &tree->store, err));
	if (options->shared)
		store_share(tree->store);
	if (options->snapshot)
		TRY(store_pin(tree->store, err));
	TRY(store_snapshot(tree->store, &snapshot, err));
	zone_use(store_zone(tree->store));
	*out = TAKE(tree);
	return 0;
}

void tree_close(struct tree *tree)
{
	cache_free(tree->directories);
	if (tree->store)
		store_close(tree->store);
	free(tree);
}

static int newest(struct tree *tree, struct snapshot **out, struct error *err)
{
	TRY(store_snapshot(tree->store, out, err));
	if (atomic_exchange(&tree->generation, (*out)->generation) != (*out)->generation)
		cache_clear(tree->directories);
	return 0;
}

void tree_warm(struct tree *tree)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct error ignored;

	if (newest(tree, &snapshot, &ignored) >= 0)
		chunks_warm(snapshot);
	spare_thread_prepare();
}

void tree_sweep(struct tree *tree)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	struct error ignored; /* the next request meets it too, and reports it */

	newest(tree, &snapshot, &ignored);
}

int tree_totals(struct tree *tree, struct tree_totals *out, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_snapshot(tree->store, &snapshot, err));
	*out = (struct tree_totals){ .created = snapshot->created,
				     .disk_bytes = store_disk_bytes(tree->store),
				     .sources = snapshot->source_count };
	return 0;
}

static void node_free(void *object)
{
	struct node *node = object;

	shared_drop(node->query);
	shared_drop(node->filter);
	shared_drop(node->data);
	shared_drop(node->parent);
	shared_drop(node->snapshot);
	free(node->path);
	free(node);
}

static struct node *node_new(struct snapshot *snapshot, const struct node *parent,
			     struct slice path)
{
	struct node *node = NEW(struct node);

	shared_init(&node->shared, node_free);
	node->snapshot = shared_hold(snapshot);
	node->path = slice_dup(path);
	if (parent) {
		node->parent = shared_hold(parent);
		node->query = shared_hold(parent->query);
		node->filter = shared_hold(parent->filter);
		node->data = shared_hold(parent->data);
		node->row = parent->row;
		node->access = parent->access;
		node->inputs = parent->inputs;
		node->options = parent->options;
	}
	return node;
}

void node_set_query(struct node *node, struct query *query)
{
	shared_drop(node->query);
	node->query = query;
}

void node_set_filter(struct node *node, const struct filter *filter)
{
	shared_drop(node->filter);
	node->filter = filter;
}

void node_set_data(struct node *node, const void *data)
{
	shared_drop(node->data);
	node->data = data;
}

enum node_kind node_kind(const struct node *node)
{
	return node->type->kind;
}

const struct node *node_parent(const struct node *node)
{
	return node->parent;
}

const struct entry *entry_named(const struct node_type *type, struct slice name)
{
	for (; type; type = type->base)
		for (const struct entry *e = type->entries; e && e->name; e++)
			if (slice_eq(slice_of(e->name), name))
				return e;
	return NULL;
}

static int enter(const struct entry *entry, const struct node *dir, struct node *child,
		 struct error *err)
{
	child->type = entry->type;
	child->access = entry->access;
	child->passable = entry->passable;
	child->row = entry->row ? entry->row : child->row;
	return entry->enter ? entry->enter(dir, child, err) : 0;
}

int entry_exists(const struct entry *entry, const struct node *dir, struct error *err)
{
	AUTO_DROP struct node *child = node_new(dir->snapshot, dir, S(""));
	int status = enter(entry, dir, child, err);

	return status == -ENOENT ? 0 : status < 0 ? status : 1;
}

int no_such_entry(struct slice name, struct error *err)
{
	return error_set(err, ENOENT, "there is no \"%.*s\" here; README lists the names",
			 FMT(name));
}

int no_dotted_entry(struct error *err)
{
	return error_set(err, ENOENT, "no name starts with a dot; write it as %%2E");
}

/* Finds the value that a listing shows under a cut name, and spells it out. */
static int restore_name(const struct node *dir, struct slice cut, struct buf *whole,
			struct error *err)
{
	AUTO(rendering_release) struct rendering rendering = { .cut_name = cut };
	MTIME_IGNORE; /* the other names in the listing have no say in this one's files */

	TRY(dir->type->render(dir, &rendering, err));
	vec_each(c, rendering_text(&rendering)) {
		if (is_word(*c))
			buf_addc(whole, *c);
		else
			buf_printf(whole, "%%%02X", (unsigned char)*c);
	}
	return 0;
}

static int find_child(const struct node *dir, struct slice name, struct node *child,
		      struct error *err)
{
	const struct entry *entry = entry_named(dir->type, name);
	AUTO_BUF whole = { 0 };

	if (dir->type->kind != NODE_DIR)
		return error_set(err, ENOTDIR, "%s is not a directory", dir->path);
	if (slice_starts(name, S(".")) &&
	    !(dir->type->open_ranges && name.len > 2 && name.ptr[1] == '.'))
		return no_dotted_entry(err);
	if (entry)
		return enter(entry, dir, child, err);
	if (!name.len || slice_has(name, '\0') || !dir->type->lookup)
		return no_such_entry(name, err);
	if (name_is_cut(name) && dir->type->render)
		TRY(restore_name(dir, name, &whole, err));
	return dir->type->lookup(dir, whole.len ? buf_slice(&whole) : name, child, err);
}

/* The same, and adds what that read to the inputs that the child has from its parent. */
static int look_up(const struct node *dir, struct slice name, struct node *child, struct error *err)
{
	MTIME_RECORD;

	TRY(find_child(dir, name, child, err));
	mtime_note(child->inputs);
	child->inputs = mtime_recorded();
	return 0;
}

/* Replaces *node by its child whose path is `path`. `directories` may be NULL. */
static int descend(struct cache *directories, struct node **node, struct slice path,
		   struct slice name, struct error *err)
{
	struct snapshot *snapshot = (*node)->snapshot;
	AUTO_DROP struct node *child = directories ? cache_get(directories, path) : NULL;

	if (!child || child->snapshot != snapshot) {
		shared_drop(child);
		child = node_new(snapshot, *node, path);
		TRY(look_up(*node, name, child, err));
		if (directories && child->type->kind == NODE_DIR)
			cache_put(directories, path, child,
				  MIN(NODE_COST + path.len + child->cost, (size_t)MOST_COST));
	}
	shared_drop(*node);
	*node = TAKE(child);
	return 0;
}

static int resolve(struct cache *directories, struct snapshot *snapshot,
		   const struct tree_options *options, struct slice path, struct node **out,
		   struct error *err)
{
	AUTO_DROP struct node *node = node_new(snapshot, NULL, S(""));

	node->type = &root_type;
	node->options = options;
	for (struct slice rest = path, name; slice_next(&rest, '/', &name);)
		TRY(descend(directories, &node, slice_between(path.ptr, slice_end(name)), name,
			    err));
	*out = TAKE(node);
	return 0;
}

int node_resolve(struct snapshot *snapshot, const struct tree_options *options, struct slice path,
		 struct node **out, struct error *err)
{
	return resolve(NULL, snapshot, options, path, out, err);
}

int tree_resolve(struct tree *tree, struct slice path, struct node **out, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(newest(tree, &snapshot, err));
	return resolve(tree->directories, snapshot, &tree->options, path, out, err);
}

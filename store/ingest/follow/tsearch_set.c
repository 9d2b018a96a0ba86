#include "ingest/follow/tsearch_set.h"

#include <search.h>

#include "base/alloc.h"

static void *item_of(const void *node)
{
	return node ? *(void *const *)node : NULL;
}

void *set_find(void *const *tree, const void *key, comparison_fn_t compare)
{
	return item_of(tfind(key, tree, compare));
}

void set_add(void **tree, const void *item, comparison_fn_t compare)
{
	if (!tsearch(item, tree, compare))
		out_of_memory();
}

void set_remove(void **tree, const void *item, comparison_fn_t compare)
{
	tdelete(item, tree, compare);
}

struct set_walk {
	void (*visit)(void *item, void *context);
	void *context;
};

static void visit_node(const void *node, VISIT order, void *context)
{
	const struct set_walk *walk = context;

	if (order == postorder || order == leaf)
		walk->visit(item_of(node), walk->context);
}

void set_each(const void *tree, void (*visit)(void *item, void *context), void *context)
{
	twalk_r(tree, visit_node, &(struct set_walk){ visit, context });
}

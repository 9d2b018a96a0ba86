#include "ingest/follow/tsearch_set.h"

#include <search.h>

#include "base/alloc.h"

void *tree_any(const void *tree)
{
	return tree ? *(void *const *)tree : NULL;
}

void *tree_find(void *const *tree, const void *key, comparison_fn_t compare)
{
	return tree_any(tfind(key, tree, compare));
}

void tree_add(void **tree, const void *item, comparison_fn_t compare)
{
	if (!tsearch(item, tree, compare))
		out_of_memory();
}

void tree_remove(void **tree, const void *item, comparison_fn_t compare)
{
	tdelete(item, tree, compare);
}

struct walk {
	void (*visit)(void *item, void *context);
	void *context;
};

static void visit_node(const void *node, VISIT order, void *context)
{
	const struct walk *walk = context;

	if (order == postorder || order == leaf)
		walk->visit(tree_any(node), walk->context);
}

void tree_each(const void *tree, void (*visit)(void *item, void *context), void *context)
{
	twalk_r(tree, visit_node, &(struct walk){ visit, context });
}

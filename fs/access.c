/*
 * Decides who may read a node on a mount that several users share, by walking its path from the
 * root. Anyone may pass through the root and through `passable` directories. The first directory
 * whose type has an owner() belongs to that user. Below it, each name is open to the same user if
 * its row grants an `access` that the nearest owned directory allows. All else is closed, and so is
 * everything below it.
 */
#include "fs/node.h"

struct access_walk {
	uint32_t reader;          /* of the last node */
	const struct node *owned; /* the nearest directory that has an owner */
};

static int enter_owned(struct access_walk *walk, const struct node *dir, struct error *err)
{
	uint32_t owner;

	TRY(dir->type->owner(dir, &owner, err));
	walk->reader = !walk->owned || walk->reader == owner ? owner : READER_ADMIN;
	walk->owned = dir;
	return 0;
}

/* 1 if whoever may read the node's parent may read the node. */
static int is_open(const struct access_walk *walk, const struct node *node, struct error *err)
{
	if (!walk->owned)
		return node->passable;
	if (node->access == ACCESS_CLOSED)
		return 0;
	return walk->owned->type->allows ? walk->owned->type->allows(walk->owned, node->access, err)
					 : 1;
}

static int enter(struct access_walk *walk, const struct node *node, struct error *err)
{
	if (node->type->owner && (!walk->owned || node->access != ACCESS_CLOSED))
		return enter_owned(walk, node, err);

	int open = is_open(walk, node, err);

	TRY(open);
	if (!open)
		walk->reader = READER_ADMIN;
	return 0;
}

bool node_may_be_owned(const struct node *node)
{
	while (node && !node->type->owner)
		node = node->parent;
	return node && node->options->shared;
}

int node_reader(const struct node *node, uint32_t *out, struct error *err)
{
	AUTO_FREE VEC(const struct node *) path = { 0 };
	struct access_walk walk = { READER_PASSING };

	for (; node->parent; node = node->parent)
		vec_push(&path, node);
	while (path.len && walk.reader != READER_ADMIN)
		TRY(enter(&walk, path.at[--path.len], err));
	*out = walk.reader;
	return 0;
}

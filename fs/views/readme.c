/* README, written from the tables of entries and keys. */
#include "fs/views/keys/key.h"
#include "fs/views/root.h"

enum { NAME_WIDTH = 30, DEEPEST = 6 };

static void describe(struct buf *out, int depth, const char *name, const char *summary,
		     bool unlisted)
{
	buf_printf(out, "  %*s%-*s %c %s\n", 2 * depth, "", NAME_WIDTH - 2 * depth, name,
		   unlisted ? '*' : ' ', summary);
}

static void describe_children(struct buf *out, const struct node_type *type, int depth);

static void describe_entry(struct buf *out, const struct entry *e, int depth)
{
	bool directory = e->type && e->type->kind == NODE_DIR;
	bool slash = directory && !slice_ends(slice_of(e->name), S("/"));
	AUTO_FREE char *name = xprintf("%s%s", e->name, slash ? "/" : "");

	describe(out, depth, name, e->summary, e->unlisted);
	/* What has keys is described once, where the root lists it. */
	if (directory && e->type != &selection_type && !(e->unlisted && e->type->chooser) &&
	    depth < DEEPEST)
		describe_children(out, e->type, depth + 1);
}

static void describe_children(struct buf *out, const struct node_type *type, int depth)
{
	for (const struct entry *e = type->entries; e && e->name; e++)
		describe_entry(out, e, depth);
	for (const struct key *const *key = keys; type->chooser && *key; key++) {
		AUTO_FREE char *name = xprintf("by-%s/%s/", (*key)->name, (*key)->example);

		if (key_applies(*key, type))
			describe(out, depth, name, "narrows this directory", true);
	}
	if (type->example)
		describe_entry(out, type->example, depth);
}

static int readme_render(UNUSED const struct node *node, struct rendering *rendering,
			 UNUSED struct error *err)
{
	struct buf *out = rendering_text(rendering);

	buf_adds(out,
		 "tallyfs: logs, job records and counters as read-only files\n\n"
		 "A name marked * works but is not listed, so that find, du and rsync end.\n\n");
	describe_children(out, &root_type, 0);

	buf_adds(
		out,
		"\nA selection is a directory that stands for a set of lines. Start one with a "
		"key\n"
		"and a value, and narrow it with more: by-token/ecc/not-source/kern.log/lines\n\n");
	for (const struct key *const *key = keys; *key; key++) {
		if (!key_applies(*key, &selection_type))
			continue;

		AUTO_FREE char *name = xprintf("%s%s/%s/", (*key)->widens ? "" : "by-",
					       (*key)->name, (*key)->example);

		describe(out, 0, name, (*key)->summary, !(*key)->listed);
		if ((*key)->single_type)
			describe_children(out, (*key)->single_type, 1);
	}
	buf_adds(out, "\nEvery by-X has a not-X. A comma in a value means OR, and %XX stands for "
		      "any byte:\n"
		      "%2F is a slash, %2C a comma. Inside a selection, `ls by-X` lists the values "
		      "there.\n"
		      "If a path is refused, `tallyfs cat STORE PATH` says why.\n\n"
		      "Every selection has these files:\n\n");
	describe_children(out, &selection_type, 0);
	return 0;
}

const struct node_type readme_type = { NODE_FILE, .render = readme_render };

#include "fs/views/keys/key.h"

enum { MOST_PAIRS = 32 };

/* clang-format off */
const struct key *const keys[] = {
	&token_key,
	&prefix_key,
	&substring_key,
	&regex_key,
	&stem_key,
	&piece_key,
	&host_key,
	&level_key,
	&time_key,
	&source_key,
	&line_key,
	&job_key,
	&user_key,
	&state_key,
	&template_key,
	&context_key,
	NULL,
};
/* clang-format on */

static int value_lookup(const struct node *dir, struct slice name, struct node *child,
			struct error *err);

static int value_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	const struct key *key = dir->row;

	return key->list ? key->list(dir, rendering, err) : 0;
}

static const struct node_type by_type = { NODE_DIR, .open_ranges = true, .lookup = value_lookup,
					  .render = value_list };
static const struct node_type not_type = { NODE_DIR, .open_ranges = true, .lookup = value_lookup,
					   .render = value_list };

/* As slice_cut(), at the first comma that means OR. */
static bool cut_alternative(struct slice *in, enum commas commas, struct slice *value)
{
	bool bracketed = false;
	size_t n = commas == COMMAS_LITERAL ? in->len : 0;

	for (; n < in->len && (bracketed || in->ptr[n] != ','); n++)
		if (commas == COMMAS_OUTSIDE_BRACKETS && (in->ptr[n] == '[' || in->ptr[n] == ']'))
			bracketed = in->ptr[n] == '[';

	bool more = n < in->len;

	*value = slice_head(*in, n);
	*in = slice_from(*in, n + 1);
	return more;
}

/* In a user's own directory, an error must not tell which hosts or files other users have. */
static int parse_value(const struct node *dir, struct slice value, struct query **out,
		       struct error *err)
{
	int status = ((const struct key *)dir->row)->parse(dir, value, out, err);

	if (status != -ENOENT || !node_may_be_owned(dir))
		return status;
	*out = query_listed_lines(NULL, 0);
	return 0;
}

static int parse_alternatives(const struct node *dir, struct slice name, struct query **out,
			      struct error *err)
{
	const struct key *key = dir->row;
	AUTO_DROP struct query *any = NULL;

	for (bool more = true; more;) {
		struct query *one;
		struct slice value;

		more = cut_alternative(&name, key->commas, &value);
		if (!value.len)
			return error_set(
				err, EINVAL,
				"a comma means OR and needs a value on each side; write a comma "
				"itself as %%2C");
		TRY(parse_value(dir, value, &one, err));
		any = any ? query_or(any, one) : one;
	}
	*out = TAKE(any);
	return 0;
}

static int link_render(const struct node *link, struct rendering *rendering,
		       UNUSED struct error *err)
{
	const struct key *key = link->row;

	key->link(slice_of(strrchr(link->path, '/') + 1), rendering_text(rendering));
	return 0;
}

static int value_lookup(const struct node *dir, struct slice name, struct node *child,
			struct error *err)
{
	static const struct node_type link_type = { NODE_LINK, .render = link_render };
	const struct key *key = dir->row;
	AUTO_BUF target = { 0 };
	struct slice rest = name;
	struct slice first;
	struct query *query;

	if (*name.ptr == '.' && !key->open_ranges)
		return no_dotted_entry(err);
	if (key->link && key->link(name, &target)) {
		child->type = &link_type;
		return 0;
	}
	if (key->single && dir->type == &by_type && !cut_alternative(&rest, key->commas, &first))
		return key->single(dir, name, child, err);
	TRY(parse_alternatives(dir, name, &query, err));
	if (dir->type == &not_type)
		query = query_not(query);
	child->type = &selection_type;
	node_set_query(child, key->widens ? query : query_and(shared_hold(dir->query), query));
	return 0;
}

static int count_pairs(const struct node *node)
{
	int pairs = 0;

	for (; node; node = node->parent)
		pairs += node->type == &by_type || node->type == &not_type;
	return pairs;
}

int keys_lookup(const struct node *dir, struct slice name, struct node *child, struct error *err)
{
	struct slice bare = name;
	bool negated = slice_skip(&bare, S("not-"));
	bool narrows = negated || slice_skip(&bare, S("by-"));

	for (const struct key *const *key = keys; *key; key++) {
		if (narrows == (*key)->widens || !slice_eq(bare, slice_of((*key)->name)))
			continue;
		if (count_pairs(dir) >= MOST_PAIRS)
			return error_set(err, EINVAL,
					 "a path holds at most %d pairs of key and value",
					 MOST_PAIRS);
		if ((*key)->exists)
			TRY((*key)->exists(dir, err));
		child->type = negated ? &not_type : &by_type;
		child->row = *key;
		child->access = (*key)->access;
		child->passable = (*key)->passable && !negated;
		return 0;
	}
	return no_such_entry(name, err);
}

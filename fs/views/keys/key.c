#include "fs/views/keys/key.h"

#include "base/escape.h"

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
	&field_key,
	&job_key,
	&user_key,
	&state_key,
	&template_key,
	&context_key,
	&node_key,
	&account_key,
	&partition_key,
	&qos_key,
	&cluster_key,
	&name_key,
	&cause_key,
	&label_key,
	NULL,
};
/* clang-format on */

static int value_lookup(const struct node *dir, struct slice name, struct node *child,
			struct error *err);

static int value_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	const struct key *key = dir->row;
	const struct chooser *chooser = dir->parent->type->chooser;

	if (chooser)
		return chooser->list(dir, key->subject, rendering, err);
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

/* 1 and the next of the name's values, or 0 after the last. `rest` starts as the name. */
static int next_value(const struct node *dir, struct slice *rest, struct slice *value,
		      struct error *err)
{
	if (!rest->ptr)
		return 0;
	if (!cut_alternative(rest, ((const struct key *)dir->row)->commas, value))
		rest->ptr = NULL;
	if (value->len)
		return 1;
	return error_set(err, EINVAL,
			 "a comma means OR and needs a value on each side; write a comma itself as "
			 "%%2C");
}

static int narrow_lines(const struct node *dir, struct slice name, struct node *child,
			struct error *err)
{
	const struct key *key = dir->row;
	AUTO_DROP struct query *any = NULL;
	struct slice value;
	int found;

	while ((found = next_value(dir, &name, &value, err)) > 0) {
		struct query *one;

		TRY(parse_value(dir, value, &one, err));
		any = any ? query_or(any, one) : one;
	}
	TRY(found);
	if (dir->type == &not_type)
		any = query_not(any);
	child->type = &selection_type;
	node_set_query(child,
		       key->widens ? TAKE(any) : query_and(shared_hold(dir->query), TAKE(any)));
	return 0;
}

static int choose_value(const struct key *key, struct slice value, struct filter *step,
			struct error *err)
{
	AUTO_BUF text = { 0 };

	unescape_name(&text, value);
	if (key->choose)
		return key->choose(buf_slice(&text), step, err);
	intern(&step->texts, buf_slice(&text));
	return 0;
}

/* A misspelt value is an error. In a user's own directory it is not, as in parse_value(). */
static int check_value(const struct node *dir, struct slice value, struct error *err)
{
	const struct chooser *chooser = dir->parent->type->chooser;
	const struct key *key = dir->row;
	AUTO_DROP struct filter *alone = filter_new(NULL, key->subject, false);

	TRY(choose_value(key, value, alone, err));
	if (!chooser->knows || !intern_count(&alone->texts) || node_may_be_owned(dir))
		return 0;

	int known = chooser->knows(dir, alone, err);

	return known ? known
		     : error_set(err, ENOENT, "there is no %s \"%.*s\"; by-%s lists them",
				 key->name, FMT(value), key->name);
}

static int narrow_things(const struct node *dir, struct slice name, struct node *child,
			 struct error *err)
{
	const struct chooser *chooser = dir->parent->type->chooser;
	const struct key *key = dir->row;
	struct filter *step = filter_new(dir->filter, key->subject, dir->type == &not_type);
	struct slice value;
	int found;

	node_set_filter(child, step);
	while ((found = next_value(dir, &name, &value, err)) > 0) {
		TRY(check_value(dir, value, err));
		TRY(choose_value(key, value, step, err));
	}
	TRY(found);
	child->type = chooser->type;
	child->cost += 4 * step->texts.text.len;
	return chooser->enter ? chooser->enter(dir, child, err) : 0;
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

	if (*name.ptr == '.' && !key->open_ranges)
		return no_dotted_entry(err);
	if (key->link && key->link(name, &target)) {
		child->type = &link_type;
		return 0;
	}
	if (dir->parent->type->chooser)
		return narrow_things(dir, name, child, err);
	if (key->single && dir->type == &by_type && !cut_alternative(&rest, key->commas, &first))
		return key->single(dir, name, child, err);
	return narrow_lines(dir, name, child, err);
}

static int count_pairs(const struct node *node)
{
	int pairs = 0;

	for (; node; node = node->parent)
		pairs += node->type == &by_type || node->type == &not_type;
	return pairs;
}

bool key_applies(const struct key *key, const struct node_type *dir)
{
	return dir->chooser ? key->chooses & dir->chooser->kind : key->parse != NULL;
}

/* Says what the directory has in place of a name such as by-host or 4141 under jobs/. */
static int unknown_name(const struct node *dir, struct slice name, struct error *err)
{
	AUTO_BUF here = { 0 };

	if (dir->type->chooser) {
		buf_adds(&here, " it has");
		for (const struct node_type *type = dir->type; type; type = type->base)
			for (const struct entry *e = type->entries; e && e->name; e++)
				buf_printf(&here, " %s", e->name);
		buf_adds(&here, ", and");
	}
	buf_adds(&here, " its keys are");
	for (const struct key *const *key = keys; *key; key++)
		if (key_applies(*key, dir->type))
			buf_printf(&here, " %s%s", (*key)->widens ? "" : "by-", (*key)->name);
	return error_set(err, ENOENT, "there is no \"%.*s\" here;%.*s", FMT(name),
			 FMT(buf_slice(&here)));
}

int keys_lookup(const struct node *dir, struct slice name, struct node *child, struct error *err)
{
	struct slice bare = name;
	bool negated = slice_skip(&bare, S("not-"));
	bool narrows = negated || slice_skip(&bare, S("by-"));

	for (const struct key *const *key = keys; *key; key++) {
		if (narrows == (*key)->widens || !slice_eq(bare, slice_of((*key)->name)))
			continue;
		if (!key_applies(*key, dir->type))
			return unknown_name(dir, name, err);
		if (count_pairs(dir) >= MOST_PAIRS)
			return error_set(err, EINVAL,
					 "a path holds at most %d pairs of key and value",
					 MOST_PAIRS);
		if ((*key)->exists)
			TRY((*key)->exists(dir, err));
		child->type = negated ? &not_type : &by_type;
		child->row = *key;
		child->access = (*key)->access;
		child->passable = !negated &&
				  (*key)->passable & (dir->type->chooser ? dir->type->chooser->kind
									 : CHOOSES_LINES);
		return 0;
	}
	return dir->type->chooser ? unknown_name(dir, name, err) : no_such_entry(name, err);
}

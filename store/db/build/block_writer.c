#include "db/build/block_writer.h"

/* Larger blocks pack better, and make it dearer to read one line. */
enum {
	FULL_SINGLES = 64 << 10, /* bytes */
	FULL_STRINGS = 2048,     /* unless they have one pattern: */
	MOST_MEMBERS = 8192,
	MOST_SPELLED = 2 << 20, /* bytes */
};

void block_writer_release(struct block_writer *w)
{
	variable_writer_release(&w->out);
	vec_release(&w->values);
	vec_release(&w->varying);
	buf_release(&w->pattern);
}

static void add_text(struct block_writer *w, struct slice text)
{
	buf_add(&w->out.forms, text);
	buf_addc(&w->out.forms, '\n');
}

void block_add_single(struct block_writer *w, struct slice text)
{
	add_text(w, text);
	w->strings++;
	w->singles++;
	w->single_bytes += text.len + 1;
}

uint32_t block_share(struct strings strings, const uint32_t *members, uint32_t count)
{
	size_t bytes = 0;
	uint32_t most = 0;

	while (most < MIN(count, MOST_MEMBERS) && bytes < MOST_SPELLED)
		bytes += intern_text(strings.texts, members[most++]).len;

	/* Equal shares leave no small rest. */
	uint64_t shares = (uint64_t)(count - 1) / MAX(most, 1) + 1;

	return (uint32_t)((count - 1) / MAX(shares, 1)) + 1;
}

static inline struct slice value_of(struct strings strings, uint32_t string, uint32_t variable)
{
	const struct patterns *p = strings.patterns;
	struct variable_place place = p->variables.at[p->cuts.at[string].first + variable];

	return (struct slice){ intern_text(strings.texts, string).ptr + place.start,
			       (size_t)(place.end - place.start) };
}

static bool varies(struct strings strings, const uint32_t *members, uint32_t count,
		   uint32_t variable)
{
	struct slice first = value_of(strings, members[0], variable);

	for (uint32_t m = 1; m < count; m++)
		if (!values_equal(first, value_of(strings, members[m], variable)))
			return true;
	return false;
}

/* Makes w->pattern, and lists the variables that are left in it. */
static void fill_in_constants(struct block_writer *w, struct strings strings,
			      const uint32_t *members, uint32_t count)
{
	const struct patterns *p = strings.patterns;
	struct slice rest = pattern_text(p, p->cuts.at[*members].pattern);
	struct slice before;

	w->pattern.len = w->varying.len = 0;
	for (uint32_t variable = 0; slice_cut(&rest, VARIABLE_MARK, &before); variable++) {
		buf_add(&w->pattern, before);
		if (varies(strings, members, count, variable)) {
			buf_addc(&w->pattern, VARIABLE_MARK);
			vec_push(&w->varying, variable);
		} else {
			buf_add(&w->pattern, value_of(strings, *members, variable));
		}
	}
	buf_add(&w->pattern, before);
}

static void put_variables(struct block_writer *w, struct strings strings, const uint32_t *members,
			  uint32_t count)
{
	vec_reserve(&w->values, count);
	vec_each(variable, &w->varying) {
		for (uint32_t m = 0; m < count; m++)
			w->values.at[m] = value_of(strings, members[m], *variable);
		variable_put(&w->out, w->values.at, count);
	}
}

/*
 * To read one string, each predicted list is expanded whole. Where most of a pattern's bits are
 * random, as those of ids are, that saves too little. Its lists are then written again without, and
 * so are those of its further shares.
 */
static void add_variables(struct block_writer *w, struct strings strings, const uint32_t *members,
			  uint32_t count)
{
	enum { MANY = 1024, WIDE = 24 }; /* strings, and bytes of lists for each */
	const struct patterns *p = strings.patterns;
	const char *pattern = pattern_text(p, p->cuts.at[*members].pattern).ptr;
	struct variable_writer *out = &w->out;
	const struct variable_writer before = *out;

	out->never_predicts = pattern == w->unpredicted;
	put_variables(w, strings, members, count);

	size_t saved = out->saved - before.saved;
	size_t size =
		out->lists.len - before.lists.len + out->long_lists.len - before.long_lists.len;

	if (count < MANY || size < (size_t)count * WIDE || !saved || saved * 6 >= size + saved)
		return;
	out->forms.len = before.forms.len;
	out->lists.len = before.lists.len;
	out->values.len = before.values.len;
	out->long_lists.len = before.long_lists.len;
	out->long_ends.len = before.long_ends.len;
	out->never_predicts = true;
	w->unpredicted = pattern;
	put_variables(w, strings, members, count);
}

struct slice block_add_members(struct block_writer *w, struct strings strings,
			       const uint32_t *members, uint32_t count)
{
	fill_in_constants(w, strings, members, count);
	add_text(w, buf_slice(&w->pattern));
	put_uint(&w->out.lists, w->singles);
	put_uint(&w->out.lists, count);
	add_variables(w, strings, members, count);
	w->strings += count;
	w->singles = 0;
	w->spelled_bytes += count * intern_text(strings.texts, *members).len;
	return buf_slice(&w->pattern);
}

bool block_is_full(const struct block_writer *w, uint32_t next)
{
	return w->strings &&
	       (w->single_bytes >= FULL_SINGLES || w->spelled_bytes >= MOST_SPELLED / 4 ||
		w->strings + next > FULL_STRINGS);
}

void block_writer_clear(struct block_writer *w)
{
	w->out.forms.len = w->out.lists.len = w->out.values.len = 0;
	w->strings = w->singles = 0;
	w->single_bytes = w->spelled_bytes = 0;
}

void block_writer_end(struct block_writer *w, struct chunk_writer *out)
{
	chunks_add(out, SECTION_VARIABLES, buf_slice(&w->out.long_lists), w->out.long_ends.at,
		   w->out.long_ends.len);
	chunk_end_section(out, SECTION_VARIABLES);
	w->out.long_lists.len = w->out.long_ends.len = 0;
	w->unpredicted = NULL;
}

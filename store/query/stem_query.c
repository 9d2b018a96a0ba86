/* Finds the tokens that have a stem, segment by segment, and leaves each to query_token(). */
#include "base/cancel.h"
#include "db/segment/key_table.h"
#include "query/text.h"
#include "text/stem.h"
#include "text/token.h"

struct stem_form {
	struct query *query;
	struct search search;
};

struct stem_state {
	struct slice stem, prefix;
	struct matcher *matcher; /* of the prefix */
	struct interner known;   /* the forms so far; English has only so many endings */
	VEC(struct stem_form) forms;
	struct table_cursor words;
	struct tokens tokens;
};

static void consider(struct stem_state *s, struct slice token)
{
	if (!slice_starts(token, s->prefix) || !slice_eq(stem_of(token), s->stem) ||
	    intern(&s->known, token) < s->forms.len)
		return;

	struct query *query = query_token(token);

	vec_push(&s->forms, (struct stem_form){ query, { query } });
}

/* Each of the lines ends in LF. */
static void forms_in_text(struct stem_state *s, struct slice lines)
{
	for (const char *at; lines.len && (at = matcher_find(s->matcher, lines));) {
		const char *before = memrchr(lines.ptr, '\n', (size_t)(at - lines.ptr));
		struct slice line;

		lines = slice_between(before ? before + 1 : lines.ptr, slice_end(lines));
		slice_cut(&lines, '\n', &line);
		tokenize(&s->tokens, line);
		for (size_t i = 0; i < tokens_count(&s->tokens); i++)
			consider(s, tokens_at(&s->tokens, i));
	}
}

static int forms_in_blocks(struct stem_state *s, struct scan *scan, struct error *err)
{
	const struct block *block;

	for (uint32_t i = 0; i < scan->segment->sections[SECTION_BLOCKS].chunks; i++) {
		TRY(cancel_check(err));
		TRY(scan_block(scan, i, &block, err));
		forms_in_text(s, buf_slice(&block->text));
	}
	return 0;
}

static int forms_in_words(struct stem_state *s, const struct scan *scan, struct error *err)
{
	int found = table_seek(&s->words, scan->snapshot->store, scan->segment, SECTION_WORDS,
			       s->prefix, err);

	for (; found > 0 && slice_starts(buf_slice(&s->words.key), s->prefix);
	     found = table_next(&s->words, err))
		consider(s, buf_slice(&s->words.key));
	return found;
}

static int stem_start(const struct query *query, const struct snapshot *snapshot, void **state,
		      UNUSED struct error *err)
{
	struct stem_state *s = NEW(struct stem_state);

	s->stem = query_text(query);
	s->prefix = stem_prefix(s->stem);
	s->matcher = matcher_new(s->prefix, MATCH_PREFIX);
	forms_in_text(s, buf_slice(&snapshot->hosts->names.text));
	*state = s;
	return 0;
}

static void stem_stop(void *state)
{
	struct stem_state *s = state;

	vec_each(form, &s->forms) {
		search_release(&form->search);
		shared_drop(form->query);
	}
	vec_release(&s->forms);
	matcher_free(s->matcher);
	intern_release(&s->known);
	table_cursor_release(&s->words);
	tokens_release(&s->tokens);
	free(s);
}

static int stem_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		     struct lineset *set, struct error *err)
{
	struct stem_state *s = state;
	struct lineset without;
	struct lineset with;

	/* Stemming keeps the digits and the first character, so all forms are words or none is. */
	TRY(token_is_word(s->stem) ? forms_in_words(s, scan, err) : forms_in_blocks(s, scan, err));
	lineset_copy(&without, set);
	vec_each(form, &s->forms) {
		lineset_copy(&with, &without);

		int any = search_keep(&form->search, scan, &with, err);

		TRY(any);
		if (any && !lineset_remove_all(&without, &with))
			return 1;
	}
	return lineset_remove_all(set, &without);
}

struct query *query_stem(struct slice stem)
{
	static const struct query_type type = { stem_start, stem_stop, stem_keep };

	/* This covers the fractions of seconds, which lie in no string. */
	if (stem_has_one_form(stem))
		return query_token(stem);
	return query_new_text(&type, token_is_word(stem) ? COST_INDEX : COST_STRINGS,
			      sizeof(struct query), stem);
}

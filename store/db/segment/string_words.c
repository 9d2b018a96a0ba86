#include "db/segment/string_words.h"

#include "base/cancel.h"
#include "db/segment/spell.h"

void string_words_release(struct string_words *w)
{
	intern_release(&w->names);
	vec_release(&w->of_strings.words);
	vec_release(&w->of_strings.ends);
	vec_release(&w->of_pieces.words);
	vec_release(&w->of_pieces.ends);
	tokens_release(&w->tokens);
	buf_release(&w->values);
}

static void end_list(struct word_lists *lists)
{
	vec_push(&lists->ends, (uint32_t)lists->words.len);
}

void string_words_add(struct string_words *w, struct slice lines, struct word_lists *out)
{
	size_t i = 0;

	tokenize(&w->tokens, lines);
	vec_each(end, &w->tokens.line_ends) {
		for (; i < *end; i++)
			if (token_is_word(tokens_at(&w->tokens, i)))
				vec_push(&out->words, intern(&w->names, tokens_at(&w->tokens, i)));
		end_list(out);
	}
}

static bool may_have_words(const struct packed_block *block, const struct block_variable *v)
{
	struct slice forms = block_lines(block, v->line, v->form_count);

	for (size_t i = 0; i < forms.len; i++)
		if (is_letter(forms.ptr[i]) || (unsigned char)forms.ptr[i] >= 0x80)
			return true;
	return v->kind >= VARIABLE_HEX;
}

/* Adds a piece for each form of a text, or else for each member's value. */
static void add_pieces(struct string_words *w, const struct packed_block *block,
		       const struct block_item *item, const struct block_variable *v)
{
	if (v->kind == VARIABLE_TEXT) {
		string_words_add(w, block_lines(block, v->line, v->form_count), &w->of_pieces);
		return;
	}
	w->values.len = 0;
	for (uint32_t m = 0; m < item_strings(item); m++) {
		char *end =
			spell_value(block, v, m, buf_room(&w->values, item->longest + TEXT_SLACK));

		*end++ = '\n';
		w->values.len = (size_t)(end - w->values.at);
	}
	string_words_add(w, buf_slice(&w->values), &w->of_pieces);
}

static inline void copy_piece(struct string_words *w, size_t piece)
{
	struct range list = word_list_at(&w->of_pieces, piece);

	for (uint32_t i = list.start; i < list.end; i++)
		vec_push(&w->of_strings.words, w->of_pieces.words.at[i]);
}

static void add_members(struct string_words *w, const struct packed_block *block,
			const struct block_item *item, const char *used)
{
	AUTO_FREE struct wordy_variable {
		const struct block_variable *variable;
		size_t piece; /* its first */
	} *wordy = xcalloc(item[1].variable - item->variable + 1, sizeof(*wordy));
	size_t count = 0;

	w->of_pieces.words.len = w->of_pieces.ends.len = 0;
	string_words_add(w, block_lines(block, item->line, 1), &w->of_pieces);
	for (uint32_t i = item->variable; i < item[1].variable; i++) {
		if (!may_have_words(block, &block->variables.at[i]))
			continue;
		wordy[count++] =
			(struct wordy_variable){ &block->variables.at[i], w->of_pieces.ends.len };
		add_pieces(w, block, item, &block->variables.at[i]);
	}
	for (uint32_t m = 0; m < item_strings(item); m++) {
		if (used[m])
			copy_piece(w, 0);
		for (size_t i = 0; used[m] && i < count; i++)
			copy_piece(w,
				   wordy[i].piece +
					   (wordy[i].variable->kind == VARIABLE_TEXT
						    ? variable_form_at(block, wordy[i].variable, m)
						    : m));
		end_list(&w->of_strings);
	}
}

static int add_block(struct scan *scan, uint32_t index, const char *used, struct string_words *w,
		     struct error *err)
{
	const struct packed_block *block;

	TRY(cancel_check(err));
	TRY(scan_packed_block(scan, index, &block, err));
	for (const struct block_item *item = block->items.at; item < vec_last(&block->items);
	     item++) {
		if (!block_load_item(block, scan->segment, item))
			return segment_damaged(scan->snapshot->store, scan->segment, err);
		if (item->longest)
			add_members(w, block, item, used + block->first + item->first);
		else
			string_words_add(w, block_lines(block, item->line, item_strings(item)),
					 &w->of_strings);
	}
	return 0;
}

int scan_string_words(struct scan *scan, const char *used, struct string_words *w,
		      struct error *err)
{
	TRY(scan_block_list(scan, err));
	w->of_strings.words.len = w->of_strings.ends.len = 0;
	for (uint32_t i = 0; i + 1 < scan->block_starts.len; i++) {
		const uint32_t *start = &scan->block_starts.at[i];

		if (memchr(used + start[0], 1, start[1] - start[0]))
			TRY(add_block(scan, i, used, w, err));
		while (w->of_strings.ends.len < start[1])
			end_list(&w->of_strings);
	}
	return 0;
}

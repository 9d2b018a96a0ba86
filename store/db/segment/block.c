#include "db/segment/block.h"

#include "db/codec/limits.h"
#include "db/codec/predicted.h"

/* More than a block of the longest lines has, so that no damage asks for much memory. */
enum { MOST_EXPANDED = 64 << 20, LONGEST_NUMBER = 20 };

static void block_free(void *object)
{
	struct packed_block *block = object;

	buf_release(&block->text);
	buf_release(&block->numbers);
	vec_release(&block->lines);
	vec_release(&block->items);
	vec_release(&block->variables);
	vec_release(&block->forms);
	vec_release(&block->stretches);
	vec_release(&block->lists);
	buf_release(&block->expanded);
	pthread_mutex_destroy(&block->lock);
	free(block);
}

struct packed_block *block_new(void)
{
	struct packed_block *block = NEW(struct packed_block);

	shared_init(&block->shared, block_free);
	pthread_mutex_init(&block->lock, NULL);
	return block;
}

/* Where decoding stands. */
struct block_parser {
	struct packed_block *block;
	struct wire in;
	uint32_t string, line;
	size_t room; /* for the lists so far, once they are expanded */
};

static bool find_lines(struct packed_block *block)
{
	struct slice rest = buf_slice(&block->text);
	struct slice line;

	vec_push(&block->lines, 0);
	while (slice_cut(&rest, '\n', &line))
		vec_push(&block->lines, (uint32_t)(block->text.len - rest.len));
	return !line.len;
}

static uint32_t lines_left(const struct block_parser *p)
{
	return (uint32_t)p->block->lines.len - 1 - p->line;
}

static struct block_item *start_item(struct block_parser *p)
{
	vec_push(&p->block->items,
		 (struct block_item){ p->string, p->line, (uint32_t)p->block->variables.len });
	return vec_last(&p->block->items);
}

static bool add_singles(struct block_parser *p, uint64_t count)
{
	if (count > lines_left(p))
		return false;
	if (count)
		start_item(p)->is_ready = true;
	p->string += (uint32_t)count;
	p->line += (uint32_t)count;
	return true;
}

/* Gives how many marks it has. */
static uint32_t add_form(struct packed_block *block, uint32_t line)
{
	struct value_form form = { (uint32_t)block->stretches.len };
	const char *text = block->text.at;
	uint32_t end = block->lines.at[line + 1] - 1;

	for (uint32_t at = block->lines.at[line];;) {
		const char *mark = memchr(text + at, DIGIT_MARK, end - at);
		struct form_stretch stretch = { at, (mark ? (uint32_t)(mark - text) : end) - at };

		for (at += stretch.len; text[at] == DIGIT_MARK; at++)
			stretch.digits++;
		vec_push(&block->stretches, stretch);
		form.digits += stretch.digits;
		if (!mark)
			break;
	}
	vec_push(&block->forms, form);
	return form.digits;
}

/* Gives the length of the longest, or 0 if one does not suit the variable's kind. */
static size_t add_forms(struct packed_block *block, struct block_variable *v)
{
	bool is_hex = v->kind >= VARIABLE_HEX;
	size_t longest = 0;

	v->list_count = v->kind == VARIABLE_TEXT ? 1 : 2;
	for (uint32_t line = v->line; line < v->line + v->form_count; line++) {
		uint32_t digits = v->kind == VARIABLE_TEXT ? 0 : add_form(block, line);

		if (digits > (is_hex ? MOST_HEX_DIGITS : MOST_DECIMAL_DIGITS) ||
		    (is_hex && (!digits || v->form_count > 1)))
			return 0;
		if (is_hex)
			v->list_count += (digits - 1) / HEX_IN_A_NUMBER;
		longest = MAX(longest, block_lines(block, line, 1).len);
	}
	return longest;
}

static bool add_variable(struct block_parser *p, struct block_item *item, struct slice before,
			 uint32_t members)
{
	struct packed_block *block = p->block;
	uint64_t head = get_uint(&p->in);
	struct block_variable v = { (uint32_t)(before.ptr - block->text.at),
				    (uint32_t)before.len,
				    head % VARIABLE_KINDS,
				    p->line,
				    (uint32_t)(head / VARIABLE_KINDS),
				    (uint32_t)block->forms.len,
				    (uint32_t)block->lists.len };
	size_t longest = head / VARIABLE_KINDS <= lines_left(p) ? add_forms(block, &v) : 0;

	if (!longest)
		return false;
	for (uint32_t i = 0; i < v.list_count; i++) {
		vec_push(&block->lists, number_list_open(&p->in, members));
		p->room += number_list_room(vec_last(&block->lists), members);
	}
	vec_push(&block->variables, v);
	item->longest += longest + LONGEST_NUMBER;
	p->line += v.form_count;
	return !p->in.bad;
}

static bool add_pattern(struct block_parser *p, uint64_t members)
{
	if (!members || members > MOST_PREDICTED || !lines_left(p))
		return false;

	struct block_item *item = start_item(p);
	struct slice rest = block_lines(p->block, p->line++, 1);
	struct slice literal;

	item->longest = rest.len;
	while (slice_cut(&rest, VARIABLE_MARK, &literal))
		if (!add_variable(p, item, literal, (uint32_t)members))
			return false;
	item->after = (uint32_t)(literal.ptr - p->block->text.at);
	p->string += (uint32_t)members;
	return p->string <= SEGMENT_LINES + 1;
}

bool block_decode(struct packed_block *block)
{
	struct block_parser p = { block, { buf_slice(&block->numbers) } };

	if (!find_lines(block))
		return false;
	while (p.in.in.len)
		if (!add_singles(&p, get_uint(&p.in)) || !add_pattern(&p, get_uint(&p.in)))
			return false;
	add_singles(&p, lines_left(&p));
	start_item(&p);
	if (p.in.bad || p.room > MOST_EXPANDED || (block->count && block->count != p.string))
		return false;
	block->count = p.string;
	block->expanded = (struct buf){ .at = p.room ? xmalloc(p.room) : NULL, .cap = p.room };
	return true;
}

size_t block_cost(const struct packed_block *block)
{
	return sizeof(*block) + block->text.cap + block->numbers.cap + block->expanded.cap +
	       block->lines.cap * sizeof(*block->lines.at) +
	       block->items.cap * sizeof(*block->items.at) +
	       block->variables.cap * sizeof(*block->variables.at) +
	       block->forms.cap * sizeof(*block->forms.at) +
	       block->stretches.cap * sizeof(*block->stretches.at) +
	       block->lists.cap * sizeof(*block->lists.at);
}

bool block_expand_lists(const struct packed_block *shared, const struct block_item *item,
			uint32_t first, uint32_t count)
{
	struct packed_block *block = (struct packed_block *)shared;
	bool is_sound = true;

	pthread_mutex_lock(&block->lock);
	for (uint32_t i = first; i < first + count && is_sound; i++) {
		struct number_list *list = &block->lists.at[i];
		size_t room = number_list_room(list, item_strings(item));

		if (room)
			is_sound = number_list_expand(list, item_strings(item),
						      block->expanded.at + block->expanded.len);
		block->expanded.len += is_sound ? room : 0;
	}
	pthread_mutex_unlock(&block->lock);
	return is_sound;
}

bool block_expand_item(const struct packed_block *block, const struct block_item *item)
{
	if (item->is_ready)
		return true;
	for (uint32_t i = item->variable; i < item[1].variable; i++)
		if (!block_expand_lists(block, item, block->variables.at[i].list,
					block->variables.at[i].list_count))
			return false;
	((struct block_item *)item)->is_ready = true;
	return true;
}

#include "db/segment/block.h"

#include "base/per_thread.h"
#include "base/simd.h"
#include "db/codec/limits.h"
#include "db/codec/predicted.h"
#include "db/segment/chunk.h"

/* More than a block of the longest lines has, so that no damage asks for much memory. */
enum { MOST_LOADED = 64 << 20, LONGEST_NUMBER = 20 };

void block_free(void *object)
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
	vec_each(body, &block->bodies)
		free(body->memory);
	vec_release(&block->bodies);
	free(block);
}

struct packed_block *block_new(void)
{
	struct packed_block *block = NEW(struct packed_block);

	shared_init(&block->shared, block_free);
	return block;
}

/* Where decoding stands. */
struct block_parser {
	struct packed_block *block;
	struct wire in;
	uint32_t string, line;
};

enum { STEP = 2 * LANES }; /* at most TEXT_SLACK */

/* A bit for each of the next STEP bytes that is this one. */
static inline uint32_t places_of(unsigned char byte, const char *at)
{
	return lanes_bits(lanes_at(at) == byte) | lanes_bits(lanes_at(at + LANES) == byte) << LANES;
}

static bool find_lines(struct packed_block *block)
{
	enum { USUAL_LINE = 32 };
	const struct slice text = buf_slice(&block->text);

	vec_reserve(&block->lines, text.len / USUAL_LINE);
	vec_push(&block->lines, 0);
	for (uint32_t at = 0; at < text.len; at += STEP) {
		uint32_t ends = places_of('\n', text.ptr + at) &
				(uint32_t)low_bits((unsigned)MIN(text.len - at, STEP));

		/* Most steps have one end or none, and nobody can foresee which. */
		vec_reserve(&block->lines, STEP);
		do {
			block->lines.at[block->lines.len] =
				at + (uint32_t)__builtin_ctzll(ends | (uint64_t)1 << STEP) + 1;
			block->lines.len += ends != 0;
		} while (ends &= ends - 1);
	}
	vec_trim(&block->lines);
	return *vec_last(&block->lines) == text.len;
}

/* Threads that grow their vectors step by step often wait for the heap's lock. */
static void reserve_for_variables(struct packed_block *block)
{
	enum { USUAL_VARIABLES = 64 };
	size_t variables = MIN(block->lines.len, USUAL_VARIABLES); /* each has a line */

	vec_reserve(&block->variables, variables);
	vec_reserve(&block->lists, 2 * variables);
	vec_reserve(&block->bodies, 2 * variables);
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
	struct form_stretch stretch = { block->lines.at[line] };

	do {
		uint32_t at = stretch.start += stretch.len + stretch.digits;
		uint32_t stops;

		while (!(stops = places_of(DIGIT_MARK, text + at) | places_of('\n', text + at)))
			at += STEP;
		at += (uint32_t)__builtin_ctz(stops);
		stretch.len = at - stretch.start;
		while (!(stops = ~places_of(DIGIT_MARK, text + at)))
			at += STEP;
		stretch.digits = at + (uint32_t)__builtin_ctz(stops) - stretch.start - stretch.len;
		vec_push(&block->stretches, stretch);
		form.digits += stretch.digits;
	} while (stretch.digits);
	vec_push(&block->forms, form);
	return form.digits;
}

/* Gives the length of the longest, or 0 if one does not suit the variable's kind. */
static size_t add_forms(struct packed_block *block, struct block_variable *v)
{
	bool is_hex = v->kind >= VARIABLE_HEX;
	size_t longest = 0;

	v->list_count = v->kind == VARIABLE_TEXT ? 1 : 2;
	if (v->kind != VARIABLE_TEXT) {
		vec_reserve(&block->forms, v->form_count);
		vec_reserve(&block->stretches, (size_t)2 * v->form_count);
	}
	for (uint32_t line = v->line; line < v->line + v->form_count; line++) {
		uint32_t digits = v->kind == VARIABLE_TEXT ? 0 : add_form(block, line);

		if (digits > (is_hex ? MOST_HEX_DIGITS : MOST_DECIMAL_DIGITS) ||
		    (is_hex && (!digits || v->form_count > 1)))
			return 0;
		if (is_hex)
			v->list_count += (digits - 1) / HEX_IN_A_NUMBER;
		v->most_marks = MAX(v->most_marks, digits);
		longest = MAX(longest, block_lines(block, line, 1).len);
	}
	return longest;
}

static void add_list(struct block_parser *p, uint32_t members)
{
	struct number_list list = number_list_head(&p->in, members);
	struct list_body body = { .lock = PTHREAD_MUTEX_INITIALIZER };
	size_t room = number_list_room(&list, members);

	if (list.body_size >= LONG_LIST) {
		body.long_list = (uint32_t)get_uint(&p->in);
		room = list.is_predicted ? room : list.body_size;
	} else {
		body.at = get_bytes(&p->in, list.body_size).ptr;
		list.bits = list.is_predicted ? NULL : body.at;
		body.is_loaded = !list.is_predicted;
	}
	vec_push(&p->block->lists, list);
	vec_push(&p->block->bodies, body);
	p->block->loaded_size += room;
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
	for (uint32_t i = 0; i < v.list_count; i++)
		add_list(p, members);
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
	if (block->numbers.len)
		reserve_for_variables(block);
	while (p.in.in.len)
		if (!add_singles(&p, get_uint(&p.in)) || !add_pattern(&p, get_uint(&p.in)))
			return false;
	add_singles(&p, lines_left(&p));
	start_item(&p);
	if (p.in.bad || block->loaded_size > MOST_LOADED ||
	    (block->count && block->count != p.string))
		return false;
	block->count = p.string;
	return true;
}

size_t block_cost(const struct packed_block *block)
{
	return sizeof(*block) + block->text.cap + block->numbers.cap + block->loaded_size +
	       block->lines.cap * sizeof(*block->lines.at) +
	       block->items.cap * sizeof(*block->items.at) +
	       block->variables.cap * sizeof(*block->variables.at) +
	       block->forms.cap * sizeof(*block->forms.at) +
	       block->stretches.cap * sizeof(*block->stretches.at) +
	       block->lists.cap * (sizeof(*block->lists.at) + sizeof(*block->bodies.at));
}

uint32_t most_extra_digits(const struct packed_block *block, const struct block_variable *variable,
			   struct value_form form)
{
	if (variable->kind != VARIABLE_DECIMAL)
		return variable->kind == VARIABLE_ADDRESS ? 2 : 0;

	uint32_t digits = decimal_length(number_list_most(&block->lists.at[variable->list + 1]));

	return MAX(digits, form.digits) - form.digits;
}

/* The chunks of long lists follow those of the blocks. */
static uint32_t chunk_of(const struct segment *segment, const struct list_body *body)
{
	return segment->sections[SECTION_BLOCKS].chunks + body->long_list;
}

/* Each thread keeps one, as two that allocated these for each list would wait for each other. */
struct list_loader {
	struct chunk_window window;
	struct buf chunk; /* of a predicted list */
	VEC(uint64_t) values;
};

static void *loader_new(void)
{
	return NEW(struct list_loader);
}

static void loader_free(void *object)
{
	struct list_loader *loader = object;

	chunk_window_release(&loader->window);
	buf_release(&loader->chunk);
	vec_release(&loader->values);
	free(loader);
}

static struct per_thread thread_loader = { loader_new, loader_free };

static bool load_list(struct number_list *list, struct list_body *body, uint32_t count,
		      const struct segment *segment, struct list_loader *loader)
{
	AUTO_BUF kept = { 0 };
	struct slice bytes =
		body->at ? (struct slice){ body->at, list->body_size }
			 : chunk_window_take(&loader->window, segment, SECTION_VARIABLES,
					     chunk_of(segment, body),
					     list->is_predicted ? &loader->chunk : &kept);

	if (bytes.len != list->body_size)
		return false;
	if (!list->is_predicted) {
		body->memory = TAKE(kept.at);
		list->bits = bytes.ptr;
		return true;
	}
	if (!body->memory)
		body->memory = xmalloc(number_list_room(list, count));
	vec_reserve(&loader->values, count);
	return number_list_expand(list, bytes.ptr, count, loader->values.at, body->memory);
}

/* The chunks that these lists still need. */
static struct range chunks_to_load(const struct packed_block *block, const struct segment *segment,
				   struct range lists)
{
	struct range chunks = { UINT32_MAX, 0 };

	for (uint32_t i = lists.start; i < lists.end; i++) {
		if (block->bodies.at[i].is_loaded || block->bodies.at[i].at)
			continue;
		chunks.start = MIN(chunks.start, chunk_of(segment, &block->bodies.at[i]));
		chunks.end = chunk_of(segment, &block->bodies.at[i]) + 1;
	}
	return chunks;
}

/* Threads that need the same lists share the work: at first each passes over those in hand. */
static bool load_lists(const struct packed_block *block, const struct segment *segment,
		       const struct block_item *item, struct range lists)
{
	struct list_loader *loader = per_thread_get(&thread_loader);
	struct range chunks = chunks_to_load(block, segment, lists);
	bool is_sound = true;

	loader->window.segment = NULL;
	if (chunks.end && chunks.end - 1 > chunks.start)
		chunk_window_expect(&loader->window, segment, SECTION_VARIABLES, chunks);
	for (int waits = 0; waits <= 1; waits++) {
		for (uint32_t i = lists.start; i < lists.end && is_sound; i++) {
			struct list_body *body = &block->bodies.at[i];

			if (body->is_loaded ||
			    (waits ? pthread_mutex_lock : pthread_mutex_trylock)(&body->lock))
				continue;
			is_sound =
				body->is_loaded || load_list(&block->lists.at[i], body,
							     item_strings(item), segment, loader);
			body->is_loaded = is_sound;
			pthread_mutex_unlock(&body->lock);
		}
	}
	return is_sound;
}

bool block_load_forms(const struct packed_block *block, const struct segment *segment,
		      const struct block_item *item, const struct block_variable *variable)
{
	return item->is_ready || load_lists(block, segment, item,
					    (struct range){ variable->list, variable->list + 1 });
}

bool block_load_variable(const struct packed_block *block, const struct segment *segment,
			 const struct block_item *item, const struct block_variable *variable)
{
	return item->is_ready ||
	       load_lists(block, segment, item,
			  (struct range){ variable->list, variable->list + variable->list_count });
}

bool block_load_item(const struct packed_block *block, const struct segment *segment,
		     const struct block_item *item)
{
	if (!item->is_ready && item->variable < item[1].variable) {
		const struct block_variable *last = &block->variables.at[item[1].variable - 1];
		struct range lists = { block->variables.at[item->variable].list,
				       last->list + last->list_count };

		if (!load_lists(block, segment, item, lists))
			return false;
	}
	((struct block_item *)item)->is_ready = true;
	return true;
}

#include "db/build/message_shapes.h"

#include "base/wire.h"
#include "db/codec/column.h"
#include "db/codec/stencil.h"
#include "text/json_message.h"
#include "text/templates/mask.h"

enum { LONG_OBJECT = 256 };

void shapes_release(struct shapes *s)
{
	intern_release(&s->texts);
	intern_release(&s->stencils);
	vec_release(&s->of_stencil);
	vec_release(&s->likenesses);
	vec_release(&s->of_message);
	vec_release(&s->lines);
	vec_release(&s->standings);
	vec_release(&s->templates);
}

void shapes_clear(struct shapes *s)
{
	intern_clear(&s->texts);
	intern_clear(&s->stencils);
	s->of_stencil.len = s->likenesses.len = s->repeats = 0;
	s->of_message.len = s->lines.len = s->standings.len = s->templates.len = 0;
}

static uint32_t add_settled(struct shapes *s, uint32_t template)
{
	vec_push(&s->lines, 0);
	vec_push(&s->standings, 0);
	vec_push(&s->templates, template);
	return (uint32_t)s->lines.len - 1;
}

void shapes_add_settled(struct shapes *s, uint32_t template)
{
	vec_push(&s->of_message, add_settled(s, template));
}

/* In a long JSON object, as of the journal, the other members would crowd the message out. */
static struct slice telling_part(struct slice message, struct buf *scratch)
{
	struct json_message members;

	if (message.len <= LONG_OBJECT || !json_message_find(message, &members))
		return message;
	scratch->len = 0;
	json_message_write(&members, scratch);
	memset(buf_room(scratch, TEXT_SLACK), 0, TEXT_SLACK);
	return buf_slice(scratch);
}

static void shape_of_message(struct slice message, struct buf *shape)
{
	AUTO_BUF scratch = { 0 };

	shape->len = 0;
	mask_variables(telling_part(message, &scratch), shape);
}

static uint32_t add_shape(struct shapes *s, struct slice message, struct buf *shape)
{
	shape_of_message(message, shape);

	uint32_t id = intern(&s->texts, buf_slice(shape));

	if (id == s->lines.len) {
		vec_push(&s->lines, 0);
		vec_push(&s->standings, 0);
		vec_push(&s->templates, 0);
	}
	return id;
}

/* As in a web server's log, where every line has another address. A few are still tried. */
static bool stencils_seldom_repeat(const struct shapes *s, uint32_t messages)
{
	enum { TRIAL = 2048 };

	return s->of_stencil.len >= TRIAL && s->of_stencil.len > s->repeats / 3 + messages / 16;
}

/*
 * Messages of one stencil share a shape, unless that keeps a number, as it does in a key. `last` is
 * the latest stencil, and likely the next.
 */
static uint32_t find_shape(struct shapes *s, struct slice text, uint32_t message, uint32_t *last,
			   struct buf *shape)
{
	char room[LONGEST_STENCIL];
	struct slice stencil = { room, text.len };

	if (stencils_seldom_repeat(s, message) || !cut_stencil(text, room))
		return add_shape(s, text, shape);
	if (*last == INTERN_NONE || !slice_eq(stencil, intern_text(&s->stencils, *last)))
		*last = intern(&s->stencils, stencil);
	if (*last < s->of_stencil.len) {
		struct stencil_use use = s->of_stencil.at[*last];

		s->repeats++;
		s->likenesses.at[message] = use.first;
		return use.shape == UINT32_MAX ? add_shape(s, text, shape) : use.shape;
	}

	uint32_t id = add_shape(s, text, shape);

	vec_push(&s->of_stencil,
		 (struct stencil_use){ message,
				       is_free_of_numbers(buf_slice(shape)) ? id : UINT32_MAX });
	return id;
}

void shapes_find(struct shapes *s, const struct interner *messages, const uint32_t *kept,
		 size_t kept_count)
{
	AUTO_BUF shape = { 0 };
	uint32_t last = INTERN_NONE;

	for (uint32_t message = 0; message < intern_count(messages); message++) {
		vec_push(&s->likenesses, message);
		vec_push(&s->of_message, message < kept_count && kept[message]
						 ? 0
						 : find_shape(s, intern_text(messages, message),
							      message, &last, &shape));
	}
	for (size_t message = 0; message < kept_count; message++)
		if (kept[message])
			s->of_message.at[message] = add_settled(s, kept[message]);
}

void shapes_count(struct shapes *s, const uint32_t *column, const uint8_t *standings,
		  uint32_t lines)
{
	for (uint32_t i = 0; i < lines; i++) {
		uint32_t id = s->of_message.at[column[i]];

		s->lines.at[id]++;
		s->standings.at[id] = MAX(s->standings.at[id], standings[i]);
	}
}

void shapes_write_list(const struct shapes *s, struct chunk_writer *out, uint32_t *places)
{
	AUTO(intern_release) struct interner seen = { 0 };
	AUTO_FREE struct template_use *uses = xcalloc(s->lines.len, sizeof(*uses));
	AUTO_FREE uint32_t *places_of_shapes = xcalloc(s->lines.len, sizeof(uint32_t)); /* plus 1 */
	AUTO_BUF list = { 0 };

	for (size_t message = 0; message < s->of_message.len; message++) {
		uint32_t shape = s->of_message.at[message];

		if (!places_of_shapes[shape]) {
			const uint32_t *id = &s->templates.at[shape];
			uint32_t place =
				intern(&seen, (struct slice){ (const char *)id, sizeof(*id) });

			uses[place] = (struct template_use){ *id, uses[place].lines +
									  s->lines.at[shape] };
			places_of_shapes[shape] = place + 1;
		}
		places[message] = places_of_shapes[shape] - 1;
	}
	for (uint32_t i = 0; i < intern_count(&seen); i++) {
		put_uint(&list, uses[i].id);
		put_uint(&list, uses[i].lines);
	}
	chunk_add(out, SECTION_TEMPLATES, buf_slice(&list), true);
	chunk_end_section(out, SECTION_TEMPLATES);
}

void shapes_write_places(const struct shapes *s, const uint32_t *places, const uint32_t *order,
			 struct chunk_writer *out)
{
	AUTO_BUF page = { 0 };
	uint32_t values[PAGE_LINES];

	for (size_t first = 0; first < s->of_message.len; first += PAGE_LINES) {
		size_t count = MIN(s->of_message.len - first, PAGE_LINES);

		for (size_t i = 0; i < count; i++)
			values[i] = places[order[first + i]];
		page.len = 0;
		column_encode(&page, values, count);
		chunk_add(out, SECTION_MESSAGE_TEMPLATES, buf_slice(&page), true);
	}
	chunk_end_section(out, SECTION_MESSAGE_TEMPLATES);
}

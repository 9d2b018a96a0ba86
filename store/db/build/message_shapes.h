/* The shapes of a segment's messages while it is built, and the templates that they get. */
#pragma once

#include "db/codec/digit_family.h"
#include "db/segment/chunk.h"

/* Zero is empty. */
struct shapes {
	struct interner texts;
	VEC(uint32_t) of_message;
	VEC(uint32_t) lines;     /* of each shape */
	VEC(uint8_t) standings;  /* of each shape, the highest among its lines */
	VEC(uint32_t) templates; /* of each shape, from 1; writer_templates() sets them */
};

/* Replaces `shape`. TEXT_SLACK bytes after the message may be read. */
void shape_of_message(struct slice message, struct buf *shape);

void shapes_release(struct shapes *s);
void shapes_clear(struct shapes *s);
/* Gives the next message a shape of its own, which has this template and no lines yet. */
void shapes_add_settled(struct shapes *s, uint32_t template);
/* `column` has the message of each line, and `standings` its enum standing. */
void shapes_find(struct shapes *s, const struct interner *messages, const struct families *families,
		 const uint32_t *column, const uint8_t *standings, uint32_t lines);
/* Writes the list of templates, and gives each message's place in it. */
void shapes_write_list(const struct shapes *s, struct chunk_writer *out, uint32_t *places);
/* Writes those places. `order` has the messages as they are stored. */
void shapes_write_places(const struct shapes *s, const uint32_t *places, const uint32_t *order,
			 struct chunk_writer *out);

/* The shapes of a segment's messages while it is built, and the templates that they get. */
#pragma once

#include "base/intern.h"
#include "db/segment/chunk.h"

/* Zero is empty. */
struct shapes {
	struct interner texts; /* of the shapes that are to be mined, which come first */
	struct interner stencils;
	VEC(struct stencil_use {
		uint32_t first; /* message */
		uint32_t shape; /* or UINT32_MAX if its messages share none */
	}) of_stencil;
	size_t repeats;           /* messages whose stencil was known */
	VEC(uint32_t) likenesses; /* for patterns_find(); or empty */
	VEC(uint32_t) of_message;
	VEC(uint32_t) lines;     /* of each shape */
	VEC(uint8_t) standings;  /* of each shape, the highest among its lines */
	VEC(uint32_t) templates; /* of each shape, from 1; writer_templates() sets them */
};

void shapes_release(struct shapes *s);
void shapes_clear(struct shapes *s);
/* Gives the next message a shape of its own, which has this template and no lines yet. */
void shapes_add_settled(struct shapes *s, uint32_t template);
/*
 * `kept` has a template, or 0, for each of the first messages. One that has it needs no mining.
 * 16 bytes after the messages may be read.
 */
void shapes_find(struct shapes *s, const struct interner *messages, const uint32_t *kept,
		 size_t kept_count);
/* `column` has the message of each line, and `standings` its enum standing. */
void shapes_count(struct shapes *s, const uint32_t *column, const uint8_t *standings,
		  uint32_t lines);
/* Writes the list of templates, in order of first use, and gives each message's place in it. */
void shapes_write_list(const struct shapes *s, struct chunk_writer *out, uint32_t *places);
/* Writes those places. `order` has the messages as they are stored. */
void shapes_write_places(const struct shapes *s, const uint32_t *places, const uint32_t *order,
			 struct chunk_writer *out);

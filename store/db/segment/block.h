/*
 * A block is some of a segment's strings: single ones, and patterns with a column for each of their
 * variables (db/codec/variable.h). One chunk has all the text, a line each for a single string, a
 * pattern and a form. Another has the lists of numbers, apart from the long ones, each of which is
 * a chunk. Any string can be spelled out alone, once the lists of its pattern are loaded.
 */
#pragma once

#include "base/decimal.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/cache.h"
#include "db/codec/variable.h"
#include "db/snapshot/descriptor.h"

/* Text of the block, and the marks for digits that follow it. A form's last stretch has none. */
struct form_stretch {
	uint32_t start, len;
	uint32_t digits;
};

struct value_form {
	uint32_t stretch; /* its first */
	uint32_t digits;
};

struct block_variable {
	uint32_t before, before_len; /* the pattern's text since the last variable */
	enum variable_kind kind;
	uint32_t line, form_count; /* its forms in the text */
	uint32_t form;             /* the first in `forms`, unless it is text */
	uint32_t list;             /* of each value's form; the lists of numbers follow */
	uint32_t list_count;
	uint32_t most_marks; /* in one form */
};

/* Single strings that follow each other, or a pattern's. The next item says where each part ends.
 */
struct block_item {
	uint32_t first;    /* string, within the block */
	uint32_t line;     /* in the text */
	uint32_t variable; /* its first */
	uint32_t after;    /* where the pattern goes on after its last variable */
	size_t longest;    /* no string of the pattern is longer; 0 for single strings */
	atomic_bool is_ready;
};

/* Shared. Only its lists change, as each is loaded under its own lock. */
struct packed_block {
	struct shared shared;
	uint32_t index;
	uint64_t pages;        /* a bit for each page whose lines use it */
	uint32_t first, count; /* strings: headers come first, then messages */
	struct buf text, numbers;
	VEC(uint32_t) lines;          /* where each starts in the text, and one more for the end */
	VEC(struct block_item) items; /* and one more for the end */
	VEC(struct block_variable) variables;
	VEC(struct value_form) forms;
	VEC(struct form_stretch) stretches;
	VEC(struct number_list) lists;
	VEC(struct list_body {
		const char *at;     /* in `numbers`; or NULL for a long list, which has: */
		uint32_t long_list; /* its number within the segment */
		char *memory;       /* that loading it took */
		atomic_bool is_loaded;
		pthread_mutex_t lock;
	}) bodies;
	size_t loaded_size;              /* of all lists, once they are loaded */
	LIST_ENTRY(packed_block) in_use; /* these two are for blocks_in_use.h */
	uint64_t salt;
};

/* The caller sets the members up to `numbers`, the last two by reading the block's chunks. */
struct packed_block *block_new(void);
/* What its last shared_drop() does. */
void block_free(void *object);
/* False if they are not `count` strings. With a count of 0 it sets that. TEXT_SLACK bytes after the
 * text may be read. */
bool block_decode(struct packed_block *block);
size_t block_cost(const struct packed_block *block);

/* Each makes lists readable, and is false at damage. The segment is the block's own. */
bool block_load_forms(const struct packed_block *block, const struct segment *segment,
		      const struct block_item *item, const struct block_variable *variable);
bool block_load_variable(const struct packed_block *block, const struct segment *segment,
			 const struct block_item *item, const struct block_variable *variable);
bool block_load_item(const struct packed_block *block, const struct segment *segment,
		     const struct block_item *item);

/* By a string's number within the block. */
static inline const struct block_item *block_item_of(const struct packed_block *block,
						     uint32_t string)
{
	const struct block_item *at = block->items.at;

	return at + partition_point(i, block->items.len, at[i].first <= string) - 1;
}

static inline uint32_t item_strings(const struct block_item *item)
{
	return item[1].first - item->first;
}

/* That many lines of the text, each with its LF. */
static inline struct slice block_lines(const struct packed_block *block, uint32_t first,
				       uint32_t count)
{
	return slice_between(block->text.at + block->lines.at[first],
			     block->text.at + block->lines.at[first + count]);
}

/* One line of the text, without its LF. */
static inline struct slice block_line(const struct packed_block *block, uint32_t line)
{
	return (struct slice){ block->text.at + block->lines.at[line],
			       block->lines.at[line + 1] - block->lines.at[line] - 1 };
}

/*
 * How many digits a value may have beyond its form's marks: a decimal one at its first marks, and
 * an address at each.
 */
uint32_t most_extra_digits(const struct packed_block *block, const struct block_variable *variable,
			   struct value_form form);

/* Which of the variable's forms a member has. */
static inline uint32_t variable_form_at(const struct packed_block *block,
					const struct block_variable *variable, uint32_t member)
{
	uint64_t form = number_list_at(&block->lists.at[variable->list], member);

	return (uint32_t)MIN(form, variable->form_count - 1);
}

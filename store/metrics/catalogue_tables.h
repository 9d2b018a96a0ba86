/* The catalogue's data, for catalogue.c alone. Lists of names are separated by '|'. */
#pragma once

#include "metrics/catalogue.h"

/* Names match in any case, with or without punctuation. */
struct catalogue_row {
	const char *name, *aliases;
	const char *unit; /* meant where the file gives none */
};

/* These end with an empty row. */
extern const struct catalogue_row catalogue_rows[];
/* Names that belong to the row before, but with another unit meant, have no `name`. */

struct kind_words {
	const char *words; /* one of them in a name gives the kind; the first row wins */
	enum quantity_kind kind;
};

extern const struct kind_words kind_words[];

/* Appends the base unit, and gives the scale. One that we do not know is its own base. */
struct number unit_to_base(struct slice unit, struct buf *base);
/* QUANTITY_OTHER if the base unit does not say. */
enum quantity_kind unit_kind(struct slice base);
/* Takes a unit such as "_ms" or "(W)" off the end of a name. Empty if there is none. */
struct slice unit_chop(struct slice *name);

static inline bool list_has(const char *list, struct slice word,
			    bool (*equal)(struct slice, struct slice))
{
	struct slice item;

	for (struct slice rest = slice_of(list); slice_next(&rest, '|', &item);)
		if (equal(item, word))
			return true;
	return false;
}

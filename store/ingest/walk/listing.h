/* The files of the command line or of one archive: which source each is, and their order. */
#pragma once

#include "base/intern.h"
#include "base/path.h"
#include "ingest/decode/input.h"

/* Where some entries lie. The strings are owned, and are empty or end in a slash. */
struct walk_root {
	char *shown; /* before an entry's path in messages */
	char *real;  /* before it in an identity */
	char *label; /* before it in a name */
	char *root;  /* the directories that a name gains, from the last, to become unique */
	/* If the origin is one argument that is no directory: */
	bool is_argument;
	bool is_pipe, is_stdin;
	struct archive_index *index; /* if it is an archive that was listed ahead; not owned */
};

void walk_root_release(struct walk_root *origin);

/* In the order of reading. */
enum age { AGE_DATED, AGE_NUMBERED, AGE_CURRENT };

#define SIZE_UNKNOWN UINT64_MAX

/* Small, as there may be millions. */
struct listed_file {
	uint64_t size;
	uint64_t version; /* as in struct input, when it was listed */
	uint32_t origin;
	uint32_t path;     /* where it starts in the listing's text */
	uint32_t stem_len; /* the length of the path without rotation and compression */
	uint32_t position; /* in the order of listing */
	uint32_t source;   /* the first position of its source */
	uint32_t stamp;    /* rises with time among rotations of one `age` */
	uint32_t mtime_s;
	uint32_t inode; /* the lowest bits of its number */
	uint8_t age;
	uint8_t parents; /* how many directories the name has gained */
	bool is_link, is_missing;
};

struct listing {
	char *prefix; /* before every name; owned, or NULL */
	VEC(struct walk_root) origins;
	VEC(struct listed_file) entries;
	struct buf text; /* paths, each with a NUL */
};

void listing_release(struct listing *l);
/* Copies the strings, and gives the origin's number. */
uint32_t listing_add_origin(struct listing *l, const char *shown, const char *real,
			    const char *label, const char *root);
/* The entry is valid until the next is added. */
struct listed_file *listing_add(struct listing *l, uint32_t origin, struct slice path,
				int64_t mtime_s);

static inline const char *entry_path(const struct listing *l, const struct listed_file *e)
{
	return l->text.at + e->path;
}

static inline struct slice entry_stem(const struct listing *l, const struct listed_file *e)
{
	return (struct slice){ entry_path(l, e), e->stem_len };
}

static inline struct walk_root *entry_origin(const struct listing *l, const struct listed_file *e)
{
	return &l->origins.at[e->origin];
}

/* Whether the name is the stem, with or without the suffixes of a rotation and of compression. */
bool may_be_rotation(struct slice name, struct slice stem);

/*
 * Finds the rotations, and sorts the entries by source, each oldest first. `members` holds an
 * archive's paths; with NULL, plain names are looked for on disk.
 */
void listing_order(struct listing *l, const struct interner *members,
		   const struct input_visitor *visitor);

/* The entry's name, with `last` in place of its path. The caller frees it. */
char *entry_name(const struct listing *l, const struct listed_file *e, struct slice last);

/* Gives parent directories to sources that would share a name. The listings must be in order. */
void listings_name_apart(struct listing *const *listings, size_t count, bool arguments_are_named);

/*
 * A segment is an immutable batch of lines. store/FORMAT.md has its layout.
 *
 * A line is a header and a message. Each distinct header and message is stored once, as a string,
 * and columns say which two make each line. A header has holes for the line's host and for the
 * fraction of its second, which are columns too. The text indexes point at strings.
 */
#pragma once

#include "base/buf.h"
#include "base/cache.h"
#include "base/line.h"
#include "db/codec/extents.h"
#include "db/codec/limits.h"

enum {
	BOUND_BYTES = 24,
	LONGEST_HEADER = 512,
};

/*
 * Raise this with any change that writes other chunks for the same lines, such as the size of a
 * block or the order of strings. Readers ignore it, and `check` expects no rebuild to match
 * another.
 */
enum { ENCODER_REVISION = 6 };

enum column {
	COLUMN_LENGTH,  /* with the LF */
	COLUMN_HEADER,  /* a string; 0 is the empty one */
	COLUMN_MESSAGE, /* a string, counted from the first message */
	COLUMN_FLAGS,
	COLUMN_HOST,
	COLUMN_NANOS,
	COLUMN_SECONDS, /* since 1970; 0 without a time */
	STORED_COLUMNS,
	COLUMN_TEMPLATE = STORED_COLUMNS, /* follows from the message */
	COLUMN_COUNT
};

enum line_flags {
	FLAG_LEVEL = 0x07,         /* enum level */
	FLAG_HOST_IN_TEXT = 0x08,  /* the header has a hole for the host */
	FLAG_DIGITS = 0xf0,        /* the width of its hole for the fraction, or 0 */
	FLAG_ZULU = 0x100,         /* a Z follows the fraction, in the same token */
	FLAG_BORROWED_TIME = 0x200 /* the time is that of an earlier line */
};
enum { FLAG_DIGITS_SHIFT = 4, HOLE_HOST = 1, HOLE_FRACTION = 2, MAX_HOLES = 3 };

enum section_id {
	SECTION_EXTENTS,
	SECTION_HOSTS,
	SECTION_BLOCK_STARTS,
	SECTION_BLOCKS,
	SECTION_VARIABLES,
	SECTION_WORDS,
	SECTION_FILTER,
	SECTION_PAGE_TIMES,
	SECTION_TEMPLATES,
	SECTION_MESSAGE_TEMPLATES,
	SECTION_BATCHES,
	SECTION_SERIALS,
	SECTION_PAGE_HOSTS,
	SECTION_COLUMNS = 13, /* one for each stored column */
	SECTION_FACTS = 20,   /* one for each table */
	SECTION_REREADS = SECTION_FACTS + FACT_TABLES,
	SECTION_COUNT,
	SECTION_OPTIONAL = 64 /* from here on, indexes of later releases that may be ignored */
};

static inline bool is_fact_section(uint64_t id)
{
	return id >= SECTION_FACTS && id < SECTION_FACTS + FACT_TABLES;
}

/* An array of checksummed chunks within the segment's value. */
struct section {
	uint32_t offset, chunks;
};

/* The start of a key, padded with zeros. */
struct key_bound {
	char bytes[BOUND_BYTES];
};

/* What is known without reading its value. It lasts as long as a snapshot that has it. */
struct segment {
	struct shared shared;
	const struct segment *previous; /* held (db/snapshot/segment_chain.h) */
	struct volume *volume;
	const struct member *member; /* in a union (union/union.h); or NULL */
	_Atomic bool resident;       /* all of its value was once found in the page cache */
	bool is_paged;               /* it is not on the heap */
	uint64_t place;              /* of its value in the file; or 0, and then: */
	struct buf copy; /* of its value, which is young (db/build/tail_merge.h) or tiny */
	bool young;
	uint32_t encoder; /* the revision that wrote it */
	uint64_t id;      /* the store's number for its first line */
	uint64_t serial;  /* of its first line (db/segment/line_stamps.h) */
	uint64_t salt;    /* seeds its checksums */
	uint32_t lines, headers, messages;
	uint32_t level_lines[LEVEL_COUNT];
	uint32_t untimed;
	/* Bit N: a line has a hole of N digits; bit 16 + N: and a Z. Also each header_end_bit(). */
	uint32_t fraction_widths;
	uint64_t bytes;
	int64_t batch_time;         /* of its last line */
	int64_t min_time, max_time; /* TIME_NONE if no line has one */
	struct section sections[SECTION_COUNT];
	struct {
		struct key_bound min, max;
	} facts[FACT_TABLES];
};

/* How many of a segment's lines have a template, dead ones included. */
struct template_use {
	uint32_t id, lines;
};

static inline uint32_t segment_pages(const struct segment *segment)
{
	return (segment->lines + PAGE_LINES - 1) / PAGE_LINES;
}

static inline uint32_t segment_page_lines(const struct segment *segment, uint32_t page)
{
	return MIN(segment->lines - page * PAGE_LINES, PAGE_LINES);
}

static inline int64_t time_from_columns(uint32_t seconds, uint32_t nanos)
{
	return seconds ? (int64_t)seconds * MICROS + nanos / 1000 : TIME_NONE;
}

/* What the last digit of a fraction with this many digits is worth, in nanoseconds. */
static inline uint32_t fraction_unit(uint32_t digits)
{
	static const uint32_t units[16] = { 1000000000, 100000000, 10000000, 1000000, 100000, 10000,
					    1000,       100,       10,       1,       1,      1,
					    1,          1,         1,        1 };

	return units[digits & 15];
}

enum { ANY_FRACTION = 0x3fe03fe }; /* the bits of `fraction_widths` for 1 to 9 digits */

/* The bit of `fraction_widths` for a line with these flags. */
static inline uint32_t fraction_width_bit(uint32_t flags)
{
	return 1U << (((flags & FLAG_DIGITS) >> FLAG_DIGITS_SHIFT) + (flags & FLAG_ZULU ? 16 : 0));
}

/* The bit of `fraction_widths` for a header that ends with this byte, which may join two numbers.
 */
static inline uint32_t header_end_bit(char c)
{
	static const char marks[] = "+-./:";
	const char *at = memchr(marks, c, sizeof(marks) - 1);

	return at ? 1U << (10 + (at - marks)) : 0;
}

struct key_bound key_bound_of(struct slice key, char padding);

static inline int compare_bounds(const struct key_bound *a, const struct key_bound *b)
{
	return memcmp(a->bytes, b->bytes, BOUND_BYTES);
}

/* A random number, to seed checksums with. */
uint64_t new_salt(void);

/* The size of its value. */
uint32_t segment_stored_bytes(const struct segment *segment);
/* A copy of what segment_encode() takes, and of its id. */
struct segment segment_descriptor(const struct segment *segment);

void segment_encode(struct buf *out, const struct segment *segment);
/* -EIO for nonsense, and -ENOTSUP for a section that is unknown and not optional. */
int segment_decode(struct slice in, struct segment *segment);

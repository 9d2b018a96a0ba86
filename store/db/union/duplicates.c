/*
 * Finds members that would show the same lines twice. Serials start at a random number and outlast
 * copying and sealing, so only members whose serials overlap can be copies. Those may yet have
 * gone their own ways, or one may have forgotten what the other keeps, so a line is compared.
 */
#include "db/catalog/source.h"
#include "db/segment/line_stamps.h"
#include "db/union/union.h"

struct first_line {
	const struct member *member;
	uint64_t serial; /* of its first live line */
};

static int serial_at(const struct snapshot *snapshot, uint64_t line, uint64_t *out,
		     struct error *err)
{
	const struct segment *segment = snapshot->segments.at[snapshot_find(snapshot, line)];

	return line_serial(snapshot->store, segment, (uint32_t)(line - segment->id), out, err);
}

/* 1 and the line that has this serial, if that is live. */
static int find_serial(const struct snapshot *snapshot, uint64_t serial, uint64_t *line,
		       struct error *err)
{
	*line = 0;
	for (uint64_t end = snapshot->lines, found; *line < end;) {
		uint64_t middle = *line + (end - *line) / 2;

		TRY(serial_at(snapshot, middle, &found, err));
		if (found == serial) {
			*line = middle;
			return !snapshot_dead_at(snapshot, middle);
		}
		if (found < serial)
			*line = middle + 1;
		else
			end = middle;
	}
	return 0;
}

/* 1 and a hash of the line's file, message, length and time, or 0 if there is none. */
static int fingerprint(const struct snapshot *snapshot, uint64_t serial, uint64_t *out,
		       struct error *err)
{
	static const enum column columns[] = { COLUMN_LENGTH, COLUMN_SECONDS, COLUMN_NANOS };
	AUTO_SCAN scan = { snapshot };
	AUTO_SOURCE source = { 0 };
	const struct extent *extent;
	struct slice text;
	uint64_t number;
	uint32_t value;
	int found = find_serial(snapshot, serial, &number, err);

	if (found <= 0)
		return found;
	scan_segment(&scan, snapshot->segments.at[snapshot_find(snapshot, number)]);

	uint32_t line = (uint32_t)(number - scan.segment->id);

	TRY(scan_extent_of(&scan, line, &extent, err));
	TRY(source_get(snapshot, extent->source, &source, err));
	TRY(scan_value(&scan, COLUMN_MESSAGE, line, &value, err));
	TRY(scan_message(&scan, value, &text, err));
	*out = slice_hash(text, slice_hash(slice_of(source.identity), 0));
	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		TRY(scan_value(&scan, columns[i], line, &value, err));
		*out = *out * 31 + value;
	}
	return 1;
}

static int refuse_pair(const struct member *a, const struct first_line *b, struct error *err)
{
	uint64_t prints[2] = { 0, 0 };
	int found = fingerprint(a->snapshot, b->serial, &prints[0], err);

	if (found > 0)
		found = fingerprint(b->member->snapshot, b->serial, &prints[1], err);
	if (found <= 0 || prints[0] != prints[1])
		return found;
	return error_set(err, EINVAL,
			 "%s and %s are copies of one store, and their lines would count twice; "
			 "leave one out",
			 store_path(MIN(a, b->member)->store),
			 store_path(MAX(a, b->member)->store));
}

static int compare_firsts(const void *a, const void *b)
{
	return COMPARE(((const struct first_line *)a)->serial,
		       ((const struct first_line *)b)->serial);
}

int union_refuse_copies(const struct store_union *u, struct error *err)
{
	AUTO_FREE VEC(struct first_line) firsts = { 0 };

	vec_each(member, &u->members) {
		struct first_line first = { member };
		uint64_t line = 0;

		for (const struct dead_range *dead;
		     (dead = snapshot_dead_at(member->snapshot, line));)
			line = dead_end(dead);
		if (line == member->snapshot->lines)
			continue;
		TRY(serial_at(member->snapshot, line, &first.serial, err));
		vec_push(&firsts, first);
	}
	vec_sort(&firsts, compare_firsts);
	vec_each(a, &firsts)
		for (const struct first_line *b = a + 1;
		     b <= vec_last(&firsts) && b->serial < a->member->snapshot->next_serial; b++)
			TRY(refuse_pair(a->member, b, err));
	return 0;
}

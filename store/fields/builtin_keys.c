#include "fields/builtin_keys.h"

#include "base/zone.h"
#include "db/catalog/source.h"

static int host_number(struct scan *scan, uint32_t line, uint32_t *out, struct error *err)
{
	return scan_value(scan, COLUMN_HOST, line, out, err);
}

static int host_spell(const struct snapshot *snapshot, uint32_t number, struct buf *out,
		      UNUSED struct error *err)
{
	buf_add(out, intern_text(&snapshot->hosts->names, number));
	return 0;
}

static int level_number(struct scan *scan, uint32_t line, uint32_t *out, struct error *err)
{
	TRY(scan_value(scan, COLUMN_FLAGS, line, out, err));
	*out &= FLAG_LEVEL;
	return 0;
}

static int level_spell(UNUSED const struct snapshot *snapshot, uint32_t number, struct buf *out,
		       UNUSED struct error *err)
{
	buf_adds(out, level_name(number));
	return 0;
}

static int source_number(struct scan *scan, uint32_t line, uint32_t *out, struct error *err)
{
	const struct extent *extent;

	TRY(scan_extent_of(scan, line, &extent, err));
	*out = extent->source;
	return 0;
}

/* Hours of the local clock, counted from the day before 1970; 0 without a time. */
static int hour_number(struct scan *scan, uint32_t line, uint32_t *out, struct error *err)
{
	TRY(scan_value(scan, COLUMN_SECONDS, line, out, err));
	if (*out)
		*out = (uint32_t)(((int64_t)*out + zone_offset(*out) + DAY) / HOUR);
	return 0;
}

static int day_spell(UNUSED const struct snapshot *snapshot, uint32_t number, struct buf *out,
		     UNUSED struct error *err)
{
	struct civil c = civil_from_seconds((int64_t)number * HOUR - DAY);

	if (number)
		buf_printf(out, "%04d-%02d-%02d", c.year, c.month, c.day);
	return 0;
}

static int hour_spell(const struct snapshot *snapshot, uint32_t number, struct buf *out,
		      struct error *err)
{
	TRY(day_spell(snapshot, number, out, err));
	if (number)
		buf_printf(out, "T%02u", number % (DAY / HOUR));
	return 0;
}

const struct builtin_key builtin_keys[] = {
	{ "host", .has_lists = true, host_number, host_spell },
	{ "level", .number = level_number, level_spell },
	{ "source", .number = source_number, source_name },
	{ "day", .is_time = true, .number = hour_number, day_spell },
	{ "hour", .is_time = true, .number = hour_number, hour_spell },
	{ 0 },
};

const struct builtin_key *builtin_key_named(struct slice name)
{
	for (const struct builtin_key *key = builtin_keys; key->name; key++)
		if (slice_eq(name, slice_of(key->name)))
			return key;
	return NULL;
}

int builtin_key_column(const struct builtin_key *key, struct scan *scan,
		       const struct lineset *lines, const struct field_column **out,
		       struct error *err)
{
	enum { RECENT = 1024 };
	struct {
		uint32_t number, code_plus_one;
	} recent[RECENT] = { 0 };
	AUTO_DROP struct field_column *column = field_column_new();
	AUTO_BUF value = { 0 };

	lineset_each(line, lines) {
		uint32_t number;

		TRY(key->number(scan, line, &number, err));

		size_t slot = number % RECENT;

		if (!recent[slot].code_plus_one || recent[slot].number != number) {
			value.len = 0;
			TRY(key->spell(scan->snapshot, number, &value, err));
			recent[slot].number = number;
			recent[slot].code_plus_one =
				field_column_code(column, buf_slice(&value)) + 1;
		}
		field_column_add(column, line, recent[slot].code_plus_one - 1);
	}
	*out = TAKE(column);
	return 0;
}

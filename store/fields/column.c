#include "fields/column.h"

#include "db/codec/limits.h"

static void column_free(void *object)
{
	struct field_column *column = object;

	vec_release(&column->lines);
	vec_release(&column->codes);
	intern_release(&column->values);
	vec_release(&column->last_lines);
	small_numbers_release(&column->listed);
	free(column);
}

struct field_column *field_column_new(void)
{
	struct field_column *column = NEW(struct field_column);

	shared_init(&column->shared, column_free);
	return column;
}

void field_column_expect(struct field_column *column, size_t entries)
{
	vec_reserve(&column->lines, entries);
	vec_reserve(&column->codes, entries);
}

uint32_t field_column_code(struct field_column *column, struct slice value)
{
	uint32_t code = intern(&column->values, value);

	if (code == column->last_lines.len)
		vec_push(&column->last_lines, SEGMENT_LINES);
	return code;
}

size_t field_column_finish(struct field_column *column)
{
	vec_release(&column->last_lines);
	vec_trim(&column->lines);
	vec_trim(&column->codes);
	vec_trim(&column->listed);
	return sizeof(*column) + column->values.text.cap +
	       column->values.slot_count * sizeof(uint64_t) +
	       (column->values.ends.cap + column->codes.cap) * sizeof(uint32_t) +
	       column->lines.cap * sizeof(uint16_t) +
	       column->listed.cap * sizeof(struct small_number) +
	       column->listed.wide.cap * sizeof(struct number);
}

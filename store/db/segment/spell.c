#include "db/segment/spell.h"

#include "base/vectorised.h"

#define ZEROS(n) (((n) < 10) + ((n) < 100))
#define PART(n) \
	((((n) / 100 | (n) / 10 % 10 << 8 | (n) % 10 << 16) + 0x2e303030) >> ZEROS(n) * 8 | \
	 (uint64_t)(4 - ZEROS(n)) << 32)
#define PARTS_4(n) PART(n), PART((n) + 1), PART((n) + 2), PART((n) + 3)
#define PARTS_16(n) PARTS_4(n), PARTS_4((n) + 4), PARTS_4((n) + 8), PARTS_4((n) + 12)
#define PARTS_64(n) PARTS_16(n), PARTS_16((n) + 16), PARTS_16((n) + 32), PARTS_16((n) + 48)

const uint64_t address_parts[] = { PARTS_64(0), PARTS_64(64), PARTS_64(128), PARTS_64(192) };

VECTORISED char *spell_string(const struct packed_block *block, const struct block_item *item,
			      uint32_t member, char *restrict at)
{
	const char *text = block->text.at;

	if (!item->longest) {
		struct slice single = block_lines(block, item->line + member, 1);

		return copy_in_steps(at, single.ptr, single.len);
	}
	for (uint32_t i = item->variable, end = item[1].variable; i < end; i++) {
		const struct block_variable *v = &block->variables.at[i];

		at = spell_value(block, v, member,
				 copy_in_steps(at, text + v->before, v->before_len));
	}
	return copy_in_steps(at, text + item->after, block->lines.at[item->line + 1] - item->after);
}

#include "db/segment/spell.h"

#include "base/vectorised.h"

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

/* Which column each field of a job's claim or a block of counter values is stored in. */
#include "db/segment/table_columns.h"
#include "facts/counter/value.h"
#include "facts/job/claim.h"

/* As claim_encode() writes it. A text takes two columns. */
static void claim_layout(struct record_coder *c)
{
	enum { KIND = FIRST_VALUE_COLUMN, FLAGS, NUMBER, PART, RAW_ID, LINES, TIME, HAS_FACTS };
	enum { STATE = HAS_FACTS + 1, MASK, RANGE, CLUSTER = RANGE + 2, FACTS = CLUSTER + 2 };

	walk_number(c, KIND);

	uint64_t flags = walk_number(c, FLAGS);

	if ((flags >> 1 & 3) != PART_NONE) {
		walk_number(c, NUMBER);
		walk_number(c, PART);
		walk_text(c, RANGE);
		walk_number(c, RAW_ID);
	}
	walk_text(c, CLUSTER);
	walk_number(c, LINES);
	if (flags & 1)
		walk_number(c, TIME);
	if (!walk_more(c, HAS_FACTS))
		return;
	walk_number(c, STATE);
	for (uint64_t mask = walk_number(c, MASK); mask; mask &= mask - 1) {
		uint32_t bit = (uint32_t)__builtin_ctzll(mask);

		if (bit < CLAIM_FIRST_TEXT)
			walk_number(c, FACTS + 2 * bit);
		else
			walk_text(c, FACTS + 2 * bit);
	}
}

enum values_column {
	NAME_COUNT = FIRST_VALUE_COLUMN,
	NAME_FLAGS,
	HAS_SAMPLE,
	SAMPLE_NUMBER,
	SAMPLE_LINE,
	SAMPLE_FLAGS,
	TIME_OF_SAMPLE,
	LABEL_COUNT,
	LABEL_NAME,
	VALUE_TAG,
	HIGH_DIGITS,
	NAME_TEXT,
	UNIT_TEXT = NAME_TEXT + 2,
	HOST_TEXT = UNIT_TEXT + 2,
	JOB_TEXT = HOST_TEXT + 2,
	REASON_TEXT = JOB_TEXT + 2,
	FIRST_OF_NAMES = REASON_TEXT + 2
};

/* Each name has two columns, for its label's text or for its numbers' exponents and digits. */
static uint32_t column_of_name(uint64_t index)
{
	return FIRST_OF_NAMES + 2 * (uint32_t)(index % ((RECORD_COLUMNS - FIRST_OF_NAMES) / 2));
}

static void sample_layout(struct record_coder *c)
{
	enum { IS_WIDE = 2 }; /* in the first uint of put_number() */

	walk_number(c, SAMPLE_NUMBER);
	walk_number(c, SAMPLE_LINE);

	uint64_t flags = walk_number(c, SAMPLE_FLAGS);

	if (flags & SAMPLE_TIME)
		walk_number(c, TIME_OF_SAMPLE);
	if (flags & SAMPLE_HOST)
		walk_text(c, HOST_TEXT);
	if (flags & SAMPLE_JOB)
		walk_text(c, JOB_TEXT);
	for (uint64_t labels = walk_number(c, LABEL_COUNT); labels && !c->in.bad; labels--)
		walk_text(c, column_of_name(walk_number(c, LABEL_NAME)));
	for (uint64_t tag, index = 0; (tag = walk_number(c, VALUE_TAG)); index++) {
		index += (uint64_t)unzigzag((tag - 1) >> 1);
		if ((tag - 1) & 1) {
			walk_text(c, REASON_TEXT);
			continue;
		}

		uint32_t column = column_of_name(index);
		uint64_t head = walk_number(c, column);

		walk_number(c, column + 1);
		if (head & IS_WIDE)
			walk_number(c, HIGH_DIGITS);
	}
}

/* As facts/counter/value.h describes it. */
static void values_layout(struct record_coder *c)
{
	for (uint64_t names = walk_number(c, NAME_COUNT); names && !c->in.bad; names--) {
		walk_text(c, NAME_TEXT);
		walk_text(c, UNIT_TEXT);
		walk_number(c, NAME_FLAGS);
	}
	while (walk_more(c, HAS_SAMPLE))
		sample_layout(c);
}

record_layout *fact_layout(enum fact_table table)
{
	return table_has_claims(table) ? claim_layout : table == FACT_VALUES ? values_layout : NULL;
}

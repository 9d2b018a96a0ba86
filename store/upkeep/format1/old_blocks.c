#include "upkeep/format1/old_blocks.h"

#include "base/wire.h"

enum { SOME_DIGIT = 0x80, SOME_UPPER_DIGIT = 0x81, MOST_MEMBERS = 512 };

struct old_digits {
	struct slice bytes;
	size_t next;
};

static bool spell_member(struct slice stencil, struct old_digits *digits, struct buf *out)
{
	for (size_t i = 0; i < stencil.len; i++) {
		unsigned char c = (unsigned char)stencil.ptr[i];

		if (c >= SOME_DIGIT) {
			const char *letters =
				c == SOME_UPPER_DIGIT ? "0123456789ABCDEF" : "0123456789abcdef";

			if (digits->next / 2 >= digits->bytes.len)
				return false;

			unsigned pair = (unsigned char)digits->bytes.ptr[digits->next / 2];

			c = (unsigned char)letters[pair >> digits->next++ % 2 * 4 & 15];
		}
		buf_addc(out, (char)c);
	}
	buf_addc(out, '\n');
	return true;
}

static bool spell_block(struct slice text, struct wire in, struct buf *out)
{
	struct wire families = { get_text(&in) };
	struct old_digits digits = { in.in };
	struct slice line;

	while (families.in.len) {
		for (uint64_t singles = get_uint(&families); singles; singles--) {
			if (!slice_cut(&text, '\n', &line))
				return false;
			buf_add(out, line);
			buf_addc(out, '\n');
		}

		uint64_t members = get_uint(&families);

		if (members > MOST_MEMBERS || !slice_cut(&text, '\n', &line))
			return false;
		while (members--)
			if (!spell_member(line, &digits, out))
				return false;
	}
	buf_add(out, text);
	return !in.bad && !families.bad;
}

/* Turns a chunk into today's. Format 1's list of blocks lacks their crowds. */
static int respell_chunk(struct store *store, const struct segment *old, enum section_id id,
			 uint32_t index, struct buf *chunk, struct error *err)
{
	AUTO_BUF was = { 0 };
	AUTO_BUF digits = { 0 };

	TRY(chunk_read(store, old, id, index, &was, err));
	chunk->len = 0;
	if (id == SECTION_BLOCKS) {
		TRY(chunk_read(store, old, SECTION_VARIABLES, index, &digits, err));
		if (!spell_block(buf_slice(&was), (struct wire){ buf_slice(&digits) }, chunk))
			return segment_damaged(store, old, err);
	} else if (id == SECTION_BLOCK_STARTS) {
		for (struct wire in = { buf_slice(&was) }; in.in.len; put_uint(chunk, 0))
			for (int field = 0; field < 3; field++)
				put_uint(chunk, get_uint(&in));
	} else if (id != SECTION_VARIABLES) {
		buf_add(chunk, buf_slice(&was));
	}
	return 0;
}

int respell_segment(struct store *store, const struct segment *old, struct chunk_writer *out,
		    struct error *err)
{
	enum { OLD_SPANS = SECTION_FACTS + FACT_JOB_PATH }; /* an index that is no longer kept */
	AUTO_BUF chunk = { 0 };

	out->segment = segment_descriptor(old);
	memset(out->segment.sections, 0, sizeof(out->segment.sections));
	for (enum section_id id = 0; id < SECTION_COUNT; id++) {
		for (uint32_t i = 0; (int)id != OLD_SPANS && i < old->sections[id].chunks; i++) {
			TRY(respell_chunk(store, old, id, i, &chunk, err));
			if (id != SECTION_WORDS && id != SECTION_FILTER)
				chunk_add(out, id, buf_slice(&chunk), false);
		}
		chunk_end_section(out, id);
	}
	return 0;
}

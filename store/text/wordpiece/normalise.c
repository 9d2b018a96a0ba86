#include "text/wordpiece/normalise.h"

#include <stdatomic.h>
#include <utf8proc.h>

#include "base/simd.h"
#include "text/wordpiece/characters.h"
#include "text/wordpiece/words.h"

#define NOTED_CODES 0x10000

/*
 * What the characters met so far became: the new code, and below it a bit for spaces around it.
 * All threads share this, as they can only write the same values.
 */
static _Atomic uint32_t notes[NOTED_CODES];

struct normaliser {
	struct buf *out;
	/*
	 * The few combining marks that are not dropped as accents wait here in canonical order. A
	 * longer run makes its word [UNK] in any order.
	 */
	struct bert_part marks[WORD_MAX_CHARACTERS];
	size_t mark_count;
};

static void add_code(struct buf *out, int32_t code)
{
	out->len += (size_t)utf8proc_encode_char(code, (uint8_t *)buf_room(out, 4));
}

static inline void flush_marks(struct normaliser *n)
{
	for (size_t i = 0; i < n->mark_count; i++)
		add_code(n->out, n->marks[i].code);
	n->mark_count = 0;
}

static void add_mark(struct normaliser *n, struct bert_part mark)
{
	if (n->mark_count == COUNT_OF(n->marks))
		flush_marks(n);

	size_t at = n->mark_count++;

	for (; at && n->marks[at - 1].combining_class > mark.combining_class; at--)
		n->marks[at] = n->marks[at - 1];
	n->marks[at] = mark;
}

static void add_part(struct normaliser *n, struct bert_part part, bool stands_alone)
{
	if (!part.combining_class)
		flush_marks(n);
	if (part.is_accent)
		return;
	if (part.combining_class) {
		add_mark(n, part);
		return;
	}
	if (stands_alone)
		buf_addc(n->out, ' ');
	add_code(n->out, part.code);
	if (stands_alone)
		buf_addc(n->out, ' ');
}

/* The note for a character whose parts come to one that is no mark, or else 0. */
static uint32_t note_of(const struct bert_part *parts, size_t count, bool is_ideograph)
{
	if (parts[0].is_accent || parts[0].combining_class)
		return 0;
	for (size_t i = 1; i < count; i++)
		if (!parts[i].is_accent)
			return 0;
	return (uint32_t)parts[0].code << 1 | (is_ideograph || parts[0].is_punctuation);
}

static void add_new_character(struct normaliser *n, int32_t code)
{
	struct bert_part parts[BERT_MAX_PARTS];

	if (bert_is_deleted(code))
		return;

	size_t count = bert_decompose(bert_is_space(code) ? ' ' : code, parts);
	bool is_ideograph = bert_is_ideograph(code);

	for (size_t i = 0; i < count; i++)
		add_part(n, parts[i], is_ideograph || parts[i].is_punctuation);
	if (code < NOTED_CODES)
		atomic_store_explicit(&notes[code], note_of(parts, count, is_ideograph),
				      memory_order_relaxed);
}

/* Takes one character, or one broken byte. */
static void take_character(struct normaliser *n, struct slice *text)
{
	int32_t code;
	ssize_t length = utf8proc_iterate((const uint8_t *)text->ptr, (ssize_t)text->len, &code);

	*text = slice_from(*text, length < 0 ? 1 : (size_t)length);
	if (length < 0)
		return;

	uint32_t note =
		code < NOTED_CODES ? atomic_load_explicit(&notes[code], memory_order_relaxed) : 0;

	if (note)
		add_part(n, (struct bert_part){ .code = (int32_t)(note >> 1) }, note & 1);
	else
		add_new_character(n, code);
}

static bool is_printable(char c)
{
	return c >= ' ' && c <= '~';
}

/* Stores sixteen bytes in lower case. Returns how many at their start are printable ASCII. */
static inline size_t lower_vector(char *to, const char *from)
{
	byte_lanes bytes = lanes_at(from);

	bytes |= (byte_lanes)lanes_between(bytes, 'A', 'Z') & ('a' - 'A');
	memcpy(to, &bytes, sizeof(bytes));
	return (size_t)__builtin_ctz(~lanes_bits(lanes_between(bytes, ' ', '~')));
}

/* Lowers the printable ASCII at the start of `text`, and returns its length. */
static size_t lower_printable(char *to, struct slice text)
{
	const size_t step = LANES;
	size_t done = 0;

	if (text.len < step) {
		for (; done < text.len && is_printable(text.ptr[done]); done++)
			to[done] = to_lower(text.ptr[done]);
		return done;
	}
	for (; done + step < text.len; done += step) {
		size_t good = lower_vector(to + done, text.ptr + done);

		if (good < step)
			return done + good;
	}
	done = text.len - step;
	return done + lower_vector(to + done, text.ptr + done);
}

void bert_normalise(struct buf *out, struct slice text)
{
	struct normaliser n;

	n.out = out;
	n.mark_count = 0;
	while (text.len) {
		if (!is_printable(text.ptr[0])) {
			take_character(&n, &text);
			continue;
		}
		flush_marks(&n);

		size_t length = lower_printable(buf_room(out, text.len), text);

		out->len += length;
		text = slice_from(text, length);
	}
	flush_marks(&n);
}

/* UTF-16 with a byte-order mark, as spreadsheets and PowerShell save it, decoded to UTF-8. */
#include "ingest/decode/codec.h"

#include <iconv.h>

struct utf16 {
	iconv_t converter;
	bool big_endian, past_mark;
};

static unsigned unit_at(const char *at, bool big_endian)
{
	return (unsigned)(unsigned char)at[!big_endian] << 8 | (unsigned char)at[big_endian];
}

/* A log of broken bytes can start like the mark, so ask for wide ASCII or wide line ends too. */
static bool utf16_matches(const struct codec *codec, struct slice head)
{
	size_t ascii = 0, wide_ends = 0, narrow_ends = 0;

	if (!slice_skip(&head, codec->magic))
		return false;
	for (size_t i = 0; i + 1 < head.len; i += 2) {
		unsigned unit = unit_at(head.ptr + i, codec == &codec_utf16be);

		if (!i && !unit)
			return false; /* UTF-32 */
		ascii += unit && unit < 0x80;
		wide_ends += unit == '\n';
		narrow_ends += unit != '\n' && (head.ptr[i] == '\n' || head.ptr[i + 1] == '\n');
	}
	return ascii * 4 >= head.len || wide_ends > narrow_ends;
}

static void *utf16_open(const struct codec *codec)
{
	iconv_t converter = iconv_open("UTF-8", codec->name);

	if ((intptr_t)converter == -1)
		return NULL;
	struct utf16 *u = NEW(struct utf16);

	*u = (struct utf16){ converter, codec == &codec_utf16be };
	return u;
}

/* Half a surrogate pair is kept as the three bytes of its number, like any other broken text. */
static void pass_surrogate(const struct utf16 *u, struct flow *f)
{
	unsigned unit = unit_at(f->in.ptr, u->big_endian);

	f->out[0] = (char)(0xe0 | unit >> 12);
	f->out[1] = (char)(0x80 | (unit >> 6 & 0x3f));
	f->out[2] = (char)(0x80 | (unit & 0x3f));
	flow_advance(f, f->in.len - 2, f->room - 3);
}

static enum codec_step utf16_step(void *state, struct flow *f)
{
	struct utf16 *u = state;

	if (!u->past_mark && f->in.len >= 2) {
		f->in = slice_from(f->in, 2);
		u->past_mark = true;
	}
	if (!f->in.len)
		return STEP_MORE;
	char *in = (char *)f->in.ptr, *out = f->out;
	size_t in_left = f->in.len, room = f->room;
	bool invalid =
		iconv(u->converter, &in, &in_left, &out, &room) == (size_t)-1 && errno == EILSEQ;

	flow_advance(f, in_left, room);
	if (invalid && f->room >= 3)
		pass_surrogate(u, f);
	return STEP_MORE;
}

static void utf16_close(void *state)
{
	struct utf16 *u = state;

	iconv_close(u->converter);
	free(u);
}

const struct codec codec_utf16le = {
	.name = "UTF-16LE",
	.magic = { "\xff\xfe", 2 },
	.matches = utf16_matches,
	.open = utf16_open,
	.step = utf16_step,
	.close = utf16_close,
};

const struct codec codec_utf16be = {
	.name = "UTF-16BE",
	.magic = { "\xfe\xff", 2 },
	.matches = utf16_matches,
	.open = utf16_open,
	.step = utf16_step,
	.close = utf16_close,
};

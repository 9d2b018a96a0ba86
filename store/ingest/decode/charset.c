/*
 * UTF-16 and UTF-32 with a byte-order mark, as spreadsheets and PowerShell save text, as codecs
 * that give UTF-8. iconv takes the byte order from the mark, and drops it.
 */
#include "ingest/decode/codec.h"

#include <iconv.h>

static void *charset_open(const struct codec *codec)
{
	iconv_t converter = iconv_open("UTF-8", codec->name);

	return (intptr_t)converter == -1 ? NULL : converter;
}

static enum codec_step charset_step(void *converter, struct flow *f)
{
	char *in = (char *)f->in.ptr, *out = f->out;
	size_t in_left = f->in.len, room = f->room;
	bool invalid = in_left && iconv(converter, &in, &in_left, &out, &room) == (size_t)-1 &&
		       errno == EILSEQ;

	flow_advance(f, in_left, room);
	return invalid ? STEP_CORRUPT : STEP_MORE;
}

static void charset_close(void *converter)
{
	iconv_close(converter);
}

const struct codec codec_utf16 = {
	.name = "UTF-16",
	.magic = { MAGIC_BYTES("\xff\xfe"), MAGIC_BYTES("\xfe\xff") },
	.open = charset_open,
	.step = charset_step,
	.close = charset_close,
};

const struct codec codec_utf32 = {
	.name = "UTF-32",
	.magic = { MAGIC_BYTES("\xff\xfe\0\0"), MAGIC_BYTES("\0\0\xfe\xff") },
	.open = charset_open,
	.step = charset_step,
	.close = charset_close,
};

/* gzip, zstd, xz and bzip2 as codecs. */
#include "ingest/decode/codec.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static void *gzip_open(UNUSED const struct codec *codec)
{
	enum { GZIP_WRAPPER = 16 };
	z_stream *z = NEW(z_stream);

	if (inflateInit2(z, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
		out_of_memory();
	return z;
}

static enum codec_step gzip_step(void *state, struct flow *f)
{
	z_stream *z = state;

	z->next_in = (const Bytef *)f->in.ptr;
	z->avail_in = (uInt)f->in.len;
	z->next_out = (Bytef *)f->out;
	z->avail_out = (uInt)f->room;
	int result = inflate(z, Z_NO_FLUSH);

	flow_advance(f, z->avail_in, z->avail_out);
	if (result == Z_MEM_ERROR)
		out_of_memory();
	if (result == Z_STREAM_END)
		return STEP_FRAME_END;
	return result == Z_OK || result == Z_BUF_ERROR ? STEP_MORE : STEP_CORRUPT;
}

static void gzip_close(void *state)
{
	inflateEnd(state);
	free(state);
}

const struct codec codec_gzip = {
	.name = "gzip",
	.suffix = ".gz",
	.magic = { MAGIC_BYTES("\x1f\x8b") },
	.open = gzip_open,
	.step = gzip_step,
	.close = gzip_close,
};

static void *zstd_open(UNUSED const struct codec *codec)
{
	ZSTD_DCtx *z = ZSTD_createDCtx();

	if (!z)
		out_of_memory();
	ZSTD_DCtx_setParameter(z, ZSTD_d_windowLogMax, WINDOW_LIMIT_LOG);
	return z;
}

static enum codec_step zstd_step(void *state, struct flow *f)
{
	ZSTD_inBuffer in = { f->in.ptr, f->in.len };
	ZSTD_outBuffer out = { f->out, f->room };
	size_t result = ZSTD_decompressStream(state, &out, &in);

	flow_advance(f, in.size - in.pos, out.size - out.pos);
	switch (ZSTD_getErrorCode(result)) {
	case ZSTD_error_no_error:
		return result ? STEP_MORE : STEP_FRAME_END;
	case ZSTD_error_frameParameter_windowTooLarge:
		return STEP_TOO_LARGE;
	case ZSTD_error_memory_allocation:
		out_of_memory();
	default:
		return STEP_CORRUPT;
	}
}

static void zstd_close(void *state)
{
	ZSTD_freeDCtx(state);
}

const struct codec codec_zstd = {
	.name = "zstd",
	.suffix = ".zst",
	/* A frame, or a skippable one, which pzstd starts with. */
	.magic = { MAGIC_BYTES("\x28\xb5\x2f\xfd"), MAGIC_BYTES("?\x2a\x4d\x18") },
	.open = zstd_open,
	.step = zstd_step,
	.close = zstd_close,
};

static void *xz_open(UNUSED const struct codec *codec)
{
	enum { TABLES = 1 << 20 };
	lzma_stream *z = NEW(lzma_stream);

	if (lzma_stream_decoder(z, (UINT64_C(1) << WINDOW_LIMIT_LOG) + TABLES, 0) != LZMA_OK)
		out_of_memory();
	return z;
}

static enum codec_step xz_step(void *state, struct flow *f)
{
	lzma_stream *z = state;

	z->next_in = (const uint8_t *)f->in.ptr;
	z->avail_in = f->in.len;
	z->next_out = (uint8_t *)f->out;
	z->avail_out = f->room;
	lzma_ret result = lzma_code(z, LZMA_RUN);

	flow_advance(f, z->avail_in, z->avail_out);
	switch (result) {
	case LZMA_OK:
	case LZMA_BUF_ERROR:
		return STEP_MORE;
	case LZMA_STREAM_END:
		return STEP_FRAME_END;
	case LZMA_MEMLIMIT_ERROR:
		return STEP_TOO_LARGE;
	case LZMA_MEM_ERROR:
		out_of_memory();
	default:
		return STEP_CORRUPT;
	}
}

static void xz_close(void *state)
{
	lzma_end(state);
	free(state);
}

const struct codec codec_xz = {
	.name = "xz",
	.suffix = ".xz",
	.magic = { MAGIC_BYTES("\3757zXZ\0") },
	.open = xz_open,
	.step = xz_step,
	.close = xz_close,
};

static void *bzip2_open(UNUSED const struct codec *codec)
{
	bz_stream *z = NEW(bz_stream);

	if (BZ2_bzDecompressInit(z, 0, 0) != BZ_OK)
		out_of_memory();
	return z;
}

static enum codec_step bzip2_step(void *state, struct flow *f)
{
	bz_stream *z = state;

	z->next_in = (char *)f->in.ptr;
	z->avail_in = (unsigned)f->in.len;
	z->next_out = f->out;
	z->avail_out = (unsigned)f->room;
	int result = BZ2_bzDecompress(z);

	flow_advance(f, z->avail_in, z->avail_out);
	if (result == BZ_MEM_ERROR)
		out_of_memory();
	if (result == BZ_STREAM_END)
		return STEP_FRAME_END;
	return result == BZ_OK ? STEP_MORE : STEP_CORRUPT;
}

static void bzip2_close(void *state)
{
	BZ2_bzDecompressEnd(state);
	free(state);
}

const struct codec codec_bzip2 = {
	.name = "bzip2",
	.suffix = ".bz2",
	/* A text may start with BZh, so this includes the mark of a block or of the end. */
	.magic = { MAGIC_BYTES("BZh?1AY&SY"), MAGIC_BYTES("BZh?\x17\x72\x45\x38\x50\x90") },
	.open = bzip2_open,
	.step = bzip2_step,
	.close = bzip2_close,
};

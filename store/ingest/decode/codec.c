/* The stream that runs a codec over another stream, frame after frame. */
#include "ingest/decode/codec.h"

#include "ingest/decode/journal.h"

enum { PIECE_SIZE = 64 << 10, LAYER_LIMIT = 4, CHARACTER_LIMIT = 4 };

/* One of UTF-32's marks starts with one of UTF-16's, so it comes first. */
const struct codec *const codecs[] = {
	&codec_gzip, &codec_zstd, &codec_xz, &codec_bzip2, &codec_utf32, &codec_utf16, NULL,
};

struct decoder {
	struct stream stream;
	const struct codec *codec;
	void *state;    /* NULL between frames */
	bool verified;  /* there is output, and all of it is from frames that have ended well */
	bool has_given; /* there is output */
	struct buf raw;
	struct slice unread; /* the end of `raw` */
	struct buf spare;    /* output that the reader had no room for */
};

static void close_frame(struct decoder *d)
{
	if (d->state)
		d->codec->close(TAKE(d->state));
}

/* 1 if there is more input, 0 at its end. */
static int pull(struct decoder *d, struct error *err)
{
	buf_consume(&d->raw, d->raw.len - d->unread.len);
	ssize_t got = stream_read(d->stream.below, buf_room(&d->raw, PIECE_SIZE), PIECE_SIZE, err);

	d->raw.len += got > 0 ? (size_t)got : 0;
	d->unread = buf_slice(&d->raw);
	return got < 0 ? (int)got : got > 0;
}

/* 1 if another frame follows. Tapes and xz pad with NULs. */
static int open_frame(struct decoder *d, struct error *err)
{
	for (;;) {
		while (d->codec->suffix && d->unread.len && !d->unread.ptr[0])
			d->unread = slice_from(d->unread, 1);
		if (d->unread.len)
			break;
		int more = pull(d, err);

		if (more <= 0)
			return more;
	}
	d->state = d->codec->open(d->codec);
	if (!d->state)
		return error_set(err, ENOTSUP, "%s: this system cannot decode %s", d->stream.path,
				 d->codec->name);
	return 1;
}

static int step_failed(const struct decoder *d, enum codec_step step, struct error *err)
{
	const char *path = d->stream.path, *name = d->codec->name;

	if (step == STEP_TOO_LARGE)
		return error_set(
			err, EFBIG,
			"%s: its %s window is past the limit of %d MiB; decompress it first", path,
			name, 1 << (WINDOW_LIMIT_LOG - 20));
	if (d->verified)
		return error_set(err, ENODATA, "%s: corrupt or foreign bytes follow the %s data",
				 path, name);
	return error_set(err, EBADMSG, "%s: corrupt %s data", path, name);
}

static int input_ended(const struct decoder *d, struct error *err)
{
	/* A character set has no frames, and may end after any whole character. */
	if (!d->codec->suffix && !d->unread.len)
		return 0;
	return error_set(err, ENODATA, "%s: cut short: unexpected end of %s data", d->stream.path,
			 d->codec->name);
}

static int decode(struct decoder *d, char *out, size_t n, size_t *got, struct error *err)
{
	while (!*got) {
		int more = d->state ? 1 : open_frame(d, err);

		if (more <= 0)
			return more;
		struct flow flow = { .in = d->unread, .room = n };

		flow.out = out;
		enum codec_step step = d->codec->step(d->state, &flow);
		bool stuck = flow.room == n && flow.in.len == d->unread.len;

		d->unread = flow.in;
		*got = n - flow.room;
		d->has_given |= *got > 0;
		d->verified &= !*got;
		if (step == STEP_FRAME_END) {
			close_frame(d);
			d->verified = d->has_given;
		} else if (step != STEP_MORE) {
			return step_failed(d, step, err);
		} else if (stuck && (more = pull(d, err)) <= 0) {
			return more < 0 ? more : input_ended(d, err);
		}
	}
	return 0;
}

static int decoder_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	struct decoder *d = (struct decoder *)s;

	if (!d->spare.len) {
		/* A character set gives whole characters or nothing. */
		if (d->codec->suffix || n >= CHARACTER_LIMIT)
			return decode(d, out, n, got, err);
		TRY(decode(d, buf_room(&d->spare, CHARACTER_LIMIT), CHARACTER_LIMIT, &d->spare.len,
			   err));
	}
	*got = MIN(n, d->spare.len);
	memcpy(out, d->spare.at, *got);
	buf_consume(&d->spare, *got);
	return 0;
}

static int decoder_seek(struct stream *s, uint64_t offset, struct error *err)
{
	struct decoder *d = (struct decoder *)s;
	AUTO_FREE char *discard = xmalloc(PIECE_SIZE);

	if (offset < s->filled) {
		close_frame(d);
		d->verified = d->has_given = false;
		d->unread.len = d->spare.len = 0;
		s->filled = s->below->position = 0;
	}
	while (s->filled < offset) {
		size_t got = 0;
		int result =
			decoder_fill(s, discard, MIN(PIECE_SIZE, offset - s->filled), &got, err);

		s->filled += got;
		if (s->filled == offset && (!result || (s->ended && offset == s->end)))
			break;
		TRY(result);
		if (!got)
			return error_set(err, ENODATA, "%s: shrank while it was read", s->path);
	}
	return 0;
}

static void decoder_release(struct stream *s)
{
	struct decoder *d = (struct decoder *)s;

	close_frame(d);
	buf_release(&d->raw);
	buf_release(&d->spare);
}

static struct stream *decoder_new(const struct codec *codec, struct stream *below)
{
	static const struct stream_ops ops = { decoder_fill, decoder_seek, decoder_release };
	struct decoder *d = stream_new(sizeof(*d), &ops, below->path);

	d->codec = codec;
	d->stream.below = below;
	return &d->stream;
}

/* How many of the magic's bytes the head starts with. */
static size_t matching_bytes(struct slice head, struct slice magic)
{
	size_t n = 0;

	while (n < head.len && n < magic.len &&
	       (magic.ptr[n] == head.ptr[n] || magic.ptr[n] == '?'))
		n++;
	return n;
}

const struct codec *codec_of(struct slice head, struct slice path)
{
	for (const struct codec *const *at = codecs; *at; at++) {
		const struct codec *c = *at;
		bool is_named = c->suffix && slice_ends(path, slice_of(c->suffix));

		for (size_t i = 0; i < COUNT_OF(c->magic); i++) {
			size_t n = matching_bytes(head, c->magic[i]);

			if (n && (n == c->magic[i].len || (is_named && n == head.len)))
				return c;
		}
	}
	return NULL;
}

int stream_decode(struct stream **s, struct slice *head, struct error *err)
{
	for (int layers = 0;; layers++) {
		*head = stream_head(*s);
		const struct codec *codec = codec_of(*head, layers ? S("") : slice_of((*s)->path));

		if (starts_as_journal(*head)) {
			TRY(journal_decode(s, err));
			*head = stream_head(*s);
		}
		if (!codec)
			return 0;
		if (layers == LAYER_LIMIT)
			return error_set(err, ELOOP, "%s: compressed more than %d times over",
					 (*s)->path, LAYER_LIMIT);
		*s = decoder_new(codec, *s);
	}
}

struct slice without_compression_suffix(struct slice name)
{
	for (const struct codec *const *c = codecs; *c; c++) {
		struct slice rest = name;

		if ((*c)->suffix && slice_chop(&rest, slice_of((*c)->suffix)) && rest.len &&
		    !slice_ends(rest, S("/")))
			return rest;
	}
	return name;
}

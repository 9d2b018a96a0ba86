/* The encodings that a file may be wrapped in, each told by its first bytes. */
#pragma once

#include "ingest/decode/stream.h"

/* A step moves both sides on by what it used. */
struct flow {
	struct slice in;
	char *out;
	size_t room;
};

enum codec_step { STEP_MORE, STEP_FRAME_END, STEP_CORRUPT, STEP_TOO_LARGE };

struct codec {
	const char *name;
	const char *suffix; /* of file names; NULL for a character set */
	/* The bytes that it starts with, in one or two forms. A `?` stands for any byte. */
	struct slice magic[2];
	/* State for one frame; NULL if the system has no such decoder. */
	void *(*open)(const struct codec *codec);
	enum codec_step (*step)(void *state, struct flow *flow);
	void (*close)(void *state);
};

extern const struct codec codec_gzip, codec_zstd, codec_xz, codec_bzip2;
extern const struct codec codec_utf16, codec_utf32;
/* Ends with NULL. */
extern const struct codec *const codecs[];

/* The most history that a decoder may hold, which is also the zstd command's default. */
enum { WINDOW_LIMIT_LOG = 27 };

static inline void flow_advance(struct flow *f, size_t in_left, size_t room_left)
{
	f->in = slice_from(f->in, f->in.len - in_left);
	f->out += f->room - room_left;
	f->room = room_left;
}

/*
 * The codec whose magic a file starts with, or NULL. If `path` has a codec's suffix, the file may
 * also end within that magic, so that it is reported as cut short and not stored as text.
 */
const struct codec *codec_of(struct slice head, struct slice path);

struct slice without_compression_suffix(struct slice name);

/* Puts decoders on a new stream until what comes out is not encoded, and gives that one's head. */
int stream_decode(struct stream **s, struct slice *head, struct error *err);

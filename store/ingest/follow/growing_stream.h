/* Reads a file that may be truncated and written anew at any moment. */
#pragma once

#include "ingest/decode/stream.h"

/* Hashes of a file's first and last bytes when it had this size. Zero fits any file. */
struct anchors {
	uint64_t size, first, last;
};

/* Returns false if the file is shorter than `size`. */
bool anchors_take(int fd, uint64_t size, struct anchors *out);
/* Whether the file still holds those bytes. */
bool anchors_hold(int fd, const struct anchors *anchors);

/* Reads the file up to the anchors' size. Fails with -ESTALE if it is rewritten meanwhile. */
struct stream *stream_of_growing(int fd, const char *path, const struct anchors *anchors);
/* Bytes that were at this offset of a file. They are borrowed. */
struct stream *stream_of_remains(struct slice bytes, uint64_t offset, const char *path);

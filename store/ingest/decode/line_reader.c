#include "ingest/decode/line_reader.h"

#include "base/line.h"

enum { STEP = 256 << 10 };

void line_reader_release(struct line_reader *r)
{
	buf_release(&r->ahead);
}

struct slice line_reader_next(struct line_reader *r)
{
	for (size_t searched = 0;;) {
		struct slice rest = slice_from(buf_slice(&r->ahead), r->used);
		const char *newline =
			searched < rest.len ? memchr(rest.ptr + searched, '\n', rest.len - searched)
					    : NULL;

		if (newline) {
			r->used += (size_t)(newline + 1 - rest.ptr);
			return slice_between(rest.ptr, newline + 1);
		}
		searched = rest.len;
		buf_consume(&r->ahead, r->used);
		r->used = 0;
		if (searched > LINE_LIMIT)
			r->problem.code = E2BIG;

		ssize_t n = r->problem.code ? 0
					    : input_read(r->in, buf_room(&r->ahead, STEP), STEP,
							 &r->problem);

		if (n <= 0) {
			r->used = r->ahead.len;
			return buf_slice(&r->ahead);
		}
		r->ahead.len += (size_t)n;
	}
}

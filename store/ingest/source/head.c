#include "ingest/source/head.h"

#include "ingest/pipeline/feed.h"

enum { SMALL_FILE = 8 << 10 }; /* needs no more room than this */

/* Reads HEAD_BYTES, and more if that is needed for two lines. */
static void read_head(struct input *in, struct buf *head, struct error *problem)
{
	for (int newlines = 0;
	     head->len < HEAD_BYTES || (newlines < 2 && head->len < LINE_LIMIT);) {
		size_t wanted = (head->len < SMALL_FILE ? SMALL_FILE : HEAD_BYTES) -
				(head->len < HEAD_BYTES ? head->len : 0);
		ssize_t n = input_read(in, buf_room(head, wanted), wanted, problem);
		struct slice added = { head->at + head->len, n > 0 ? (size_t)n : 0 };
		struct slice line;

		if (n <= 0)
			return;
		head->len += added.len;
		while (newlines < 2 && slice_cut(&added, '\n', &line))
			newlines++;
	}
}

void take_head(struct input *in, struct buf *head, struct error *problem)
{
	head->len = 0;
	if (input_rewind(in, 0, problem) >= 0)
		read_head(in, head, problem);
	while (in->may_grow && head->len && head->at[head->len - 1] != '\n')
		head->len--;
}

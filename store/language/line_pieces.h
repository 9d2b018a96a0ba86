/*
 * The WordPieces of stored lines. A line's header, host, fraction and message meet only next to
 * ASCII punctuation or a space, where words end anyway, so each can be tokenized by itself. The one
 * exception is a special piece such as [MASK], which holds punctuation and could span two of them.
 */
#pragma once

#include "query/lineset.h"
#include "text/wordpiece/tokenizer.h"

/* Whether a special piece could reach out of this header, or this host. */
bool header_may_join(struct slice header);
bool host_may_join(struct slice host);

/* Remembers the pieces of strings and hosts, in a few megabytes at most. Zero is empty. */
struct line_pieces {
	struct wordpiece *tokenizer;
	const struct vocabulary *vocabulary; /* the tokenizer holds it */
	const struct segment *segment;
	struct known_strings *strings;
	struct known *hosts;
	struct buf string_texts, host_texts, line;
	struct range spelled; /* the lines whose new messages are in `messages`, unless long */
	struct slice messages[BATCH_LINES];
};

void line_pieces_release(struct line_pieces *p);
/* Appends a line's pieces, separated by spaces, and an LF. Vocabulary and snapshot never change.
 * The lines that follow it in the set are likely to come next. */
int line_pieces_write(struct line_pieces *p, struct vocabulary *vocabulary, struct scan *scan,
		      const struct lineset *set, uint32_t line, struct buf *out, struct error *err);

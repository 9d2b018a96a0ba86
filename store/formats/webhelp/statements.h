/*
 * store/formats/webhelp reads the search index of a WebHelp manual, which is JavaScript that
 * assigns strings to keys. js.h cuts its lines into tokens, and never runs them. This module finds
 * the entries among the tokens: `w["key"]="value"`, `w.key="value"`, and the members of `index1 =
 * {...}` and `htmlFileInfoList = [...]`. webhelp.c checks each entry and emits it as a fact
 * (facts/manual/entry.h), which store/manuals looks up.
 */
#pragma once

#include "facts/manual/entry.h"
#include "formats/webhelp/js.h"

/* The caller sets `entry`, `damage` and `context`. The rest starts as zero. */
struct statements {
	/* Gives what is wrong with the entry, or NULL. */
	const char *(*entry)(void *context, enum manual_table table, struct slice key,
			     struct slice value);
	/*
	 * Reports a statement that began `lines_back` lines ago. `table` is MANUAL_NONE if it is no
	 * entry at all.
	 */
	void (*damage)(void *context, enum manual_table table, const char *problem,
		       uint64_t lines_back);
	void *context;

	struct js_lexer lexer;
	char shape[8]; /* the kinds of the current statement's tokens */
	size_t tokens;
	uint64_t lines_back;
	struct buf name, key;
	char closer;       /* of the object or array that is open, or 0 */
	uint64_t elements; /* of that array, so far */
};

void statements_release(struct statements *s);
void statements_line(struct statements *s, struct slice line);
/* Reports what the end of the file has cut short. */
void statements_end(struct statements *s);

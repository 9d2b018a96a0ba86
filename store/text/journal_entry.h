/* A line of `journalctl -o json`, whose members come in another order each time that it is run. */
#pragma once

#include "base/buf.h"

/* What tells the entry from every other; empty if the line is no entry. */
struct slice journal_entry_cursor(struct slice line);

/*
 * If the text from `start` on is an entry and its LF, replaces the entry by `PROGRAM[PID]:
 * MESSAGE`, in which a line break stands as \n.
 */
void journal_entry_shorten(struct buf *text, size_t start);

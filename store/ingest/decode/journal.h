/*
 * A file of systemd's binary journal, read through libsystemd. Its text is a line of JSON for each
 * entry, as `journalctl -o json` writes it. Such a file only ever gains entries, so what is stored
 * of it need not be compared: it is enough to know the first entry, and how many there were.
 */
#pragma once

#include "ingest/decode/stream.h"

bool starts_as_journal(struct slice head);
/* Puts the journal's reader on a new stream. */
int journal_decode(struct stream **s, struct error *err);
bool stream_is_journal(const struct stream *s);

/*
 * Lets a read at offset `bytes` give what follows the first so many entries. `place` is empty or
 * what an earlier call left there, and saves going through the entries before it. Gives 1 if there
 * is more.
 */
int journal_resume(struct stream *s, uint64_t entries, uint64_t bytes, struct buf *place,
		   struct error *err);

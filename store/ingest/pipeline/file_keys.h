/*
 * The keys under which the catalog lists a file's source, so that ingest finds the file again after
 * it has been moved. Each is a hash that many files may share; ../source/candidates.c weighs what
 * they lead to.
 */
#pragma once

#include "db/writer.h"

enum file_key_kind {
	KEY_INODE,
	KEY_PLACE, /* its name with that of its directory */
	KEY_NAME,
	KEY_FIRST_LINE,
	KEY_SERIES, /* for a dump of job records: series_of() its path */
	FILE_KEYS
};

struct file_keys {
	uint64_t of[FILE_KEYS]; /* 0 where the file has none */
};

/* Dumps of one series have paths that differ only in the digits of their last names. */
uint64_t series_of(const char *path);
struct file_keys file_keys_of(const struct source_file *record, const struct origin *origin);
/* Puts those of the file's keys that are not in `listed`, and notes them there. */
void file_keys_put(struct writer *w, const struct source *source, const struct source_file *record,
		   const struct origin *origin, struct file_keys *listed);

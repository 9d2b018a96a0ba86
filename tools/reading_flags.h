/* The flags that say how to read files, which `ingest` and `rebuild` share. */
#pragma once

#include "ingest/ingest.h"
#include "tools/command.h"

/* Rows for a command's table of flags. */
/* clang-format off */
#define READING_FLAGS \
	{ "format", 0, "NAME", "read every file as this format, and do not detect it" }, \
	{ "line-regex", 0, "RE", "read lines with the named groups time, host, level and message" }, \
	{ "tz", 0, "ZONE", "the zone of times that have none (default: local)" }, \
	{ "year", 0, "YEAR", "the year in which a log without years starts (default: by name or mtime)" }, \
	{ "host", 0, "HOST", "the host of lines that name none" }, \
	{ "job", 0, "ID", "the files are this job's output or counters" }, \
	{ "cluster", 0, "NAME", "the cluster of jobs whose records and lines name none" }, \
	{ "columns", 0, "A,B,...", "the columns of a table that has no usable header" }, \
	{ "label", 0, "NAME=VALUE", "label the files' counters, as in build=old; may repeat" }, \
	{ "pattern", 0, "PATTERN", "take job, host and labels from names: perf-%j-%{build}.csv; may repeat" }, \
	{ "trust", 0, NULL, "take the files for the site's own, whoever owns them" }, \
	{ "threads", 0, "N", "how many threads build segments (default: one a core, up to 16)" }

/* clang-format on */

/* Zero is empty. */
struct reading_flags {
	struct ingest_options options;
	VEC(const char *) patterns;
	char *zone;
	struct buf labels;
};

void reading_flags_release(struct reading_flags *flags);
/* Gives EXIT_USAGE after a complaint. */
int reading_flags_parse(const struct call *call, struct reading_flags *out);

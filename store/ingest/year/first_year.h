/* Finds the year of a log that gives none. */
#pragma once

#include "ingest/decode/input.h"
#include "ingest/pipeline/feed.h"

/*
 * For a log without years: reads it through to find its first line's year from its mtime. Leaves
 * the feed alone for any other file. Leaves the input anywhere, and its failures to the pass that
 * stores it.
 */
void survey_years(struct input *in, struct feed *feed, struct slice head);

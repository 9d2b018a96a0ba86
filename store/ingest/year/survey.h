/* Reads ahead in a log without years, to plan which year each line gets (year_plan.h). */
#pragma once

#include "ingest/decode/input.h"
#include "ingest/pipeline/feed.h"

/*
 * Call it before each stretch of a file is stored, on the reading thread, while no batch of the
 * feed is under way. The stretch is the input from `start` on, and feed->times and feed->record
 * must tell of the lines before it. `head` is the text that the feed was opened on.
 *
 * It reads nothing if the file's times have years. It leaves the input anywhere, and its failures
 * to the pass that stores it. With no input, the plan rests on the evidence alone.
 */
void survey_years(struct input *in, struct feed *feed, struct slice head, uint64_t start);

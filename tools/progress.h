/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include "ingest/ingest.h"

struct progress;

struct progress *progress_start(const struct ingest_report *report, bool has_bar);
/* Removes the bar, frees it and returns the seconds since the start. */
double progress_stop(struct progress *p);

/* For an ingest_report whose context is the progress. */
void progress_say(void *progress, enum severity severity, const char *message);

/* Replaces the terminal's last line with this one, cut to the terminal's width. */
void status_line_draw(struct buf *line);
void status_line_erase(void);

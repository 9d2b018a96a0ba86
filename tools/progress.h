/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include "ingest/ingest.h"

struct progress;

struct progress *progress_start(const struct ingest_report *report, bool has_bar);
/* Between these two the bar is gone, and one thread may print. */
void progress_pause(struct progress *p);
void progress_resume(struct progress *p);
/* Removes the bar, frees it and returns the seconds since the start. */
double progress_stop(struct progress *p);

/* For an ingest_report whose context is the progress. */
void progress_say(void *progress, enum severity severity, const char *message);

/* Follows the year through a log whose times have none. */
#pragma once

#include "parse/time/stamp.h"

struct years {
	int year;
	uint32_t second;    /* of the last time, into a leap year */
	bool is_never_late; /* across New Year: January to December is then a step forward */
	/* Where it was before a jump, until the log has stayed away for a day. */
	struct {
		bool pending;
		int year;
		uint32_t second, landing;
	} jump;
};

/* How far into its year a STAMP_YEARLESS lies. */
uint32_t year_second(const struct stamp *stamp);
/* Moves on to the next line's time. */
void years_step(struct years *y, uint32_t second);
/* The same for what a stored file has gained, which no survey has seen. */
void years_step_on(struct years *y, const struct stamp *stamp, int64_t mtime);
/* The stamp in a given year, where February 29 may be impossible. */
struct stamp stamp_in_year(const struct stamp *stamp, int year);
/* The latest year that does not put the stamp after a file's mtime. */
int latest_year(const struct stamp *stamp, int64_t mtime);

/* The year that puts the stamp nearest to a time. */
int nearest_year(const struct stamp *stamp, int64_t seconds);

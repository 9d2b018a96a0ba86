/*
 * Time zones. The process has one: the local zone, or the store's for showing times. A thread that
 * reads a file works in that file's zone meanwhile. The rules come from the C library; a cache
 * makes them cheap enough to ask for each line.
 */
#pragma once

#include "base/buf.h"
#include "base/calendar.h"

/*
 * Turns a zone as the user names it (Europe/Berlin, UTC, +02:00) into a value for TZ, which the
 * caller frees. Returns NULL if the zone is unknown.
 */
char *zone_parse(const char *name);
/*
 * Takes an offset from UTC, as seconds east: +02, +0200 or +02:00, up to 23:59. The hours have at
 * least `hour_digits`, so 1 lets +2 pass too. Otherwise returns false and leaves `in` alone.
 */
bool zone_take_offset(struct slice *in, size_t hour_digits, int *offset);
/* Finds a zone by its value for TZ. A zone lasts as long as the process. */
const struct zone *zone_named(const char *tz);
const char *zone_name(const struct zone *zone);

/* Sets the process's zone. Call this before other threads run. */
void zone_use(const char *tz);
const struct zone *zone_of_process(void);

/* `IN_ZONE(zone);` makes it the calling thread's until the scope ends. */
const struct zone *zone_enter(const struct zone *zone);
void zone_leave(const struct zone *const *outer);
#define IN_ZONE(inner) AUTO(zone_leave) UNUSED const struct zone *outer_zone_ = zone_enter(inner)

/* How many seconds east of UTC the thread's zone is at that moment. */
int32_t zone_offset(int64_t utc);

static inline struct civil zone_civil(int64_t utc)
{
	return civil_from_seconds(utc + zone_offset(utc));
}

/*
 * The moments at which clocks show `local`: two when they were set back, else the same twice. For a
 * time that they skipped, it is read as if they had not been set forward yet.
 */
void zone_moments(int64_t local, int64_t *first, int64_t *second);

/* 2026-12-25T11:44:23.949000+00:00, for microseconds between the years 0 and 9999. */
enum { TIME_TEXT = 32 };
void time_print(struct buf *out, int64_t time);

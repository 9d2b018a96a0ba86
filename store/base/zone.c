#include "base/zone.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "base/line.h"

enum { CACHED_DAYS = 4096, CHANGES_TODAY = INT32_MAX };

struct zone {
	struct zone *next;
	char *name;
	/*
	 * What TZ is set to. It equals `name`, except for a local zone that is known only as a
	 * file: then it is the file, which also has the zone's past rules.
	 */
	char *tz;
	/*
	 * A cache by day. The upper half of a slot is the day's number with its top bit flipped,
	 * and the lower half is its offset or CHANGES_TODAY.
	 */
	_Atomic uint64_t offsets[CACHED_DAYS];
};

/* The C library knows one zone at a time, so the lock guards that as well as the list. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct zone *zones;
static const struct zone *library_zone;

static const struct zone *_Atomic process_zone;
static _Thread_local const struct zone *thread_zone;

/* A zone file ends with a line that gives its current rules in the form of TZ. */
static char *rules_of(const char *path)
{
	FILE *file = fopen(path, "rbe");
	char tail[128];

	if (!file)
		return NULL;
	if (fread(tail, 1, 4, file) != 4 || memcmp(tail, "TZif", 4) != 0) {
		fclose(file);
		return NULL;
	}
	if (fseek(file, -(long)sizeof(tail), SEEK_END))
		fseek(file, 0, SEEK_SET);

	struct slice text = { tail, fread(tail, 1, sizeof(tail), file) };

	fclose(file);
	if (!slice_chop(&text, S("\n")))
		return NULL;

	const char *newline = memrchr(text.ptr, '\n', text.len);

	return newline && newline + 1 < slice_end(text)
		       ? slice_dup(slice_between(newline + 1, slice_end(text)))
		       : NULL;
}

static char *local_name(void)
{
	const char *tz = getenv("TZ");

	if (tz && *tz == ':')
		tz++;
	if (tz && *tz != '/')
		return xstrdup(*tz ? tz : "UTC");

	const char *path = tz ? tz : "/etc/localtime";
	AUTO_FREE char *target = realpath(path, NULL);
	const char *name = target ? strstr(target, "/zoneinfo/") : NULL;

	if (name)
		return xstrdup(name + strlen("/zoneinfo/"));

	char *rules = rules_of(path);

	return rules ? rules : xstrdup("UTC");
}

bool zone_take_offset(struct slice *in, size_t hour_digits, int *offset)
{
	struct slice rest = *in;
	bool west = slice_skip(&rest, S("-"));
	int hours;
	int minutes = 0;

	if (!west && !slice_skip(&rest, S("+")))
		return false;
	if (slice_take_int(&rest, hour_digits, 2, &hours)) {
		struct slice after = rest;

		if (slice_skip(&after, S(":")) && slice_take_int(&after, 2, 2, &minutes))
			rest = after;
	} else if (slice_take_int(&rest, 4, 4, &hours)) {
		minutes = hours % 100;
		hours /= 100;
	} else {
		return false;
	}
	if (hours > 23 || minutes > 59)
		return false;
	*offset = (west ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
	*in = rest;
	return true;
}

/* The value for TZ of a fixed offset, or NULL. */
static char *fixed_zone(struct slice text)
{
	char sign = *text.ptr;
	int offset;

	if (!zone_take_offset(&text, 1, &offset) || text.len)
		return NULL;

	int hours = abs(offset) / HOUR;
	int minutes = abs(offset) % HOUR / MINUTE;

	/* TZ counts westwards. */
	return xprintf("<%c%02d%02d>%c%d:%02d", sign, hours, minutes, sign == '+' ? '-' : '+',
		       hours, minutes);
}

char *zone_parse(const char *name)
{
	const char *directory = getenv("TZDIR");
	AUTO_FREE char *path =
		xprintf("%s/%s", directory ? directory : "/usr/share/zoneinfo", name);
	AUTO_FREE char *rules = rules_of(path);

	if (*name == '+' || *name == '-')
		return fixed_zone(slice_of(name));
	if (slice_eq_nocase(slice_of(name), S("UTC")) || !strcmp(name, "Z"))
		return xstrdup("UTC");
	/*
	 * A rule such as CET-1CEST,M3.5.0,M10.5.0/3 passes. UTC+2 does not, since TZ would take it
	 * for two hours west.
	 */
	return rules || (strstr(name, ",M") && strpbrk(name, "0123456789")) ? xstrdup(name) : NULL;
}

static const struct zone *find_zone(const char *name, const char *tz)
{
	pthread_mutex_lock(&lock);

	struct zone *zone = zones;

	while (zone && strcmp(zone->name, name) != 0)
		zone = zone->next;
	if (!zone) {
		zone = NEW(struct zone);
		zone->next = zones;
		zone->name = xstrdup(name);
		zone->tz = xstrdup(tz);
		zones = zone;
	}
	pthread_mutex_unlock(&lock);
	return zone;
}

const char *zone_name(const struct zone *zone)
{
	return zone->name;
}

const struct zone *zone_named(const char *tz)
{
	zone_of_process(); /* while TZ is still the user's */
	return find_zone(tz, tz);
}

void zone_use(const char *tz)
{
	process_zone = zone_named(tz);
}

const struct zone *zone_of_process(void)
{
	if (!process_zone) {
		AUTO_FREE char *name = local_name();
		AUTO_FREE char *tz = xstrdup(getenv("TZ") ? getenv("TZ") : ":/etc/localtime");

		/* Set it now, since adding a variable is not safe once other threads run. */
		setenv("TZ", tz, true);
		process_zone = find_zone(name, tz);
	}
	return process_zone;
}

const struct zone *zone_enter(const struct zone *zone)
{
	const struct zone *outer = thread_zone;

	thread_zone = zone;
	return outer;
}

void zone_leave(const struct zone *const *outer)
{
	thread_zone = *outer;
}

static int32_t ask_offset(const struct zone *zone, int64_t utc)
{
	time_t seconds = utc;
	struct tm tm;

	pthread_mutex_lock(&lock);
	if (library_zone != zone) {
		setenv("TZ", zone->tz, true);
		tzset();
		library_zone = zone;
	}

	int32_t offset = localtime_r(&seconds, &tm) ? (int32_t)tm.tm_gmtoff : 0;

	pthread_mutex_unlock(&lock);
	return offset;
}

int32_t zone_offset(int64_t utc)
{
	struct zone *zone = (struct zone *)(thread_zone ? thread_zone : zone_of_process());
	int64_t day = floor_div(utc, DAY);
	uint64_t tag = (uint32_t)day ^ 0x80000000U;
	_Atomic uint64_t *slot = &zone->offsets[tag % CACHED_DAYS];
	uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);

	if (known >> 32 != tag) {
		int32_t offset = ask_offset(zone, day * DAY);

		known = tag << 32 |
			(uint32_t)(offset == ask_offset(zone, day * DAY + DAY - 1) ? offset
										   : CHANGES_TODAY);
		atomic_store_explicit(slot, known, memory_order_relaxed);
	}
	return (uint32_t)known == CHANGES_TODAY ? ask_offset(zone, utc) : (int32_t)(uint32_t)known;
}

void zone_moments(int64_t local, int64_t *first, int64_t *second)
{
	int32_t before = zone_offset(local - DAY);
	int32_t after = zone_offset(local + DAY);
	bool early = before == after || zone_offset(local - before) == before;
	bool late = before == after || zone_offset(local - after) == after;

	*first = local - (early || !late ? before : after);
	*second = local - (late ? after : before);
}

static void put_digits(char *at, int count, int value)
{
	for (; count--; value /= 10)
		at[count] = (char)('0' + value % 10);
}

void time_print(struct buf *out, int64_t time)
{
	int64_t seconds = floor_div(time, MICROS);
	int minutes = zone_offset(seconds) / MINUTE;
	struct civil c = civil_from_seconds(seconds + (int64_t)minutes * MINUTE);

	buf_add(out, S("0000-00-00T00:00:00.000000+00:00"));

	char *at = out->at + out->len - TIME_TEXT;

	put_digits(at, 4, abs(c.year));
	put_digits(at + 5, 2, c.month);
	put_digits(at + 8, 2, c.day);
	put_digits(at + 11, 2, c.hour);
	put_digits(at + 14, 2, c.minute);
	put_digits(at + 17, 2, c.second);
	put_digits(at + 20, 6, (int)(time - seconds * MICROS));
	at[26] = minutes < 0 ? '-' : '+';
	put_digits(at + 27, 2, abs(minutes) / 60);
	put_digits(at + 30, 2, abs(minutes) % 60);
}

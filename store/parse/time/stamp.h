/*
 * store/parse/time reads times as programs and people write them. stamp_take() takes one from the
 * start of a text in three steps: the date (iso.h, or stamp_date.c for any other spelling), the
 * time of day (stamp.c), and any zone or late year (stamp_zone.c). The result is a stamp, which
 * says no more than the text did: ingest adds the year and the zone where it lacks them. For a date
 * such as 05/06/07, formats/date_order.h learns the order from the file's other dates. iso.h also
 * reads a time that stops early, such as 2026-12; epoch.h tells the unit of a count since 1970; and
 * duration.h reads lengths.
 */
#pragma once

#include "base/calendar.h"
#include "base/slice.h"

enum __attribute__((packed)) stamp_kind {
	STAMP_NONE,       /* also for seconds since boot */
	STAMP_UTC,        /* an epoch, or a time with its zone */
	STAMP_LOCAL,      /* civil_to_seconds() of what it says */
	STAMP_YEARLESS,   /* the same, in STAMP_LEAP_YEAR */
	STAMP_IMPOSSIBLE, /* it has the shape of a time, but there is no such day or hour */
};

enum { STAMP_LEAP_YEAR = 2000 };

struct stamp {
	int64_t seconds;
	uint32_t nanos;
	enum stamp_kind kind;
	/* A STAMP_YEARLESS may name its zone, which can only be applied once the year is known. */
	uint8_t zone; /* 0 for none, or STAMP_ZONE_UTC plus its quarters of an hour east */
};

enum { STAMP_ZONE_UTC = 128 };

/* Makes a stamp of a local time. The year 0 means that the text gave none. */
static inline struct stamp stamp_from_civil(struct civil c, uint32_t nanos)
{
	enum stamp_kind kind = c.year ? STAMP_LOCAL : STAMP_YEARLESS;

	c.year = c.year ? c.year : STAMP_LEAP_YEAR;
	if (!civil_is_valid(&c))
		return (struct stamp){ .kind = STAMP_IMPOSSIBLE };
	return (struct stamp){ civil_to_seconds(&c), nanos, kind };
}

/*
 * Takes a date with its time of day from the start of `in`, in any spelling that programs use, with
 * its zone if one follows. Otherwise returns false and leaves `in` alone. `fraction` gets the
 * digits after the seconds' point, if there are any.
 */
bool stamp_take(struct slice *in, struct stamp *stamp, struct slice *fraction);

/*
 * The same for a number of seconds, or of milli-, micro- or nanoseconds, since 1970, with or
 * without a fraction, if that falls between 2001 and 2096.
 */
bool stamp_take_epoch(struct slice *in, struct stamp *stamp, struct slice *fraction);

/* The ways to read a date such as 05/06/07. */
enum date_order { ORDER_MONTH_FIRST = 1, ORDER_DAY_FIRST = 2, ORDER_YEAR_FIRST = 4 };
enum { ALL_ORDERS = ORDER_MONTH_FIRST | ORDER_DAY_FIRST | ORDER_YEAR_FIRST };

struct date_doubt {
	unsigned allowed;     /* in: the orders to choose from, or 0 for all */
	unsigned preferred;   /* in: those to take if the date fits several, or 0 */
	unsigned possible;    /* out: those in which the day exists; 0 if the spelling settles it */
	enum date_order used; /* out */
	enum date_order usual; /* out: for its separator, ORDER_MONTH_FIRST or ORDER_DAY_FIRST */
	bool year_is_usual;    /* out: ORDER_YEAR_FIRST goes before that */
	struct {
		short year; /* 0 if it has none */
		uint8_t month, day;
	} as[3]; /* out: the date in each possible order, at half the order's value */
};

/*
 * stamp_take() reads 05/06/2007 month first, 05.06.2007 day first and 05/06/07 year first, unless
 * there is no such day. This is for a caller that can learn the order from a file's other dates.
 */
bool stamp_take_ordered(struct slice *in, struct date_doubt *doubt, struct stamp *stamp,
			struct slice *fraction);

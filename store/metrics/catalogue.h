/* What a metric measures, whichever tool wrote it: one name, one base unit and a kind. */
#pragma once

#include "facts/counter/value.h"

enum quantity_kind {
	/* Nothing says what it is. In a table, it is often a counter that we do not know. */
	QUANTITY_OTHER,
	QUANTITY_COUNT, /* of events, or of bytes */
	QUANTITY_FREQUENCY,
	QUANTITY_TIME,
	QUANTITY_POWER,
	QUANTITY_ENERGY,
	QUANTITY_CURRENT,
	QUANTITY_VOLTAGE,
	QUANTITY_TEMPERATURE,
	QUANTITY_RATIO, /* a fraction, a percentage, or so many per second or cycle */
	QUANTITY_ID,    /* an identifier, or a setting such as the number of ranks */
};

/* Zero is empty. */
struct quantity {
	struct buf name;             /* canonical; if not `known`, its own less PMU and modifiers */
	struct slice pmu, modifiers; /* "cpu_core" and "u", within the metric's name; or empty */
	struct buf unit;             /* the base unit: s, J, W, Hz, B, B/s, %, ...; or empty */
	struct number scale;         /* how many of those one of the metric's own unit is */
	enum quantity_kind kind;
	bool known;    /* the catalogue has the name */
	bool additive; /* a sum of its values means something: not so for a rate or a .max */
};

void quantity_release(struct quantity *q);
#define AUTO_QUANTITY AUTO(quantity_release) struct quantity

/* Replaces `out`. Too slow for every value: call it once for each metric. */
void catalogue_identify(struct metric metric, struct quantity *out);

static inline bool quantity_is_named(const struct quantity *q, const char *canonical)
{
	return slice_eq(buf_slice(&q->name), slice_of(canonical));
}

/* Whether two quantities have one base unit, so that their values can be added or compared. */
static inline bool quantities_reconcile(const struct quantity *a, const struct quantity *b)
{
	return slice_eq(buf_slice(&a->unit), buf_slice(&b->unit));
}

/* Whether its modifiers leave out some of the work, as ":u" does and ":pp" does not. */
bool quantity_is_partial(const struct quantity *q);
/* Whether its name speaks of a limit or an extreme, as "power.limit" does. */
bool quantity_is_limit(const struct quantity *q);
/* Its name without a unit at the end. */
struct slice quantity_stem(const struct quantity *q);

/* A value of the metric in the base unit; exact as far as a number's digits go. */
struct number quantity_in_base(const struct quantity *q, struct number n);
/* The same, rounded. */
double quantity_real(const struct quantity *q, struct number n);

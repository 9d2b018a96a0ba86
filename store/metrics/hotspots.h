/*
 * Where a run's time went, by kernel or region. Their figures are the derived metrics (derived.h)
 * of each, and the peaks are what the file says of its device, for a roofline.
 */
#pragma once

#include "metrics/run.h"

enum hotspot_figure {
	HOTSPOT_CALLS, /* of the rank or thread that made most */
	HOTSPOT_TIME,
	HOTSPOT_SHARE, /* of the time in all that lie within no other */
	HOTSPOT_IPC,
	HOTSPOT_FLOPS,
	HOTSPOT_BANDWIDTH,
	HOTSPOT_INTENSITY,
	HOTSPOT_IMBALANCE,
	HOTSPOT_FIGURES,
};

struct hotspot {
	char *name;
	double figures[HOTSPOT_FIGURES]; /* NaN if unknown */
	bool is_outermost;
};

enum device_peak { PEAK_BANDWIDTH, PEAK_FLOPS, PEAK_DOUBLE_FLOPS, PEAK_SINGLE_FLOPS, PEAK_COUNT };

/* Zero is empty. */
struct hotspots {
	VEC(struct hotspot) list; /* longest first */
};

void hotspots_release(struct hotspots *h);
#define AUTO_HOTSPOTS AUTO(hotspots_release) struct hotspots

/* Can be cancelled. */
int hotspots_find(struct hotspots *h, const struct snapshot *snapshot, const struct run *run,
		  struct error *err);

/* In bytes or operations per second; NaN if the run does not say. Reads no values. */
double run_peak(const struct run *run, enum device_peak peak);

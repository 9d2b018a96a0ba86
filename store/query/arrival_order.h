/*
 * In one store, lines lie in the order in which they came. Its archives each have some of them, so
 * in a union of those (union/union.h) that order goes back and forth between segments.
 */
#pragma once

#include "query/selection.h"

/*
 * Replaces the selection by one of the same lines whose spans are in order of arrival. It may have
 * several spans in one segment, so it is good for going through, and not for a probe.
 */
int selection_order_by_arrival(struct selection **selection, struct error *err);

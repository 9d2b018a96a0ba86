/* Finds a date in the name of a file, as rotations and daily logs have. */
#pragma once

#include "base/slice.h"

/*
 * The start of the last such day, as civil_to_seconds() counts; or 0. It is written as 2026-12-25,
 * 20261225 with or without a time, 2026-12, or ten digits of seconds since 1970.
 */
int64_t name_date(struct slice name);

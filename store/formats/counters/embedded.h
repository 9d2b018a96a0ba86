/*
 * Counters that tools print after or between a program's own output. This reader watches for a line
 * that some reader's begins() accepts, and from there on shows that reader every line.
 */
#pragma once

#include "formats/reader.h"

extern const struct reader embedded_reader;

/* Formats that are mostly files of their own, as they are read among other lines. */
extern const struct reader prometheus_in_output, sadf_in_output, table_in_output;

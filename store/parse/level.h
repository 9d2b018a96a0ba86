/* Levels as programs write them. */
#pragma once

#include "base/line.h"

/* The level that a level field names, in any case: warn, SEVERE, crit, E. Otherwise unknown. */
enum level level_from_word(struct slice word);

/* For syslog's priority, or its severity alone. */
enum level level_from_priority(uint64_t priority);

/* The level that a conventional marker gives a message: `error:`, `[WARN]`, LustreError. */
enum level level_from_markers(struct slice message);

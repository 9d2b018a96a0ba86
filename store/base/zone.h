/* Time zones. */
#pragma once

/* The local zone as a value for TZ, which the caller frees. */
char *zone_local_name(void);

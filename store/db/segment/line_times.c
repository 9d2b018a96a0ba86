#include "db/segment/line_times.h"

int line_times_add(struct line_times *times, struct scan *scan, struct range lines,
		   struct error *err)
{
	for (uint32_t line = lines.start, flags; line < lines.end; line++) {
		int64_t time;

		TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
		TRY(scan_time(scan, line, &time, err));
		if (time == TIME_NONE || flags & FLAG_BORROWED_TIME) {
			times->untimed++;
			continue;
		}
		times->first = times->timed++ ? MIN(times->first, time) : time;
		times->last = MAX(times->last, time);
	}
	return 0;
}

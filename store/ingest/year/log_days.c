#include "ingest/year/log_days.h"

/*
 * A date that comes back after at most two new ones is the same day, which other clocks have
 * interrupted. After more it may be next year's, as in a log with one line a quarter. No real log
 * has many more days than years have, so a long list tolerates more, which bounds its length.
 */
enum { OTHER_DAYS = 2, DAYS_PER_OTHER = 512 };

void log_days_release(struct log_days *days)
{
	vec_release(&days->list);
}

/* A clock that was never set starts at New Year, in the local zone or in UTC. */
static bool is_start_of_clock(uint32_t second)
{
	int64_t epoch = year_time_of(0);

	return second < HOUR || latest_until(second, epoch + HOUR) >= epoch;
}

struct log_day *log_days_add(struct log_days *days, uint32_t second, uint64_t offset)
{
	uint32_t *latest = &days->latest[second / DAY];
	size_t count = days->list.len;

	if (!*latest ||
	    count - days->list.at[*latest - 1].days_then > OTHER_DAYS + count / DAYS_PER_OTHER) {
		vec_push(&days->list,
			 (struct log_day){ .start = offset,
					   .first = second,
					   .may_be_unset = is_start_of_clock(second) });
		*latest = (uint32_t)days->list.len;
	}

	struct log_day *day = &days->list.at[*latest - 1];

	day->last = second;
	day->days_then = days->list.len;
	return day;
}

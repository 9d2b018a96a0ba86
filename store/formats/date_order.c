/*
 * Where neither the other dates nor the file's name or mtime settle the order, 05/06/2026 and 05-06
 * have the month first, 05.06.2026, 05-06-2026 and 05.06.07 the day, and 05/06/07 the year.
 */
#include "formats/date_order.h"

#include <math.h>

/*
 * An order is judged by how far it puts the dates from the file's own, as a logarithm of days. To
 * overrule the usual order takes dates that are ten times nearer. Where the year is usually first,
 * which is less of a rule, three times will do.
 */
#define USUAL_LEAD 2.3
#define YEAR_FIRST_LEAD 1.2
#define FUTURE_COST 4.0 /* for a date after the mtime */
#define YEAR_COST 4.0   /* for each year that the file's first dates span */

static bool is_single(unsigned orders)
{
	return orders && !(orders & (orders - 1));
}

static double cost_of(const struct date_orders *orders, enum date_order order,
		      const struct file_info *file)
{
	const struct date_span *span = &orders->spans[order / 2];
	int64_t own = file->first_time  ? file->first_time
		      : file->name_date ? file->name_date
					: file->mtime;
	int64_t days = MIN(llabs(own - span->first), llabs(own - span->last)) / DAY;
	int64_t years = (span->last - span->first) / (360 * DAY);

	if (orders->ruled_out & order)
		return INFINITY;
	return log1p((double)days) + (double)years * YEAR_COST +
	       (span->last > MAX(own, file->mtime) + DAY ? FUTURE_COST : 0);
}

static enum date_order likeliest(const struct date_orders *orders, const struct date_doubt *doubt,
				 const struct file_info *file)
{
	enum date_order other = doubt->usual ^ (ORDER_MONTH_FIRST | ORDER_DAY_FIRST);
	enum date_order best = doubt->usual;

	if (cost_of(orders, other, file) + USUAL_LEAD < cost_of(orders, best, file))
		best = other;

	double lead = doubt->year_is_usual ? YEAR_FIRST_LEAD : -USUAL_LEAD;

	return cost_of(orders, ORDER_YEAR_FIRST, file) - lead < cost_of(orders, best, file)
		       ? ORDER_YEAR_FIRST
		       : best;
}

void date_orders_note(struct date_orders *orders, const struct date_doubt *doubt,
		      const struct file_info *file)
{
	if (!doubt->possible)
		return;
	orders->ruled_out |= ALL_ORDERS & ~doubt->possible;
	if (orders->ruled_out != ALL_ORDERS)
		orders->preferred = ALL_ORDERS & ~orders->ruled_out;
	if (!doubt->as[0].year)
		return;
	for (unsigned order = 1; order <= ORDER_YEAR_FIRST; order *= 2) {
		if (!(doubt->possible & order))
			continue;

		struct date_span *span = &orders->spans[order / 2];
		int64_t day = civil_to_seconds(&(struct civil){ doubt->as[order / 2].year,
								doubt->as[order / 2].month,
								doubt->as[order / 2].day });

		span->first = span->first ? MIN(span->first, day) : day;
		span->last = MAX(span->last, day);
	}
	orders->likeliest = likeliest(orders, doubt, file);
}

void date_orders_warn(const struct date_orders *orders, const struct date_doubt *doubt,
		      struct sink *sink)
{
	static const char *const names[] = { [ORDER_MONTH_FIRST] = "month",
					     [ORDER_DAY_FIRST] = "day",
					     [ORDER_YEAR_FIRST] = "year" };
	unsigned open = ALL_ORDERS & ~orders->ruled_out;
	atomic_uint *told = (atomic_uint *)&orders->told; /* all that a parse() may change */

	if (!doubt->possible || is_single(open) || !sink_listens(sink))
		return;

	unsigned before = atomic_load(told);

	if (before & doubt->used || (!before && open && is_single(doubt->possible)))
		return;
	before = atomic_fetch_or(told, doubt->used);
	if (!before)
		sink_warn(sink,
			  "the order of day and month is not certain; dates are read %s first",
			  names[doubt->used]);
	else if (!(before & doubt->used))
		sink_warn(sink,
			  "this date is read %s first, unlike others, whose times may be wrong",
			  names[doubt->used]);
}

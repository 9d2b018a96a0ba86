#include "formats/date_order.h"

static bool is_single(unsigned orders)
{
	return orders && !(orders & (orders - 1));
}

static bool is_within(int year, int latest, int years_before)
{
	return year <= latest && year >= latest - years_before;
}

void date_orders_note(struct date_orders *orders, const struct date_doubt *doubt,
		      const struct file_info *file)
{
	if (!doubt->possible)
		return;
	orders->ruled_out |= ALL_ORDERS & ~doubt->possible;
	if (orders->ruled_out != ALL_ORDERS)
		orders->preferred = ALL_ORDERS & ~orders->ruled_out;
	if (!(doubt->possible & ORDER_YEAR_FIRST))
		return;

	int year = civil_from_seconds(file->mtime + DAY).year;

	orders->has_other_start |= !is_within(doubt->year_if_first, year, 2);
	orders->has_other_end |= !is_within(doubt->year_if_last, year, 1);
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

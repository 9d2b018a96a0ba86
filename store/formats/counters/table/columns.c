/*
 * The cells in about the first 64 KiB of the file decide each column's role. Units are never
 * converted here, so a column with both ms and s gives two metrics.
 */
#include "formats/counters/table/columns.h"

#include "base/zone.h"
#include "parse/time/stamp.h"

#include "parse/number_read.h"

enum cell_type {
	HOLDS_NUMBERS = 1,
	HOLDS_TEXT = 2,
	HOLDS_TIMES = 4,
	HOLDS_SERIALS = 8,
	HOLDS_DEVICES = 16,
};

/* Names that give a column a role, in lower case and without their punctuation. */
static const struct known_name {
	const char *names; /* separated by spaces */
	unsigned holds;
	enum column_role role;
} known_names[] = {
	{ "timestamp epoch unixtime", HOLDS_TIMES, ROLE_TIME },
	{ "time date datetime ts", HOLDS_TIMES | HOLDS_TEXT, ROLE_TIME },
	{ "timestamp date datetime", HOLDS_NUMBERS, ROLE_LABEL }, /* a spreadsheet's days, say */
	{ "host hostname node nodename", HOLDS_TEXT, ROLE_HOST },
	{ "job jobid slurmjobid", HOLDS_NUMBERS, ROLE_JOB },
	{ "jobid slurmjobid", HOLDS_TEXT, ROLE_JOB },
	{ "index id rank thread tid pid cpuid gpuid coreid threadid", HOLDS_NUMBERS, ROLE_LABEL },
	{ "run trial repetition", HOLDS_SERIALS, ROLE_LABEL },
	{ "gpu device card socket package cpu core", HOLDS_DEVICES, ROLE_LABEL },
};

void columns_release(struct columns *c)
{
	vec_each(column, &c->list) {
		free(column->name);
		free(column->unit);
		buf_release(&column->cell_unit);
	}
	vec_release(&c->list);
	intern_release(&c->header);
	vec_release(&c->order);
	*c = (struct columns){ 0 };
}

/* Takes the unit off `Power(W)`. Other things stand in parentheses too, as in `CPU(4)`. */
static struct slice chop_round_unit(struct slice *name)
{
	const char *open = memrchr(name->ptr, '(', name->len);

	if (!open || open == name->ptr)
		return S("");

	struct slice unit = slice_trim(slice_between(open + 1, slice_end(*name) - 1));

	/* `latency (min)` is more often a minimum than minutes. */
	if (slice_eq(unit, S("min")) || !(number_is_unit(unit) || slice_eq(unit, S("A"))))
		return S("");
	*name = slice_trim(slice_between(name->ptr, open));
	return unit;
}

/* Takes the unit off `power [W]`. In `cpu[3]`, the brackets are part of the name. */
static struct slice chop_unit(struct slice *name)
{
	const char *open = slice_ends(*name, S("]")) ? memrchr(name->ptr, '[', name->len) : NULL;

	if (!open || open == name->ptr)
		return S("");

	struct slice unit = slice_trim(slice_between(open + 1, slice_end(*name) - 1));

	if (open[-1] != ' ' && !number_is_unit(unit))
		return S("");
	*name = slice_trim(slice_between(name->ptr, open));
	return unit;
}

static struct slice bare_unit(struct slice cell)
{
	if ((slice_starts(cell, S("[")) && slice_chop(&cell, S("]"))) ||
	    (slice_starts(cell, S("(")) && slice_chop(&cell, S(")"))))
		cell = slice_from(cell, 1);
	return slice_eq(cell, S("-")) ? S("") : cell;
}

/* A name that is used already, with the same unit, gets the column's number: `cycles#7`. */
static void name_column(struct table_column *column, struct slice name, size_t number,
			struct interner *used)
{
	AUTO_BUF key = { 0 };

	column->unnamed = !name.len;
	if (name.len)
		column->name = slice_dup(name);
	else
		column->name = number == 1 ? xstrdup("index") : xprintf("column_%zu", number);
	for (;;) {
		uint32_t count = intern_count(used);

		key.len = 0;
		put_metric(&key, (struct metric){ slice_of(column->name), slice_of(column->unit) });
		if (intern(used, buf_slice(&key)) == count)
			return;

		AUTO_FREE char *repeated = column->name;

		column->name = xprintf("%s#%zu", repeated, number);
	}
}

/* PAPI's high-level interface writes this beside its `cycles`, which are a timer's. */
static bool has_papi_timer(const struct csv_row *header)
{
	vec_each(cell, &header->cells)
		if (slice_eq(*cell, S("real_time_nsec")))
			return true;
	return false;
}

static bool is_called(const char *name, struct slice names)
{
	char letters[16];
	size_t length = 0;
	struct slice candidate;

	for (; *name && length < sizeof(letters); name++)
		if (!slice_has(S(" _-.(#)"), *name))
			letters[length++] = to_lower(*name);
	while (slice_next(&names, ' ', &candidate))
		if (slice_eq(candidate, (struct slice){ letters, length }))
			return true;
	return false;
}

void columns_define(struct columns *c, const struct csv_row *header, const struct csv_row *units,
		    struct counters *writer, void (*define)(struct table_column *))
{
	AUTO(intern_release) struct interner used = { 0 };

	columns_release(c);
	for (size_t i = 0; i < header->cells.len; i++) {
		struct slice name = header->cells.at[i];

		vec_push(&c->order, intern(&c->header, name));
		if (!i && slice_skip(&name, S("#")))
			name = slice_trim(name);

		struct slice unit =
			slice_ends(name, S(")")) ? chop_round_unit(&name) : chop_unit(&name);

		if (!unit.len && units && i < units->cells.len)
			unit = bare_unit(units->cells.at[i]);

		struct table_column column = { .unit = slice_dup(unit) };

		name_column(&column, name, i + 1, &used);
		if (slice_eq(name, S("cycles")) && has_papi_timer(header))
			column.flags = METRIC_WALL_CYCLES;
		if (i && is_called(column.name, S("time")))
			vec_last(&c->list)->precedes_clock =
				is_called(vec_last(&c->list)->name, S("date"));
		if (define)
			define(&column);
		column.id = counters_name(writer,
					  (struct metric){ slice_of(column.name),
							   slice_of(column.unit), column.flags });
		vec_push(&c->list, column);
	}
}

bool columns_repeat(const struct columns *c, const struct csv_row *row)
{
	if (row->cells.len != c->order.len)
		return false;
	for (size_t i = 0; i < c->order.len; i++)
		if (!slice_eq(row->cells.at[i], intern_text(&c->header, c->order.at[i])))
			return false;
	return true;
}

bool column_is_count(const struct table_column *column)
{
	static const char *const parts[] = { "papi_", "cycle",  "instr",  "inst_", "miss",
					     "cache", "branch", "count",  "fault", "retired",
					     "tlb",   "stall",  "access", "flop",  "bytes" };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strcasestr(column->name, parts[i]))
			return !strcasestr(column->name, "delta") &&
			       !strcasestr(column->name, "diff");
	return column->flags & METRIC_CUMULATIVE;
}

static enum sureness read_time(struct slice cell, struct date_doubt *doubt, int64_t *time)
{
	struct stamp stamp;
	struct slice fraction;
	int64_t repeated;

	if (!stamp_take_epoch(&cell, &stamp, &fraction) &&
	    !stamp_take_ordered(&cell, doubt, &stamp, &fraction))
		return TIME_UNREAD;
	if (cell.len || (stamp.kind != STAMP_LOCAL && stamp.kind != STAMP_UTC))
		return TIME_UNREAD;
	if (stamp.kind == STAMP_LOCAL)
		zone_moments(stamp.seconds, &stamp.seconds, &repeated);
	*time = stamp.seconds * MICROS + stamp.nanos / 1000;
	return doubt->possible             ? TIME_DOUBTFUL
	       : stamp.kind == STAMP_LOCAL ? TIME_LOCAL
					   : TIME_ZONED;
}

bool column_read_time(struct slice cell, int64_t *time)
{
	struct date_doubt doubt = { 0 };
	int64_t read;
	bool is_sure = read_time(cell, &doubt, &read) >= TIME_LOCAL;

	if (is_sure)
		*time = read;
	return is_sure;
}

static bool needs_clock(const struct table_column *column, const struct csv_row *row, size_t index)
{
	return column->precedes_clock && index + 1 < row->cells.len &&
	       !slice_has(row->cells.at[index], ':') && slice_has(row->cells.at[index + 1], ':');
}

static enum sureness read_cells(const struct table_column *column, const struct csv_row *row,
				size_t index, struct date_doubt *doubt, int64_t *time)
{
	AUTO_BUF joined = { 0 };
	const struct slice *cell = &row->cells.at[index];

	if (!needs_clock(column, row, index))
		return read_time(*cell, doubt, time);
	buf_printf(&joined, "%.*s %.*s", FMT(cell[0]), FMT(cell[1]));

	enum sureness sureness = read_time(buf_slice(&joined), doubt, time);

	return MIN(sureness, TIME_DOUBTFUL); /* the second cell may be a duration */
}

size_t column_read_row_time(const struct table_column *column, const struct csv_row *row,
			    size_t index, struct sink *sink, int64_t *time)
{
	struct date_doubt doubt = date_orders_doubt(&column->orders);

	if (!read_cells(column, row, index, &doubt, time))
		return 0;
	date_orders_warn(&column->orders, &doubt, sink);
	return 1 + needs_clock(column, row, index);
}

static void observe_step(struct table_column *column, struct slice cell)
{
	enum { LONGEST_STEP = 8 };
	uint64_t last = column->steps.last;
	uint64_t number = 0;
	bool is_whole = slice_to_u64(cell, &number);

	if (is_whole && !column->numbers)
		column->steps.first = number;
	else if (is_whole && number == last)
		column->steps.stayed = true;
	else if (is_whole && number == column->steps.first)
		column->steps.returned = true;
	else if (is_whole && number > last &&
		 number - last <= (column->steps.stayed ? 1 : LONGEST_STEP))
		column->steps.rose = true;
	else
		column->steps.strayed = true;
	column->steps.last = number;
}

/*
 * A column `gpu` may tell how busy one is, or which it is. Numbers of devices go round, as in
 * 0 1 2 0 1 2, or are sorted, as in 0 0 1 1 2 2.
 */
static bool holds_devices(const struct table_column *column)
{
	return column->steps.rose && !column->steps.strayed &&
	       !(column->steps.stayed && column->steps.returned) &&
	       (column->steps.returned || column->serial);
}

static void observe(struct table_column *column, const struct csv_row *row, size_t index,
		    const struct file_info *file)
{
	struct slice cell = row->cells.at[index];
	struct date_doubt doubt = { 0 };
	struct number_reading reading;
	enum cell_kind kind = number_read(cell, '.', &reading);
	int64_t time;

	if (kind == CELL_TEXT)
		kind = number_read(cell, ',', &reading);
	if (!column->numbers)
		column->serial = slice_eq(cell, S("0")) || slice_eq(cell, S("1"));
	if (kind == CELL_NUMBER)
		observe_step(column, cell);
	column->numbers += kind == CELL_NUMBER;
	column->texts += kind == CELL_TEXT;

	enum sureness sureness = read_cells(column, row, index, &doubt, &time);

	if (!sureness)
		return;
	column->times++;
	column->sureness = MAX(column->sureness, sureness);
	column->takes_clock |= needs_clock(column, row, index);
	date_orders_note(&column->orders, &doubt, file);
}

void columns_observe(struct columns *c, const struct csv_row *row, const struct file_info *file)
{
	for (size_t i = 0; i < MIN(row->cells.len, c->list.len); i++)
		if (c->list.at[i].role == ROLE_OPEN)
			observe(&c->list.at[i], row, i, file);
}

/* The role that its name and cells ask for. */
static enum column_role role_of(const struct table_column *column)
{
	uint32_t seen = column->numbers + column->texts;
	unsigned holds = column->numbers >= column->texts ? HOLDS_NUMBERS : HOLDS_TEXT;

	if (!seen)
		return ROLE_OPEN;
	if (column->times * 2 > seen)
		holds |= HOLDS_TIMES | (column->takes_clock ? HOLDS_TEXT : 0);
	if (column->serial)
		holds |= HOLDS_SERIALS;
	if (holds_devices(column))
		holds |= HOLDS_DEVICES;
	for (size_t i = 0; i < COUNT_OF(known_names); i++) {
		const struct known_name *known = &known_names[i];

		if ((holds & known->holds) == known->holds &&
		    is_called(column->name, slice_of(known->names)))
			return known->role;
	}
	return column->numbers >= column->texts ? ROLE_METRIC : ROLE_LABEL;
}

void columns_settle(struct columns *c)
{
	enum sureness surest = TIME_UNREAD;

	vec_each(column, &c->list)
		if (column->role == ROLE_OPEN && role_of(column) == ROLE_TIME)
			surest = MAX(surest, column->sureness);
	vec_each(column, &c->list) {
		if (column->role != ROLE_OPEN)
			continue;

		enum column_role role = role_of(column);
		bool yields = role > ROLE_LABEL &&
			      (c->taken[role] || (role == ROLE_TIME && column->sureness < surest));

		column->role = yields ? ROLE_LABEL : role;
		c->taken[column->role] = true;
		if (role == ROLE_TIME && column->takes_clock)
			column[1].role = ROLE_LABEL;
	}
}

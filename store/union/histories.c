/*
 * Finds the members that are one store at different times. They have its lineage, a random number
 * that every copy keeps. Two copies may yet have gone their own ways, and given the same ids and
 * serials to other things. So a member joins a history only if its sources have the history's
 * names, and a sample of the lines whose serials it shares are the history's lines.
 */
#include "db/catalog/lookup.h"
#include "db/segment/line_stamps.h"
#include "db/store.h"
#include "union/join.h"

/* Live lines of one member whose serials follow each other. */
struct serial_run {
	uint64_t serial, count;
	const struct member *member;
	uint64_t line;
};

struct serial_runs {
	VEC(struct serial_run) list; /* in order of serial, and apart */
};

/* Lines of a member that have the serials of the history's. */
struct overlaps {
	VEC(struct overlap {
		struct serial_run history;
		uint64_t line; /* the member's first */
	}) list;
};

struct history_draft {
	VEC(struct member *) members; /* the latest first */
	struct serial_runs runs;      /* of all their lines, once each */
	VEC(uint32_t) names;          /* a hash for each source, or 0 */
};

struct history_drafts {
	VEC(struct history_draft) list;
};

static void drafts_release(struct history_drafts *drafts)
{
	vec_each(draft, &drafts->list) {
		vec_release(&draft->members);
		vec_release(&draft->runs.list);
		vec_release(&draft->names);
	}
	vec_release(&drafts->list);
}

static int by_serial(const void *a, const void *b)
{
	return COMPARE(((const struct serial_run *)a)->serial,
		       ((const struct serial_run *)b)->serial);
}

static void add_run(struct serial_runs *runs, struct serial_run run)
{
	struct serial_run *last = runs->list.len ? vec_last(&runs->list) : NULL;

	if (last && last->serial + last->count == run.serial &&
	    last->line + last->count == run.line)
		last->count += run.count;
	else
		vec_push(&runs->list, run);
}

static int list_runs(const struct member *member, struct serial_runs *out, struct error *err)
{
	vec_each(at, &member->snapshot->segments) {
		const struct segment *segment = *at;

		for (struct range rest = { 0, segment->lines }, run;
		     snapshot_next_live(member->snapshot, segment, &rest, &run);) {
			uint64_t serial;

			TRY(lines_in_sequence(member->store, segment, &run, &serial, err));
			add_run(out, (struct serial_run){ serial, run.end - run.start, member,
							  segment->id + run.start });
			rest.start = run.end;
		}
	}
	vec_sort(&out->list, by_serial);
	return 0;
}

/* The part of a run from one serial to before another. */
static struct serial_run part_of(const struct serial_run *run, uint64_t from, uint64_t to)
{
	return (struct serial_run){ from, to - from, run->member, run->line + from - run->serial };
}

/* Divides a member's runs into those that the history has too, and the fresh ones. */
static void divide_runs(const struct serial_runs *own, const struct serial_runs *history,
			struct overlaps *shared, struct serial_runs *fresh)
{
	size_t next = 0;

	vec_each(run, &own->list) {
		for (uint64_t at = run->serial, end = at + run->count, to; at < end; at = to) {
			while (next < history->list.len &&
			       history->list.at[next].serial + history->list.at[next].count <= at)
				next++;

			const struct serial_run *had =
				next < history->list.len ? &history->list.at[next] : NULL;

			if (had && had->serial <= at) {
				to = MIN(end, had->serial + had->count);
				vec_push(&shared->list,
					 (struct overlap){ part_of(had, at, to),
							   part_of(run, at, to).line });
			} else {
				to = had ? MIN(end, had->serial) : end;
				vec_push(&fresh->list, part_of(run, at, to));
			}
		}
	}
}

/* What a rebuild leaves of a line as it was. The message is the end of its text. */
struct line_traits {
	uint64_t numbers[5];
	struct slice message;
};

static int read_traits(struct scan *scan, const struct member *member, uint64_t number,
		       struct line_traits *out, struct error *err)
{
	const struct snapshot *snapshot = scan->snapshot = member->snapshot;
	const struct extent *extent;
	int64_t batch_time;
	uint32_t length;
	uint32_t message;

	scan_segment(scan, snapshot->segments.at[snapshot_find(snapshot, number)]);

	uint32_t line = (uint32_t)(number - scan->segment->id);

	TRY(line_batch_time(member->store, scan->segment, line, &batch_time, err));
	TRY(scan_extent_of(scan, line, &extent, err));
	TRY(scan_value(scan, COLUMN_LENGTH, line, &length, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
	*out = (struct line_traits){ { (uint64_t)batch_time, length, extent->source, extent->file,
				       extent->number + line - extent->start } };
	return scan_message(scan, message, &out->message, err);
}

/*
 * 1 if the shared lines are the same. Copies that have parted differ in their latest lines, so this
 * compares the last of them, and ever fewer of those before.
 */
static int lines_agree(const struct member *member, const struct overlaps *shared,
		       struct error *err)
{
	enum { LAST_LINES = 256 };
	AUTO_SCAN ours = { 0 };
	AUTO_SCAN theirs = { 0 };
	uint64_t back = 0; /* from the last shared line */
	uint64_t passed = 0;

	for (size_t i = shared->list.len; i--; passed += shared->list.at[i].history.count) {
		const struct overlap *overlap = &shared->list.at[i];

		for (; back < passed + overlap->history.count;
		     back += back < LAST_LINES ? 1 : back) {
			uint64_t offset = passed + overlap->history.count - 1 - back;
			struct line_traits a;
			struct line_traits b;

			TRY(read_traits(&ours, member, overlap->line + offset, &a, err));
			TRY(read_traits(&theirs, overlap->history.member,
					overlap->history.line + offset, &b, err));
			if (memcmp(a.numbers, b.numbers, sizeof(a.numbers)) != 0 ||
			    !(slice_ends(a.message, b.message) || slice_ends(b.message, a.message)))
				return 0;
		}
	}
	return 1;
}

static bool names_agree(const struct history_draft *draft, const struct lookup_edits *names)
{
	vec_each(name, &names->added)
		if (name->id < draft->names.len && draft->names.at[name->id] &&
		    draft->names.at[name->id] != name->hash)
			return false;
	return true;
}

struct numbered_line {
	uint32_t file;
	uint64_t number;
};

static int find_numbered(struct scan *scan, const struct extent *extent, void *context,
			 UNUSED struct error *err)
{
	const struct numbered_line *wanted = context;
	uint64_t offset = wanted->number - extent->number;

	return extent->file == wanted->file && offset < extent->count &&
	       !snapshot_is_dead(scan->snapshot, scan->segment->id,
				 extent->start + (uint32_t)offset);
}

/* 1 if a later member has the line that took the place of a file's unfinished last one. */
static int is_replaced(const struct history_draft *draft, uint32_t id, uint32_t index,
		       const struct source_file *then, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	struct source_file now;
	int found = 0;

	for (size_t i = draft->members.len; i-- && !found;) {
		AUTO_SCAN scan = { draft->members.at[i]->snapshot };

		if (id >= scan.snapshot->source_count)
			continue;
		TRY(source_get(scan.snapshot, id, &source, err));
		if (!source.live_lines || index >= source.files.len)
			continue;
		TRY(source_file_get(scan.snapshot, &source, index, &now, err));
		if (now.bytes + now.tail_bytes > then->bytes + then->tail_bytes)
			found = source_extents(&scan, &source, find_numbered,
					       &(struct numbered_line){ index, then->tail_number },
					       err);
	}
	return found;
}

/* A last line without its LF is replaced when its file grows, and the new line has a new serial. */
static int hide_fragments(const struct history_draft *draft, const struct snapshot *own,
			  uint32_t id, struct hidden_lines *hidden, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	struct source_file file;

	TRY(source_get(own, id, &source, err));
	for (uint32_t index = 0; source.live_lines && index < source.files.len; index++) {
		TRY(source_file_get(own, &source, index, &file, err));

		int replaced = source_file_has_tail(own, &file)
				       ? is_replaced(draft, id, index, &file, err)
				       : 0;

		TRY(replaced);
		if (replaced)
			hide_lines(hidden, file.tail_line, 1, true);
	}
	return 0;
}

/* 1 if the member is of this history, and has been added. */
static int try_history(struct history_draft *draft, struct member *member,
		       const struct serial_runs *runs, const struct lookup_edits *names,
		       struct error *err)
{
	AUTO_FREE struct overlaps shared = { 0 };
	AUTO_FREE struct serial_runs fresh = { 0 };
	AUTO_FREE struct hidden_lines hidden = { 0 };

	divide_runs(runs, &draft->runs, &shared, &fresh);

	int agree = names_agree(draft, names) ? lines_agree(member, &shared, err) : 0;

	if (agree <= 0)
		return agree;
	while (draft->names.len < member->snapshot->source_count)
		vec_push(&draft->names, 0);
	vec_each(name, &names->added) {
		if (name->id >= member->snapshot->source_count)
			continue;
		if (draft->names.at[name->id])
			TRY(hide_fragments(draft, member->snapshot, name->id, &hidden, err));
		draft->names.at[name->id] = name->hash;
	}
	vec_each(overlap, &shared.list)
		hide_lines(&hidden, overlap->line, overlap->history.count, false);
	snapshot_hide_lines(member->snapshot, hidden.ranges.at, hidden.ranges.len);
	vec_each(run, &fresh.list)
		vec_push(&draft->runs.list, *run);
	vec_sort(&draft->runs.list, by_serial);
	vec_push(&draft->members, member);
	return 1;
}

/* The drafts from `first` on have the member's lineage. An empty one takes any member. */
static int place_member(struct history_drafts *drafts, size_t first, struct member *member,
			struct error *err)
{
	AUTO_FREE struct serial_runs runs = { 0 };
	AUTO_FREE struct lookup_edits names = { 0 };
	int placed = 0;

	TRY(list_runs(member, &runs, err));
	TRY(lookup_entries(member->snapshot, BY_NAME, &names, err));
	for (size_t i = first; !placed; i++) {
		if (i == drafts->list.len)
			vec_push(&drafts->list, (struct history_draft){ 0 });
		placed = try_history(&drafts->list.at[i], member, &runs, &names, err);
	}
	return MIN(placed, 0);
}

static uint64_t lineage_of(const struct member *member)
{
	return store_lineage(member->store);
}

/* Of two copies of a line, the one that comes first here is shown. */
static int latest_first(const void *left, const void *right)
{
	const struct member *a = *(struct member *const *)left;
	const struct member *b = *(struct member *const *)right;
	int order = COMPARE(lineage_of(a), lineage_of(b));

	if (!order)
		order = COMPARE(b->snapshot->next_serial, a->snapshot->next_serial);
	if (!order)
		order = COMPARE(b->snapshot->reread_time, a->snapshot->reread_time);
	if (!order)
		order = COMPARE(a->store->sealed, b->store->sealed);
	return order ? order : COMPARE(b, a);
}

static const struct member *first_by_name(const struct history_draft *draft)
{
	const struct member *first = *draft->members.at;

	vec_each(member, &draft->members)
		first = MIN(first, (const struct member *)*member);
	return first;
}

static int compare_drafts(const void *a, const void *b)
{
	return COMPARE(first_by_name(a), first_by_name(b));
}

/* A history stands where its first member by name stood. */
static void arrange(struct store_union *u, struct history_drafts *drafts)
{
	struct member *members = xcalloc(u->members.len, sizeof(*members));
	struct member *next = members;

	vec_sort(&drafts->list, compare_drafts);
	vec_each(draft, &drafts->list) {
		vec_push(&u->histories, (struct store_history){ next, draft->members.len });
		for (size_t i = draft->members.len; i--; next++) {
			*next = *draft->members.at[i];
			next->history = (uint32_t)u->histories.len - 1;
		}
	}
	free(u->members.at);
	u->members.at = members;
	u->members.cap = u->members.len;
}

int group_members(struct store_union *u, struct error *err)
{
	AUTO(drafts_release) struct history_drafts drafts = { 0 };
	AUTO_FREE VEC(struct member *) order = { 0 };
	size_t first = 0;

	vec_each(member, &u->members)
		vec_push(&order, member);
	vec_sort(&order, latest_first);
	for (size_t i = 0; i < order.len; i++) {
		uint64_t lineage = lineage_of(order.at[i]);
		bool follows = i && lineage_of(order.at[i - 1]) == lineage;

		first = follows ? first : drafts.list.len;
		if (follows || (i + 1 < order.len && lineage_of(order.at[i + 1]) == lineage)) {
			TRY(place_member(&drafts, first, order.at[i], err));
		} else {
			vec_push(&drafts.list, (struct history_draft){ 0 });
			vec_push(&vec_last(&drafts.list)->members, order.at[i]);
		}
	}
	arrange(u, &drafts);
	return 0;
}

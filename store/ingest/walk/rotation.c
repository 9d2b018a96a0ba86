/* Which files are rotations of one source, and which of them is the oldest. */
#include "ingest/walk/listing.h"

#include <sys/stat.h>

#include "ingest/decode/codec.h"
#include "parse/time/epoch.h"
#include "parse/time/iso.h"

struct grouping {
	struct listing *listing;
	const struct interner *members;
	const struct input_visitor *visitor;
	/* The last plain name asked about: neighbours in a listing mostly ask the same. */
	struct buf asked;
	bool answer;
};

#define DATE_SEPARATORS "-_.:T"

/* YYYYMMDD, which sorts as the days do. */
static uint32_t day_number(struct civil day)
{
	return (uint32_t)(day.year * 10000 + day.month * 100 + day.day);
}

/* Whether it is nothing, or digits with separators before them: the time of day, or a count. */
static bool may_follow_date(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!is_digit(text.ptr[i]) &&
		    (i + 1 == text.len || !slice_has(S(DATE_SEPARATORS), text.ptr[i])))
			return false;
	return true;
}

/*
 * The day_number() of a date such as 20261225, 2026122512, 2026-12-25_12-00, 20261225-1798200000 or
 * 2026-12. Returns 0 for any other text.
 */
static uint32_t date_of(struct slice text)
{
	struct civil day = { .day = 1 };
	enum iso_field last = iso_take_date(&text, DATE_SEPARATORS, true, &day);
	bool whole = last == ISO_DAY ? may_follow_date(text) : last == ISO_MONTH && !text.len;

	return whole && day.year >= 1990 && day.year < 2100 && civil_is_valid(&day)
		       ? day_number(day)
		       : 0;
}

/* The same from seconds or milliseconds since 1970. */
static uint32_t date_of_epoch(struct slice text)
{
	uint64_t number;

	if ((text.len != 10 && text.len != 13) || !slice_to_u64(text, &number))
		return 0;
	return day_number(civil_from_seconds((int64_t)(number / epoch_units_per_second(number))));
}

/* Reads a suffix such as .2 or -20261225. */
static enum age age_of(struct slice suffix, uint32_t *stamp)
{
	struct slice text = slice_from(suffix, 1);
	uint64_t number;

	if (suffix.ptr[0] != '.' && suffix.ptr[0] != '-')
		return AGE_CURRENT;
	*stamp = date_of(text);
	if (!*stamp)
		*stamp = date_of_epoch(text);
	if (*stamp)
		return AGE_DATED;
	if (suffix.ptr[0] != '.' || !slice_to_u64(text, &number) || number > UINT32_MAX)
		return AGE_CURRENT;
	*stamp = UINT32_MAX - (uint32_t)number;
	return AGE_NUMBERED;
}

/* journald renames system.journal to system@ID-NUMBER-TIME.journal, with a ~ after a crash. */
static bool find_journal_rotation(struct slice path, struct listed_file *e)
{
	slice_chop(&path, S("~"));
	if (!slice_chop(&path, S(".journal")))
		return false;

	struct slice name = base_name(path);
	const char *at = name.len ? memrchr(name.ptr, '@', name.len) : NULL;

	e->stem_len = (uint32_t)(at > name.ptr ? (size_t)(at - path.ptr) : path.len);
	e->age = at > name.ptr ? AGE_DATED : AGE_CURRENT;
	e->stamp = at > name.ptr ? e->mtime_s : 0;
	return name.len;
}

bool may_be_rotation(struct slice name, struct slice stem)
{
	uint32_t stamp;

	const char *dot = stem.len ? memrchr(stem.ptr, '.', stem.len) : NULL;

	name = without_compression_suffix(name);

	struct listed_file journal;

	if (find_journal_rotation(name, &journal))
		return slice_eq(slice_head(name, journal.stem_len), stem);
	/* With logrotate's `extension`, the suffix stands before that: x.1.log. */
	if (dot && !slice_starts(name, stem) &&
	    slice_chop(&name, slice_between(dot, slice_end(stem))))
		stem = slice_between(stem.ptr, dot);
	return slice_skip(&name, stem) && (!name.len || age_of(name, &stamp) != AGE_CURRENT);
}

static bool is_present(const struct grouping *g, const struct walk_root *origin, struct slice stem,
		       const char *suffix)
{
	AUTO_FREE char *path =
		xprintf("%s%.*s%s", g->members ? "" : origin->real, FMT(stem), suffix);
	struct stat st;

	if (g->members)
		return intern_find(g->members, slice_of(path)) != INTERN_NONE;
	return !stat(path, &st) && S_ISREG(st.st_mode);
}

static bool is_known(const struct input_visitor *v, const struct walk_root *origin,
		     struct slice path)
{
	AUTO_FREE char *identity = xprintf("%s%.*s", origin->real, FMT(path));

	return v->known && v->known(v->context, identity);
}

static bool has_plain_name(struct grouping *g, const struct walk_root *origin, struct slice stem)
{
	AUTO_FREE char *identity = xprintf("%s%.*s", origin->real, FMT(stem));

	if (slice_eq(buf_slice(&g->asked), slice_of(identity)))
		return g->answer;
	buf_set(&g->asked, slice_of(identity));
	g->answer = is_present(g, origin, stem, "") || is_known(g->visitor, origin, stem);
	for (const struct codec *const *c = codecs; *c && !g->answer; c++)
		g->answer = (*c)->suffix && is_present(g, origin, stem, (*c)->suffix);
	return g->answer;
}

static bool is_pattern(const struct input_visitor *v, struct slice file_name)
{
	AUTO_FREE char *name = slice_dup(file_name);

	return v->is_pattern && v->is_pattern(v->context, name);
}

static void find_rotation(struct grouping *g, struct listed_file *e)
{
	const struct walk_root *origin = entry_origin(g->listing, e);
	struct slice path = without_compression_suffix(entry_stem(g->listing, e));
	struct slice file_name = base_name(path);

	if (find_journal_rotation(path, e))
		return;
	e->stem_len = (uint32_t)path.len;
	for (size_t cut = path.len - file_name.len + 1; cut < path.len; cut++) {
		struct slice stem = slice_head(path, cut);
		uint32_t stamp;
		enum age age = age_of(slice_from(path, cut), &stamp);

		if (age == AGE_CURRENT ||
		    !(slice_ends(stem, S(".log")) || has_plain_name(g, origin, stem)))
			continue;
		/* A dated file that was stored before its plain name appeared stays apart. */
		if (!is_pattern(g->visitor, file_name) &&
		    !(age == AGE_DATED && is_known(g->visitor, origin, path))) {
			e->stem_len = (uint32_t)cut;
			e->age = (uint8_t)age;
			e->stamp = stamp;
		}
		return;
	}
}

/* Orders by the text of the identity, without building it. */
static int compare_identities(const void *left, const void *right, void *listing)
{
	const struct listed_file *a = left, *b = right;
	struct slice x = slice_of(entry_origin(listing, a)->real), x_next = entry_stem(listing, a);
	struct slice y = slice_of(entry_origin(listing, b)->real), y_next = entry_stem(listing, b);

	for (;;) {
		if (!x.len) {
			x = x_next;
			x_next.len = 0;
		}
		if (!y.len) {
			y = y_next;
			y_next.len = 0;
		}
		size_t n = MIN(x.len, y.len);
		int order = n ? memcmp(x.ptr, y.ptr, n) : COMPARE(x.len, y.len);

		if (order || !n)
			return order;
		x = slice_from(x, n);
		y = slice_from(y, n);
	}
}

/* Within one day the rest of the suffix decides, and a compressed file precedes its plain twin. */
static int compare_suffixes(const struct listing *l, const struct listed_file *a,
			    const struct listed_file *b)
{
	struct slice x = slice_of(entry_path(l, a)), y = slice_of(entry_path(l, b));
	struct slice x_plain = without_compression_suffix(x),
		     y_plain = without_compression_suffix(y);
	AUTO_FREE char *x_suffix = slice_dup(slice_from(x_plain, a->stem_len));
	AUTO_FREE char *y_suffix = slice_dup(slice_from(y_plain, b->stem_len));
	int order = strverscmp(x_suffix, y_suffix);

	return order ? order : COMPARE(x_plain.len == x.len, y_plain.len == y.len);
}

static int compare_ages(const void *left, const void *right, void *listing)
{
	const struct listed_file *a = left, *b = right;

	if (a->source != b->source)
		return COMPARE(a->source, b->source);
	if (a->age != b->age)
		return COMPARE(a->age, b->age);
	if (a->stamp != b->stamp)
		return COMPARE(a->stamp, b->stamp);
	int order = compare_suffixes(listing, a, b);

	return order ? order : COMPARE(a->position, b->position);
}

/*
 * Where logrotate's settings changed, a source has both dated and numbered files. The dated ones
 * come first, unless their mtimes are later by more than a copy would take.
 */
static void join_source(struct listed_file *files, size_t count)
{
	enum { COPY_S = 600 };
	uint32_t first = UINT32_MAX;
	int64_t newest[AGE_CURRENT + 1] = { 0 };

	for (size_t i = 0; i < count; i++) {
		first = MIN(first, files[i].position);
		newest[files[i].age] = MAX(newest[files[i].age], files[i].mtime_s);
	}
	bool swap = newest[AGE_DATED] > newest[AGE_NUMBERED] + COPY_S;

	for (size_t i = 0; i < count; i++) {
		files[i].source = first;
		if (swap && files[i].age != AGE_CURRENT)
			files[i].age = files[i].age == AGE_DATED ? AGE_NUMBERED : AGE_DATED;
	}
}

void listing_order(struct listing *l, const struct interner *members,
		   const struct input_visitor *visitor)
{
	struct grouping g = { l, members, visitor };
	struct listed_file *all = l->entries.at;
	size_t count = l->entries.len;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		if (!entry_origin(l, &all[i])->is_pipe)
			find_rotation(&g, &all[i]);
	buf_release(&g.asked);
	qsort_r(all, count, sizeof(*all), compare_identities, l);
	for (size_t start = 0, end = 1; start < count; start = end++) {
		while (end < count && !compare_identities(&all[start], &all[end], l))
			end++;
		join_source(all + start, end - start);
	}
	qsort_r(all, count, sizeof(*all), compare_ages, l);
}

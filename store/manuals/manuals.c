#include "manuals/manuals.h"

#include "db/catalog/source.h"
#include "facts/facts.h"

void manuals_release(struct manuals *manuals)
{
	vec_each(part, &manuals->parts) {
		free(part->name);
		free(part->identity);
	}
	vec_release(&manuals->parts);
	vec_release(&manuals->all);
}

/* A pipe's name may have no directory, and is then a manual by itself. */
static struct slice directory_of(const struct manual_part *part)
{
	const char *slash = strrchr(part->identity, '/');

	return slash ? slice_between(part->identity, slash + 1) : slice_of(part->identity);
}

static int compare_parts(const void *a, const void *b)
{
	const struct manual_part *x = a;
	const struct manual_part *y = b;
	int order = slice_compare(directory_of(x), directory_of(y));

	return order ? order : strverscmp(x->identity, y->identity);
}

static int compare_manuals(const void *a, const void *b)
{
	return strcmp(((const struct manual *)a)->name, ((const struct manual *)b)->name);
}

static int add_part(const struct snapshot *snapshot, struct manuals *m, const struct fact *start,
		    struct error *err)
{
	struct wire key = { slice_from(start->key, 1) };
	struct manual_part part = { (uint32_t)get_fixed(&key, 4) };
	struct slice table = get_text(&key);
	AUTO_SOURCE source = { 0 };

	part.table = table.len ? (enum manual_table)table.ptr[0] : MANUAL_NONE;
	part.since = start->segment->id + start->line;
	if (m->parts.len && vec_last(&m->parts)->source == part.source &&
	    vec_last(&m->parts)->table == part.table) {
		/* A file that was written anew numbers its pages anew. What was piped adds up. */
		if (*vec_last(&m->parts)->identity == '/')
			vec_last(&m->parts)->since = part.since;
		return 0;
	}
	TRY(source_get(snapshot, part.source, &source, err));
	part.name = TAKE(source.name);
	part.identity = TAKE(source.identity);
	vec_push(&m->parts, part);
	return 0;
}

static void group_parts(const struct snapshot *snapshot, struct manuals *m)
{
	vec_sort(&m->parts, compare_parts);
	for (size_t i = 0; i < m->parts.len;) {
		struct manual manual = { snapshot, .parts = &m->parts.at[i] };
		struct slice directory = directory_of(manual.parts);

		for (; i < m->parts.len && slice_eq(directory_of(&m->parts.at[i]), directory);
		     i++) {
			if (!manual.name && m->parts.at[i].table == MANUAL_STEMS)
				manual.name = m->parts.at[i].name;
			manual.unstemmed |= m->parts.at[i].table == MANUAL_UNSTEMMED;
			manual.count++;
		}
		if (manual.name)
			vec_push(&m->all, manual);
	}
	vec_sort(&m->all, compare_manuals);
}

int manuals_load(const struct snapshot *snapshot, struct manuals *out, struct error *err)
{
	const struct slice prefix = { &(const char){ MANUAL_STARTS }, 1 };
	AUTO(facts_close_p)
	struct facts *starts = facts_open(snapshot, FACT_MANUAL, prefix, prefix);
	struct fact start;
	int found;

	while ((found = facts_next(starts, &start, err)) > 0)
		TRY(add_part(snapshot, out, &start, err));
	TRY(found);
	group_parts(snapshot, out);
	return 0;
}

static int part_get(const struct snapshot *snapshot, const struct manual_part *part,
		    struct slice key, struct buf *value, struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_MANUAL, key, key);
	struct fact fact;
	bool any = false;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (fact.segment->id + fact.line < part->since)
			continue;
		buf_set(value, fact.value);
		any = true;
	}
	return found < 0 ? found : any;
}

int manual_get(const struct manual *manual, enum manual_table table, struct slice key,
	       struct buf *value, struct error *err)
{
	AUTO_BUF whole = { 0 };
	int found = 0;

	value->len = 0;
	for (size_t i = manual->count; !found && i--;) {
		if (manual->parts[i].table != table)
			continue;
		manual_key(&whole, table, manual->parts[i].source, key);
		found = part_get(manual->snapshot, &manual->parts[i], buf_slice(&whole), value,
				 err);
	}
	return found;
}

static struct slice take_field(struct slice *fields)
{
	const char *end = slice_find(*fields, S("@@@"));
	struct slice field = end ? slice_between(fields->ptr, end) : *fields;

	*fields = slice_from(*fields, field.len + strlen("@@@"));
	return slice_trim(field);
}

int manual_title(const struct manual *manual, uint64_t page, struct buf *title, struct error *err)
{
	AUTO_BUF key = { 0 };
	AUTO_BUF info = { 0 };

	buf_add_decimal(&key, page);
	TRY(manual_get(manual, MANUAL_TITLES, buf_slice(&key), &info, err));

	struct slice fields = info.len ? buf_slice(&info) : S("");
	struct slice path = take_field(&fields);
	struct slice given = take_field(&fields);

	/* An indexer writes "null" for a page without a title. */
	buf_set(title, given.len && !slice_eq(given, S("null")) ? given : path);
	return title->len ? 0 : manual_get(manual, MANUAL_PATHS, buf_slice(&key), title, err);
}

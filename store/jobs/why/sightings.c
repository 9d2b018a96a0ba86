#include "jobs/why/sightings.h"

#include <inttypes.h>

#include "db/snapshot/cached.h"

static struct query *query_for(int sought)
{
	if (sought == SOUGHT_NODE_STATES)
		return query_or(query_or(query_token(S("reason")), query_token(S("responding"))),
				query_token(S("rebooted")));
	return sought == SOUGHT_FATAL_XIDS ? fatal_xid_query() : node_fault_query(sought);
}

static void fault_sightings_free(void *object)
{
	vec_release(&((struct fault_sightings *)object)->list);
	free(object);
}

static int time_order(const void *a, const void *b)
{
	return COMPARE(((const struct fault_sighting *)a)->time,
		       ((const struct fault_sighting *)b)->time);
}

static int look(struct scan *scan, int sought, struct fault_sightings *found, struct error *err)
{
	AUTO_DROP struct query *query = query_for(sought);
	AUTO(search_release) struct search search = { query };
	struct lineset set;

	lineset_all(&set, scan->segment);

	int any = search_keep(&search, scan, &set, err);

	if (any <= 0)
		return any;
	lineset_each(line, &set) {
		struct fault_sighting sighting = { .line = line };

		TRY(scan_time(scan, line, &sighting.time, err));
		TRY(scan_value(scan, COLUMN_HOST, line, &sighting.host, err));
		vec_push(&found->list, sighting);
	}
	vec_sort(&found->list, time_order);
	return 0;
}

int fault_sightings_in(struct scan *scan, const struct segment *segment, int sought,
		       struct fault_sightings **out, struct error *err)
{
	AUTO_CACHED place = cached_at(scan->snapshot->store, CACHED_FAULT_SIGHTINGS,
				      "%" PRIx64 " %" PRIx64 " %x %x", segment->salt, segment->id,
				      segment->lines, sought);
	AUTO_DROP struct fault_sightings *found = cached_get(&place);

	if (!found) {
		found = NEW(struct fault_sightings);
		shared_init(&found->shared, fault_sightings_free);
		scan_segment(scan, segment);
		TRY(look(scan, sought, found, err));
		cached_put(&place, found,
			   sizeof(*found) + found->list.cap * sizeof(struct fault_sighting));
	}
	*out = TAKE(found);
	return 0;
}

#include "nodes/sightings.h"

#include "base/hostlist.h"
#include "facts/facts.h"
#include "jobs/author.h"
#include "query/group_counts.h"

/* The versions of one listing. A node that the next version lacks is back in service. */
struct listing_series {
	struct sighting latest; /* the start of the latest version */
	struct interner earlier_nodes, nodes;
};

struct sighting_reader {
	struct sightings *all;
	struct author_finder authors;
	struct interner series_ids, log_sources;
	VEC(struct listing_series) series;
	struct interval closed_rows, all_rows; /* the spans of the accounting */
	uint32_t count;

	struct sighting next; /* of the report in hand */
	struct listing_series *listed_in;
};

void sightings_release(struct sightings *all)
{
	intern_release(&all->names);
	intern_release(&all->reasons);
	vec_each(list, &all->of_node)
		vec_release(list);
	vec_release(&all->of_node);
}

static void reader_release(struct sighting_reader *r)
{
	author_finder_release(&r->authors);
	intern_release(&r->series_ids);
	intern_release(&r->log_sources);
	vec_each(series, &r->series) {
		intern_release(&series->earlier_nodes);
		intern_release(&series->nodes);
	}
	vec_release(&r->series);
}

static bool is_same_snapshot(const struct sighting *a, const struct sighting *b)
{
	return a->witness >= WITNESS_SNAPSHOT && a->witness == b->witness && a->kind == b->kind &&
	       a->out == b->out && a->reason == b->reason &&
	       (a->kind == REPORT_UP || (a->since == b->since && a->since != TIME_NONE));
}

/* Of many snapshots in a row that show the same, the first and the last say it all. */
static void add(struct sighting_reader *r, struct slice name, struct sighting sighting)
{
	uint32_t node = intern(&r->all->names, host_short_name(name));

	if (node == r->all->of_node.len)
		vec_push(&r->all->of_node, (struct sighting_list){ 0 });

	struct sighting_list *list = &r->all->of_node.at[node];

	if (sighting.kind == REPORT_NAMED)
		return;
	if (list->len > 1 && is_same_snapshot(vec_last(list), &sighting) &&
	    is_same_snapshot(vec_last(list) - 1, &sighting))
		list->len--;
	sighting.order = r->count++;
	vec_push(list, sighting);
}

static int add_node(struct slice name, void *context, UNUSED struct error *err)
{
	struct sighting_reader *r = context;

	add(r, name, r->next);
	if (r->listed_in)
		intern(&r->listed_in->nodes, name);
	if (r->next.until != TIME_NONE && r->next.kind == REPORT_OUT)
		add(r, name,
		    (struct sighting){ r->next.until, TIME_NONE, TIME_NONE, r->next.line,
				       .kind = REPORT_UP, .witness = WITNESS_ACCOUNTING });
	return 0;
}

static void end_listing(struct sighting_reader *r, struct listing_series *series)
{
	struct sighting back = series->latest;

	back.kind = REPORT_UP;
	for (uint32_t i = 0; i < intern_count(&series->earlier_nodes); i++)
		if (intern_find(&series->nodes, intern_text(&series->earlier_nodes, i)) ==
		    INTERN_NONE)
			add(r, intern_text(&series->earlier_nodes, i), back);
	intern_release(&series->earlier_nodes);
	series->earlier_nodes = series->nodes;
	series->nodes = (struct interner){ 0 };
}

static struct listing_series *series_numbered(struct sighting_reader *r, uint32_t number)
{
	uint32_t id = intern(&r->series_ids, (struct slice){ (char *)&number, sizeof(number) });

	if (id == r->series.len)
		vec_push(&r->series, (struct listing_series){ 0 });
	return &r->series.at[id];
}

static void note_times(struct sighting_reader *r, const struct node_report *report, uint32_t source)
{
	if (report->witness != WITNESS_UNDATED)
		r->all->latest = MAX(r->all->latest, MAX(report->time, report->end));
	if (report->witness == WITNESS_LOG)
		intern(&r->log_sources, (struct slice){ (char *)&source, sizeof(source) });
	if (report->witness != WITNESS_ACCOUNTING)
		return;
	time_span_add(&r->all_rows.first, &r->all_rows.last, report->time);
	if (report->end != TIME_NONE)
		time_span_add(&r->closed_rows.first, &r->closed_rows.last, report->time);
}

static int read_report(struct sighting_reader *r, const struct fact *fact, struct error *err)
{
	uint64_t line = fact->segment->id + fact->line;
	struct node_report report;
	struct author author;
	struct error ignored; /* its reader has checked the list */

	if (!node_report_decode(fact->key, fact->value, &report))
		return segment_damaged(r->authors.snapshot->store, fact->segment, err);
	TRY(author_of(&r->authors, line, &author, err));
	if (!author.is_site) {
		r->all->untrusted += report.nodes.len > 0;
		return 0;
	}
	note_times(r, &report, author.source);
	r->next = (struct sighting){ report.time,
				     report.since,
				     report.end,
				     line,
				     .reason = intern(&r->all->reasons, report.reason),
				     .kind = (uint8_t)report.kind,
				     .witness = (uint8_t)report.witness,
				     .out = (uint8_t)report.out,
				     .reason_yields = report.reason_yields };
	r->listed_in = report.series ? series_numbered(r, report.series) : NULL;
	if (report.kind == REPORT_LISTING && r->listed_in) {
		end_listing(r, r->listed_in);
		r->listed_in->latest = r->next;
		r->all->has_listing = true;
	} else if (report.nodes.len) {
		hostlist_each(report.nodes, add_node, r, &ignored);
	}
	return 0;
}

/* A log that has reports watches the nodes from its first line to its last. */
static int watch_log(struct sightings *all, const struct snapshot *snapshot, uint32_t source,
		     struct error *err)
{
	AUTO_BUF name = { 0 };
	AUTO_DROP struct query *query = NULL;
	AUTO_DROP struct selection *lines = NULL;
	struct group_count total;

	TRY(source_name(snapshot, source, &name, err));
	TRY(query_source(snapshot, buf_slice(&name), &query, err));
	TRY(selection_run(query, snapshot, NULL, &lines, err));
	TRY(group_counts_total(lines, &total, err));
	time_span_add(&all->watched.first, &all->watched.last, total.first);
	time_span_add(&all->watched.first, &all->watched.last, total.last);
	return 0;
}

/* sacctmgr also prints the rows that began long before the period that it was asked for. */
static int settle_watch(struct sighting_reader *r, const struct snapshot *snapshot,
			struct error *err)
{
	struct sightings *all = r->all;

	all->watched = r->closed_rows.first != TIME_NONE || intern_count(&r->log_sources)
			       ? r->closed_rows
			       : r->all_rows;
	for (uint32_t i = 0, source; i < intern_count(&r->log_sources); i++) {
		memcpy(&source, intern_text(&r->log_sources, i).ptr, sizeof(source));
		TRY(watch_log(all, snapshot, source, err));
	}
	all->latest = MAX(all->latest, all->watched.last);
	if (all->watched.first != TIME_NONE)
		all->watched.last = all->latest;
	return 0;
}

int sightings_read(struct sightings *all, const struct snapshot *snapshot, struct error *err)
{
	const struct interval never = { TIME_NONE, TIME_NONE };
	AUTO(reader_release)
	struct sighting_reader r = { all, { snapshot }, .closed_rows = never, .all_rows = never };
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_NODE, S(""), S(""));
	struct fact fact;
	int found;

	all->latest = TIME_NONE;
	intern(&all->reasons, S(""));
	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY(read_report(&r, &fact, err));
	TRY(found);
	vec_each(series, &r.series)
		end_listing(&r, series);
	return settle_watch(&r, snapshot, err);
}

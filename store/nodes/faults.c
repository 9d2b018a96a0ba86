#include "nodes/faults.h"

#include "base/hostlist.h"
#include "base/wire.h"
#include "jobs/author.h"
#include "jobs/why/job_line_set.h"
#include "query/host_query.h"
#include "query/selection.h"

/*
 * A key in the sorter has the node, kind and code, which together make a row of the table. Then
 * come the second, or 0 without a time, and the source.
 */
enum { NODE_BYTES = 4, CODE_BYTES = 4, ROW_BYTES = NODE_BYTES + 1 + CODE_BYTES };
enum { SECOND_BYTES = 4, SOURCE_ID_BYTES = 4 };

struct fault_search {
	struct node_survey *survey;
	struct sorter *sorter;
	struct scan scan;
	struct author_finder authors;
	struct buf text, key, value;
};

void fault_lines_release(struct fault_lines *lines)
{
	if (lines->sorter)
		sorter_free(lines->sorter);
}

/* Whether it is a fault of the hardware that calls for a repair, and not the work of a job. */
static bool fault_is_grave(const struct node_fault *fault)
{
	if (fault->kind == FAULT_XID || fault->kind == FAULT_SXID)
		return fault->xid_class == XID_FATAL;
	return fault->kind == FAULT_PANIC || fault->kind == FAULT_UNCORRECTED ||
	       fault->kind == FAULT_MACHINE_CHECK;
}

static void fault_search_release(struct fault_search *s)
{
	scan_release(&s->scan);
	author_finder_release(&s->authors);
	buf_release(&s->text);
	buf_release(&s->key);
	buf_release(&s->value);
}

/* Narrows the query to the filter's hosts and times, unless it has no step about them. */
static struct query *narrowed(struct query *query, const struct node_survey *survey,
			      const struct snapshot *snapshot, const struct filter *filter)
{
	const struct interner *hosts = &snapshot->hosts->names;
	AUTO_FREE uint8_t *wanted = xcalloc(intern_count(hosts), 1);
	struct query *times = NULL;
	bool names_hosts = false;
	bool names_times = false;

	filter_each(step, filter) {
		names_hosts |= step->subject == SUBJECT_HOST;
		names_times |= step->subject == SUBJECT_TIME;
	}
	for (uint32_t host = 1; names_hosts && host < intern_count(hosts); host++)
		wanted[host] = filter_admits(filter, SUBJECT_HOST,
					     host_short_name(intern_text(hosts, host)));
	if (names_hosts)
		query = query_and(query, query_hosts(wanted, intern_count(hosts)));
	for (size_t i = 0; names_times && i < survey->times.len; i++) {
		struct query *one = query_time(survey->times.at[i]);

		times = times ? query_or(times, one) : one;
	}
	return names_times ? query_and(query, times ? times : query_listed_lines(NULL, 0)) : query;
}

/* The reason that a node is drained for, such as "ECC errors", is no new fault. */
static bool is_a_reason(struct slice text)
{
	return slice_find(text, S(" reason set to")) || slice_find(text, S(" with reason:"));
}

/* 1 if the line comes from the node's own kernel or drivers, in one of the site's files. */
static int is_trusted(struct fault_search *s, uint32_t line, struct author *author,
		      struct error *err)
{
	uint64_t number = s->scan.segment->id + line;

	TRY(author_of(&s->authors, number, author, err));
	if (!author->is_site || is_a_reason(buf_slice(&s->text)))
		return 0;

	int is_jobs = job_line_set_has(s->scan.snapshot, number, err);

	TRY(is_jobs);
	return is_jobs ? 0 : node_fault_is_reported(&s->scan, line, buf_slice(&s->text), err);
}

static int take_line(struct fault_search *s, uint32_t line, struct error *err)
{
	struct author author;
	uint32_t host;
	int64_t time;

	s->text.len = s->key.len = s->value.len = 0;
	TRY(scan_line(&s->scan, line, &s->text, err));

	struct node_fault fault = node_fault_of(buf_slice(&s->text));

	if (!fault.kind || fault.kind == FAULT_SHUTDOWN || fault.is_detail)
		return 0;

	int trusted = is_trusted(s, line, &author, err);

	if (trusted <= 0)
		return trusted;
	TRY(scan_value(&s->scan, COLUMN_HOST, line, &host, err));
	TRY(scan_time(&s->scan, line, &time, err));
	survey_include(s->survey, (struct interval){ time, time });
	put_fixed(&s->key,
		  survey_node(s->survey, intern_text(&s->scan.snapshot->hosts->names, host)),
		  NODE_BYTES);
	put_fixed(&s->key, fault.kind, 1);
	put_fixed(&s->key, fault.code, CODE_BYTES);
	put_fixed(&s->key, time == TIME_NONE ? 0 : (uint64_t)time / MICROS, SECOND_BYTES);
	put_fixed(&s->key, author.source, SOURCE_ID_BYTES);
	put_int(&s->value, time);
	put_uint(&s->value, s->scan.segment->id + line);
	put_uint(&s->value, fault.xid_class);
	return sorter_add(s->sorter, buf_slice(&s->key), buf_slice(&s->value), err);
}

int fault_lines_find(struct fault_lines *lines, struct node_survey *survey,
		     const struct snapshot *snapshot, const struct filter *filter,
		     struct error *err)
{
	AUTO_DROP struct query *query =
		narrowed(node_fault_query(FAULT_NONE), survey, snapshot, filter);
	AUTO_DROP struct selection *selection = NULL;
	AUTO(fault_search_release)
	struct fault_search s = {
		survey, lines->sorter = sorter_new(SORTER_MEMORY), { snapshot }, { snapshot }
	};
	struct lineset set;

	TRY(selection_run(query, snapshot, NULL, &selection, err));
	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &s.scan, &set, err));
		lineset_each(line, &set)
			TRY(take_line(&s, line, err));
	}
	return 0;
}

/*
 * syslog and kern.log may both have the same line. So for each second, only the source with the
 * most lines counts.
 */
struct fault_tally {
	struct buf key; /* of the line before */
	uint64_t in_source, in_second;
};

static void count_line(struct fault_tally *tally, struct node_survey *survey, struct slice key,
		       struct wire value)
{
	size_t common = slice_common_prefix(key, buf_slice(&tally->key));
	struct wire parts = { key };
	struct surveyed_node *node = &survey->nodes.at[get_fixed(&parts, NODE_BYTES)];
	struct node_fault fault = { (enum fault_kind)get_fixed(&parts, 1) };
	int64_t time = get_int(&value);
	uint64_t line = get_uint(&value);
	enum xid_class xid_class = (enum xid_class)get_uint(&value);

	fault.code = (uint32_t)get_fixed(&parts, CODE_BYTES);
	if (common < ROW_BYTES)
		vec_push(&survey->faults,
			 (struct fault_row){ node->name, fault, 0, TIME_NONE, TIME_NONE, line });

	struct fault_row *row = vec_last(&survey->faults);

	row->fault.xid_class = MAX(row->fault.xid_class, xid_class);
	if (time != TIME_NONE && (row->first == TIME_NONE || time < row->first))
		row->line = line;
	time_span_add(&row->first, &row->last, time);
	survey_mark(survey, &node->fault_slots, time);
	tally->in_source = common == key.len ? tally->in_source + 1 : 1;
	tally->in_second = common < ROW_BYTES + SECOND_BYTES ? 0 : tally->in_second;
	if (tally->in_source > tally->in_second) {
		tally->in_second++;
		row->events++;
	}
	buf_set(&tally->key, key);
}

static int fault_order(const void *left, const void *right)
{
	const struct fault_row *a = left;
	const struct fault_row *b = right;
	int order = hostlist_compare(a->node, b->node);

	if (!order)
		order = strcmp(fault_kind_name(a->fault.kind), fault_kind_name(b->fault.kind));
	return order ? order : COMPARE(a->fault.code, b->fault.code);
}

static void sum_up(struct node_survey *survey)
{
	vec_sort(&survey->faults, fault_order);
	vec_each(row, &survey->faults) {
		struct surveyed_node *node =
			&survey->nodes.at[intern_find(&survey->names, row->node)];
		const struct fault_row *worst = node->worst_fault;
		bool is_grave = fault_is_grave(&row->fault);

		node->faults += row->events;
		node->grave_faults += is_grave ? row->events : 0;
		if (!worst ||
		    (is_grave == fault_is_grave(&worst->fault) ? row->events > worst->events
							       : is_grave))
			node->worst_fault = row;
	}
}

int fault_lines_count(struct fault_lines *lines, struct node_survey *survey, struct error *err)
{
	AUTO_FREE struct fault_tally tally = { 0 };
	struct slice key;
	struct slice value;
	int found;

	while ((found = sorter_next(lines->sorter, &key, &value, err)) > 0)
		count_line(&tally, survey, key, (struct wire){ value });
	TRY(found);
	sum_up(survey);
	return 0;
}

#include "jobs/why/ranks.h"

#include "base/hostlist.h"
#include "jobs/why/log_patterns.h"

enum { MOST_RANKS = 1 << 18, RESTART_LINES = 200 };

void ranks_release(struct rank_table *table)
{
	vec_release(&table->ranks);
	intern_release(&table->nodes);
}

static int add_node(struct slice name, void *nodes, UNUSED struct error *err)
{
	intern(nodes, host_short_name(name));
	return 0;
}

static uint32_t count_nodes(struct rank_table *table)
{
	struct error malformed; /* such a list names no node */

	if (!intern_count(&table->nodes))
		hostlist_each(table->attempt->texts[JOB_NODES], add_node, &table->nodes,
			      &malformed);
	return intern_count(&table->nodes);
}

/* 1 + the number of the job's node whose name starts the text, or 0. */
static uint32_t node_at(struct rank_table *table, struct slice text)
{
	size_t len = 0;

	while (len < text.len && (is_word(text.ptr[len]) || text.ptr[len] == '-'))
		len++;
	return len && count_nodes(table) ? intern_find(&table->nodes, slice_head(text, len)) + 1
					 : 0;
}

/* A name elsewhere in a line may be that of a peer or of a file. */
static uint32_t node_in_line(struct rank_table *table, const struct printed_line *line)
{
	static const char *const leads[] = { "srun: error: ", " on node ", "RUNNING AT ", "(host ",
					     "] [" };
	struct slice text = line->text;
	uint32_t node = node_at(table, line->host);

	if (slice_skip(&text, S("host "))) {
		slice_take_space(&text);
		slice_skip(&text, S(": "));
	}
	slice_skip(&text, S("["));
	node = node ? node : node_at(table, text);
	for (size_t i = 0; !node && i < COUNT_OF(leads); i++)
		node = node_at(table, word_after(line->text, leads[i]));
	return node;
}

static struct slice node_name(const struct rank_table *table, uint32_t node)
{
	return node ? intern_text(&table->nodes, node - 1) : S("");
}

struct slice ranks_host_in_line(struct rank_table *table, const struct printed_line *line)
{
	return node_name(table, node_in_line(table, line));
}

int32_t rank_in_line(const struct printed_line *line)
{
	static const char *const leads[] = {
		"[Rank ", " Rank ",         ": task ",      "process rank ", "invoked on rank ",
		" RANK ", "ERROR on proc ", "rank      : ", ": rank ",
	};
	uint64_t rank;

	for (size_t i = 0; line->rank == NO_RANK && i < COUNT_OF(leads); i++)
		if (number_after(line->text, leads[i], &rank) && rank < MOST_RANKS)
			return (int32_t)rank;
	return line->rank;
}

/* NULL for a rank that is not kept. */
static struct rank_entry *entry_of(struct rank_table *table, int64_t rank)
{
	if (rank < 0 || rank >= MOST_RANKS)
		return NULL;
	while (table->ranks.len <= (size_t)rank)
		vec_push(&table->ranks, (struct rank_entry){ 0 });
	return &table->ranks.at[rank];
}

/* `srun: error: cn02: tasks 0-2,5: Terminated` places those of them that printed anything. */
static void place_tasks(struct rank_table *table, struct slice text, uint32_t node)
{
	struct slice list = word_after(text, ": tasks ");
	uint64_t first;

	list = list.len ? list : word_after(text, ": task ");
	while (slice_take_u64(&list, &first)) {
		uint64_t last = first;

		if (slice_skip(&list, S("-")))
			slice_take_u64(&list, &last);
		for (; first <= last && first < table->ranks.len; first++)
			table->ranks.at[first].host = node;
		slice_skip(&list, S(","));
	}
}

static void place_rank(struct rank_table *table, const struct printed_line *line, int32_t rank)
{
	uint32_t node = node_in_line(table, line);
	struct rank_entry *entry;

	if (slice_starts(line->text, S("srun: "))) {
		if (node && !table->has_own_ranks)
			place_tasks(table, line->text, node);
		return;
	}
	if (slice_starts(line->text, S("host ")))
		table->reported_host = node;
	else if (slice_starts(line->text, S("rank ")))
		node = table->reported_host;
	if (node && (entry = entry_of(table, rank)))
		entry->host = node;
}

void ranks_note(struct rank_table *table, const struct output_finding *finding,
		const struct printed_line *line, struct work_done now)
{
	int32_t rank = line ? rank_in_line(line) : finding->rank;
	bool is_sruns = line && slice_starts(line->text, S("srun: "));
	bool is_error = finding->role < ROLE_TEARDOWN && !(is_sruns && table->has_own_ranks);
	struct rank_entry *entry = is_error ? entry_of(table, rank) : NULL;

	if (entry &&
	    (!entry->place.len || (!entry->is_settled &&
				   (now.lines - entry->lines_before > RESTART_LINES ||
				    (entry->role == ROLE_ERROR && finding->role == ROLE_FATAL))))) {
		*entry = (struct rank_entry){ finding->place, now.lines, entry->host,
					      (uint8_t)finding->role, (uint8_t)finding->cause };
		table->has_news = true;
	}
	if (!line)
		return;
	table->has_own_ranks |= slice_find(slice_head(line->whole, 32), S("[rank")) ||
				slice_find(line->text, S("[Rank "));
	place_rank(table, line, rank);
}

void ranks_note_work(struct rank_table *table, const struct printed_line *line)
{
	/* Programs number other things too, so only the next few ranks are believed. */
	enum { LARGEST_JUMP = 1024 };
	struct rank_entry *entry = line->rank < (int64_t)table->ranks.len + LARGEST_JUMP
					   ? entry_of(table, line->rank)
					   : NULL;

	if (entry && line->host.len)
		entry->host = node_at(table, line->host);
}

void ranks_end_file(struct rank_table *table, const struct failure *failure, uint64_t slack)
{
	if (!table->has_news)
		return;
	table->has_news = false;
	vec_each(entry, &table->ranks) {
		if (entry->is_settled || !entry->place.len)
			continue;
		if (entry->role != ROLE_FATAL && entry->role != ROLE_CONSEQUENCE)
			entry->is_settled =
				entry->lines_before + ADJACENT >= failure->root.first.lines;
		else
			entry->is_settled =
				entry->lines_before + slack >= failure->root.first.lines;
		entry->is_settled &= failure->proof != PROOF_NONE;
		if (!entry->is_settled)
			entry->place.len = 0;
	}
}

/* The count of tasks or of GPUs that the ranks which were seen fit best, or 0. */
static uint32_t recorded_count(const struct rank_table *table)
{
	const int64_t counts[] = { table->attempt->numbers[JOB_TASKS],
				   table->attempt->numbers[JOB_GPUS] };
	int64_t seen = (int64_t)table->ranks.len;

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		if (counts[i] >= seen && counts[i] <= seen + seen / 3 + 1 && seen)
			return (uint32_t)counts[i];
	return 0;
}

uint32_t ranks_count(const struct rank_table *table)
{
	return MAX(recorded_count(table), (uint32_t)table->ranks.len);
}

struct slice ranks_host_of(struct rank_table *table, int32_t rank)
{
	uint32_t count = recorded_count(table);
	uint32_t nodes = count_nodes(table);

	if (rank == NO_RANK)
		return S("");
	if ((size_t)rank < table->ranks.len && table->ranks.at[rank].host)
		return node_name(table, table->ranks.at[rank].host);
	if (nodes == 1)
		return node_name(table, 1);
	if (!nodes || (uint32_t)rank >= count || count % nodes)
		return S("");
	return node_name(table, 1 + (uint32_t)rank / (count / nodes));
}

#include "nodes/attempts.h"

#include "base/hostlist.h"
#include "job_table/job_set.h"

#define ATTEMPT_COLUMNS \
	(TIME_COLUMNS | NAMING_COLUMNS | COLUMN(TABLE_EARLIER) | COLUMN(TABLE_NODES) | \
	 COLUMN(TABLE_USER) | COLUMN(TABLE_PARTITION) | COLUMN(TABLE_NAME))

struct attempt_reader {
	struct node_attempts *attempts;
	struct node_survey *survey;
	struct interner texts[TABLE_TEXTS];
	/* For each text of the page in hand: 1 + its number in `texts`, or 0. */
	struct list_numbers numbers[TABLE_TEXTS];
	struct buf name;
	uint32_t jobs;
};

void node_attempts_release(struct node_attempts *attempts)
{
	vec_release(&attempts->all);
	vec_release(&attempts->lists);
	vec_release(&attempts->members);
	vec_each(lists, &attempts->lists_of)
		vec_release(lists);
	vec_release(&attempts->lists_of);
	free(attempts->by_list);
	vec_release(&attempts->arrays);
}

static void attempt_reader_release(struct attempt_reader *r)
{
	for (int column = 0; column < TABLE_TEXTS; column++) {
		intern_release(&r->texts[column]);
		vec_release(&r->numbers[column]);
	}
	buf_release(&r->name);
}

/* Adds a node to the newest list, unless that has it already. */
static int add_member(struct slice name, void *context, UNUSED struct error *err)
{
	struct attempt_reader *r = context;
	struct node_attempts *attempts = r->attempts;
	uint32_t node = survey_node(r->survey, name);
	uint32_t list = (uint32_t)attempts->lists.len - 1;

	r->survey->nodes.at[node].is_scheduled = r->survey->has_jobs = true;
	while (attempts->lists_of.len <= node)
		vec_push(&attempts->lists_of, (struct list_numbers){ 0 });

	struct list_numbers *lists = &attempts->lists_of.at[node];

	if (lists->len && *vec_last(lists) == list)
		return 0;
	vec_push(lists, list);
	vec_push(&attempts->members, node);
	attempts->lists.at[list].count++;
	return 0;
}

static struct slice without_digits(struct buf *room, struct slice text)
{
	room->len = 0;
	for (size_t i = 0; i < text.len; i++)
		if (!is_digit(text.ptr[i]))
			buf_addc(room, text.ptr[i]);
	return buf_slice(room);
}

/* A number for the row's text that holds over all pages. A list of nodes is expanded when new. */
static uint32_t number_of(struct attempt_reader *r, const struct job_rows *rows,
			  enum job_column column, uint32_t row)
{
	uint32_t *known = &r->numbers[column].at[rows->at[column][row]];
	struct error ignored; /* a malformed list has no members */

	if (*known)
		return *known - 1;

	struct slice text = row_text(rows, column, row);

	*known = 1 + intern(&r->texts[column],
			    column == TABLE_NAME ? without_digits(&r->name, text) : text);
	if (column == TABLE_NODES && *known > r->attempts->lists.len) {
		vec_push(&r->attempts->lists,
			 (struct node_list){ (uint32_t)r->attempts->members.len });
		if (text.len)
			hostlist_each(text, add_member, r, &ignored);
	}
	return *known - 1;
}

/* An array's tasks follow each other in the table. */
static uint32_t array_of(struct node_attempts *attempts, const struct job_rows *rows, uint32_t row)
{
	struct slice suffix = row_text(rows, TABLE_SUFFIX, row);
	uint64_t number = (uint64_t)rows->at[TABLE_NUMBER][row];

	if (!slice_starts(suffix, S("_")))
		return 0;
	if (!attempts->arrays.len || *vec_last(&attempts->arrays) != number)
		vec_push(&attempts->arrays, number);
	return (uint32_t)attempts->arrays.len;
}

static enum attempt_outcome outcome_of(int64_t state)
{
	if (state == STATE_NODE_FAIL)
		return OUTCOME_NODE_LOST;
	if (state_is_failure(state))
		return OUTCOME_FAILED;
	return state == STATE_COMPLETED ? OUTCOME_SUCCEEDED : OUTCOME_OTHER;
}

static uint32_t second_of(int64_t time)
{
	return (uint32_t)MIN(MAX(time, 0) / MICROS, UINT32_MAX);
}

/* An attempt without times counts unless some times are left out. */
static bool is_within(const struct intervals *times, struct interval ran)
{
	if (ran.last != JOB_UNKNOWN)
		return intervals_meet(times, ran);
	return times->len == 1 && times->at->first == INT64_MIN && times->at->last == INT64_MAX;
}

static void add_attempt(struct attempt_reader *r, const struct job_rows *rows, uint32_t row)
{
	struct node_attempts *attempts = r->attempts;
	const struct intervals *times = &r->survey->times;
	uint32_t list = number_of(r, rows, TABLE_NODES, row);
	int64_t began = row_began(rows, row);
	int64_t until = row_is_open(rows, row) ? attempts->heard : MAX(row_until(rows, row), began);
	struct interval ran = { began == JOB_UNKNOWN ? until : began, until };
	int64_t submit = rows->at[TABLE_SUBMIT][row];

	if (!attempts->lists.at[list].count || rows->at[TABLE_STATE][row] == STATE_PENDING ||
	    !is_within(times, ran))
		return;
	survey_include(r->survey, ran);
	vec_push(&attempts->all,
		 (struct node_attempt){
			 .job = r->jobs,
			 .list = list,
			 .submit = second_of(submit == JOB_UNKNOWN ? ran.first : submit),
			 .end = second_of(until),
			 .user = number_of(r, rows, TABLE_USER, row),
			 .partition = number_of(r, rows, TABLE_PARTITION, row),
			 .name = number_of(r, rows, TABLE_NAME, row),
			 .array = array_of(attempts, rows, row),
			 /* It counts as a failure only in the period in which it ended. */
			 .outcome = is_within(times, (struct interval){ until, until })
					    ? outcome_of(rows->at[TABLE_STATE][row])
					    : OUTCOME_OTHER,
		 });
	attempts->lists.at[list].attempts++;
}

static int add_page(struct job_scan *scan, void *context, UNUSED struct error *err)
{
	struct attempt_reader *r = context;

	for (int column = 0; column < TABLE_TEXTS; column++) {
		size_t count = scan->rows.dictionaries[column].texts.len;

		vec_reserve(&r->numbers[column], count);
		memset(r->numbers[column].at, 0, count * sizeof(uint32_t));
	}
	vec_each(last, &scan->chosen) {
		for (uint32_t row = row_first(&scan->rows, *last); row <= *last; row++)
			add_attempt(r, &scan->rows, row);
		r->jobs++;
	}
	return 0;
}

static void sort_by_list(struct node_attempts *attempts)
{
	uint32_t end = 0;

	attempts->by_list = xcalloc(attempts->all.len + 1, sizeof(*attempts->by_list));
	vec_each(list, &attempts->lists)
		list->first_attempt = end += list->attempts;
	for (size_t i = attempts->all.len; i--;)
		attempts->by_list[--attempts->lists.at[attempts->all.at[i].list].first_attempt] =
			(uint32_t)i;
}

int node_attempts_gather(struct node_attempts *attempts, struct node_survey *survey,
			 const struct snapshot *snapshot, struct error *err)
{
	AUTO(attempt_reader_release) struct attempt_reader r = { attempts, survey };
	AUTO_JOB_SET set = { snapshot };

	TRY(job_table_get(snapshot, RECORDS_ONLY, &set.table, err));
	mtime_note((struct mtime_inputs){ set.table->batch_time, true, snapshot->reread_time });
	attempts->heard = set.table->latest_time;
	TRY(job_set_each(&set, ATTEMPT_COLUMNS, add_page, &r, err));
	sort_by_list(attempts);
	return 0;
}

void node_attempts_on(const struct node_attempts *attempts, uint32_t node, struct list_numbers *out)
{
	out->len = 0;
	vec_each(number, &attempts->lists_of.at[node]) {
		const struct node_list *list = &attempts->lists.at[*number];

		for (uint32_t i = 0; i < list->attempts; i++)
			vec_push(out, attempts->by_list[list->first_attempt + i]);
	}
}

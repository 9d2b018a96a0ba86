/* jobs.tsv: a job's document is the lines that name it. */
#include "fs/views/search/bm25.h"
#include "fs/views/selection.h"
#include "job_table/joins.h"

struct job_search {
	struct bm25 *bm25;
	struct job_set all;               /* joined with all the lines that are searched */
	struct job_set stems[MOST_STEMS]; /* and with those that have each stem */
	struct buf name, title;
};

static void job_search_release(struct job_search *s)
{
	job_set_release(&s->all);
	for (size_t i = 0; i < MOST_STEMS; i++)
		job_set_release(&s->stems[i]);
	buf_release(&s->name);
	buf_release(&s->title);
}

/* As in `train (ada, FAILED)`, without what is not known. */
static void write_title(struct buf *out, const struct job_rows *rows, uint32_t row)
{
	struct slice name = row_text(rows, TABLE_NAME, row);
	struct slice user = row_text(rows, TABLE_USER, row);
	const char *state = state_name((enum job_state)rows->at[TABLE_STATE][row]);
	bool brackets = name.len && (user.len || *state);

	buf_set(out, name);
	buf_adds(out, brackets ? " (" : "");
	buf_add(out, user);
	buf_adds(out, user.len && *state ? ", " : "");
	buf_adds(out, state);
	buf_adds(out, brackets ? ")" : "");
}

static int add_documents(struct job_scan *scan, void *context, struct error *err)
{
	const uint64_t shown =
		NAMING_COLUMNS | COLUMN(TABLE_NAME) | COLUMN(TABLE_USER) | COLUMN(TABLE_STATE);
	struct job_search *s = context;

	vec_each(row, &scan->chosen) {
		struct document document = { .length = job_scan_lines(scan, *row) };
		bool matches = false;

		s->bm25->corpus.documents += document.length > 0;
		s->bm25->corpus.length += document.length;
		for (uint32_t stem = 0; stem < intern_count(&s->bm25->words->stems); stem++) {
			const uint64_t *lines = s->stems[stem].joined[scan->page];

			document.frequencies[stem] = lines ? lines[*row] : 0;
			matches |= document.frequencies[stem] > 0;
		}
		if (!matches)
			continue;
		TRY(job_rows_load(&scan->rows, scan->rows.page, shown, err));
		s->name.len = 0;
		row_add_name(&scan->rows, *row, &s->name);
		write_title(&s->title, &scan->rows, *row);
		document.id = buf_slice(&s->name);
		document.title = buf_slice(&s->title);
		TRY(bm25_add(s->bm25, &document, err));
	}
	return 0;
}

static int jobs_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_BM25 bm25 = { node->data };
	AUTO(job_search_release)
	struct job_search s = { &bm25, { node->snapshot, .with_parents = true } };
	AUTO_DROP struct selection *all = NULL;

	TRY(job_table_get(node->snapshot, RECORDS_ONLY, &s.all.table, err));
	mtime_note((struct mtime_inputs){ s.all.table->batch_time, true,
					  node->snapshot->reread_time });
	TRY(node->query ? node_selection(node, &all, err) : 0);
	TRY(all ? jobs_named(&s.all, all, err) : 0);
	for (uint32_t stem = 0; stem < intern_count(&bm25.words->stems); stem++) {
		AUTO_DROP struct selection *selection = NULL;

		s.stems[stem] = (struct job_set){ node->snapshot, shared_hold(s.all.table) };
		TRY(search_lines(node, stem, &selection, err));
		TRY(jobs_named(&s.stems[stem], selection, err));
	}
	TRY(job_set_each(&s.all, all ? 0 : COLUMN(TABLE_LINES), add_documents, &s, err));
	return bm25_write(&bm25, rendering, err);
}

const struct node_type search_jobs_file = { NODE_FILE, .render = jobs_render };

#include "db/segment/host_index.h"

#include "db/snapshot/volume.h"

/* A longer list would take about as long to search as the page itself. */
enum { LONGEST_PAGE_LIST = 192 };
enum { NEXT_GROUP = 128 };

static struct range range_of(const uint32_t *hosts, uint32_t count)
{
	uint32_t least = UINT32_MAX;
	uint32_t most = 0;

	for (uint32_t i = 0; i < count; i++) {
		least = MIN(least, hosts[i]);
		most = MAX(most, hosts[i]);
	}
	return (struct range){ least, most + 1 };
}

static size_t count_runs(const uint64_t *bits, size_t words)
{
	size_t runs = 0;

	for (size_t w = 0; w < words; w++)
		runs += (size_t)__builtin_popcountll(bits[w] & ~(bits[w] << 1));
	return runs;
}

/* Lists a page's hosts, and adds them to `all`. `own` is as long, and is zero before and after. */
static void list_page(struct buf *list, const uint32_t *hosts, uint32_t count, uint64_t *own,
		      uint64_t *all)
{
	struct range range = range_of(hosts, count);
	size_t words = (range.end + 63) / 64;

	for (uint32_t i = 0; i < count; i++)
		own[hosts[i] / 64] |= (uint64_t)1 << hosts[i] % 64;
	list->len = 0;
	if (count_runs(own, words) <= LONGEST_PAGE_LIST)
		put_bitmap_runs(list, own, words);
	if (!list->len || list->len > LONGEST_PAGE_LIST) {
		list->len = 0;
		put_run(list, &(uint32_t){ 0 }, range);
	}
	for (size_t w = range.start / 64; w < words; w++) {
		all[w] |= own[w];
		own[w] = 0;
	}
}

void host_index_write(struct chunk_writer *out, const uint32_t *hosts)
{
	const struct segment *segment = &out->segment;
	struct range range = range_of(hosts, segment->lines);
	size_t words = (range.end + 63) / 64;
	AUTO_FREE uint64_t *all = xcalloc(2 * words, sizeof(*all));
	AUTO_BUF list = { 0 };
	AUTO_BUF lists = { 0 };

	for (uint32_t page = 0; page < segment_pages(segment); page++) {
		list_page(&list, hosts + (size_t)page * PAGE_LINES,
			  segment_page_lines(segment, page), all + words, all);
		put_text(&lists, buf_slice(&list));
	}
	list.len = 0;
	put_bitmap_runs(&list, all, words);
	chunk_add(out, SECTION_HOSTS, buf_slice(&list), false);
	chunk_end_section(out, SECTION_HOSTS);
	if (segment_pages(segment) > 1 && range.end - range.start > 1)
		chunk_add(out, SECTION_PAGE_HOSTS, buf_slice(&lists), true);
	chunk_end_section(out, SECTION_PAGE_HOSTS);
}

static int damaged(const struct scan *scan, struct error *err)
{
	return segment_damaged(scan->snapshot->store, scan->segment, err);
}

int scan_hosts(struct scan *scan, struct wire *runs, struct error *err)
{
	const uint32_t *map = scan_host_map(scan);

	TRY(scan_chunk(scan, SECTION_HOSTS, 0, runs, err));
	if (!map)
		return 0;

	size_t words = scan->snapshot->host_count / 64 + 1;
	AUTO_FREE uint64_t *present = xcalloc(words, sizeof(*present));

	for (struct range run = { 0 }; get_run(runs, &run, scan_own_snapshot(scan)->host_count);)
		for (uint32_t id = run.start; id < run.end; id++)
			present[map[id] / 64] |= (uint64_t)1 << map[id] % 64;
	if (runs->bad)
		return damaged(scan, err);
	scan->chunk.len = 0;
	put_bitmap_runs(&scan->chunk, present, words);
	*runs = (struct wire){ buf_slice(&scan->chunk) };
	return 0;
}

void host_marks_release(struct host_marks *marks)
{
	free(marks->wanted);
	buf_release(&marks->own);
	vec_release(&marks->next);
}

/* The marks by the ids that the segment has. */
static const uint8_t *own_marks(const struct scan *scan, struct host_marks *marks)
{
	const struct member *member = scan->segment->member;
	const uint32_t *map = scan_host_map(scan);
	const uint8_t *wanted = marks->wanted;

	if (marks->member != member) {
		uint32_t count = map ? member->hosts.count : 0;
		uint8_t *own = (uint8_t *)buf_room(&marks->own, count);

#pragma GCC unroll 8
		for (uint32_t id = 0; id < count; id++)
			own[id] = wanted[map[id]];
		marks->member = member;
		marks->next.len = 0;
	}
	return map ? (const uint8_t *)marks->own.at : wanted;
}

int scan_match_hosts(struct scan *scan, uint32_t page, struct range lines, struct host_marks *marks,
		     uint64_t *bits, struct error *err)
{
	return scan_match(scan, COLUMN_HOST, page, lines, own_marks(scan, marks), bits, err);
}

/* For each group of hosts, the first from its start on that is marked. */
static void find_next_marks(struct host_marks *marks, const uint8_t *own, uint32_t hosts)
{
	marks->next.len = 0;
	for (size_t start = 0, next = 0; start < hosts; start += NEXT_GROUP) {
		if (next <= start) {
			const uint8_t *at = memchr(own + start, 1, hosts - start);

			next = at ? (size_t)(at - own) : hosts;
		}
		vec_push(&marks->next, (uint32_t)next);
	}
}

/* 1 if one of the runs has a marked host. */
static int any_marked(const struct scan *scan, struct wire runs, struct host_marks *marks,
		      struct error *err)
{
	uint32_t hosts = scan_own_snapshot(scan)->host_count;
	const uint8_t *own = own_marks(scan, marks);

	if (!marks->next.len)
		find_next_marks(marks, own, hosts);
	for (struct range run = { 0 }; get_run(&runs, &run, hosts);)
		if (marks->next.at[run.start / NEXT_GROUP] < run.end &&
		    memchr(own + run.start, 1, run.end - run.start))
			return 1;
	return runs.bad ? damaged(scan, err) : 0;
}

static int keep_pages(struct scan *scan, struct host_marks *marks, uint64_t *pages,
		      struct error *err)
{
	struct wire in;

	TRY(scan_chunk(scan, SECTION_HOSTS, 0, &in, err));

	int any = any_marked(scan, in, marks, err);

	if (any <= 0) {
		*pages = 0;
		return any;
	}
	if (!scan->segment->sections[SECTION_PAGE_HOSTS].chunks)
		return 0;
	TRY(scan_chunk(scan, SECTION_PAGE_HOSTS, 0, &in, err));
	for (uint32_t page = 0; page < segment_pages(scan->segment); page++) {
		struct wire runs = { get_text(&in) };

		any = *pages >> page & 1 ? any_marked(scan, runs, marks, err) : 0;
		TRY(any);
		*pages &= ~((uint64_t)!any << page);
	}
	return in.bad ? damaged(scan, err) : 0;
}

int scan_host_pages(struct scan *scan, struct host_marks *marks, uint64_t *pages, struct error *err)
{
	if (*pages && (marks->segment != scan->segment || *pages & ~marks->asked)) {
		marks->segment = NULL;
		marks->asked = marks->found = *pages;
		TRY(keep_pages(scan, marks, &marks->found, err));
		marks->segment = scan->segment;
	}
	*pages &= marks->found;
	return 0;
}

static int page_agrees(struct scan *scan, uint32_t page, struct wire runs, struct error *err)
{
	uint32_t hosts = scan_own_snapshot(scan)->host_count;
	AUTO_FREE uint8_t *listed = xcalloc(hosts, 1);
	uint64_t bits[PAGE_LINES / 64] = { 0 };
	uint32_t lines = segment_page_lines(scan->segment, page);
	uint32_t covered = 0;

	for (struct range run = { 0 }; get_run(&runs, &run, hosts);)
		memset(listed + run.start, 1, run.end - run.start);
	TRY(scan_match(scan, COLUMN_HOST, page, (struct range){ 0, lines }, listed, bits, err));
	for (size_t w = 0; w < COUNT_OF(bits); w++)
		covered += (uint32_t)__builtin_popcountll(bits[w]);
	return !runs.bad && covered == lines;
}

int host_pages_agree(struct scan *scan, struct error *err)
{
	AUTO_BUF lists = { 0 };
	int agree = 1;

	if (!scan->segment->sections[SECTION_PAGE_HOSTS].chunks)
		return 1;
	TRY(chunk_read(scan->snapshot->store, scan->segment, SECTION_PAGE_HOSTS, 0, &lists, err));

	struct wire in = { buf_slice(&lists) };

	for (uint32_t page = 0; page < segment_pages(scan->segment) && agree > 0; page++)
		agree = page_agrees(scan, page, (struct wire){ get_text(&in) }, err);
	return agree;
}

/*
 * Walks an archive in two passes. The first lists it and verifies the checksum of its compression.
 * The second visits each member as it comes, and holds back those that precede an older rotation.
 */
#include "ingest/walk/visit.h"

#include <sys/stat.h>

#include "base/line.h"
#include "ingest/decode/tar.h"

enum { PIECE_SIZE = 64 << 10 };
#define NO_MEMBER UINT32_MAX

struct archive_member {
	struct file_status status;
	uint64_t start, size; /* in the spool, once held */
	uint32_t content;     /* the position of the member that has its bytes, or NO_MEMBER */
	uint32_t rank, namer; /* indexes into the sorted entries */
	int failure;          /* what ended the held bytes, as an errno */
	bool is_linked_to, arrived, visited;
};

struct archive_index {
	struct listing listing;
	VEC(struct archive_member) members; /* by position */
	struct error refusal;               /* if its code is set, why no more members are read */
};

struct archive_pass {
	const struct file_visit *archive;
	struct archive_index *index;
	struct tar *tar;
	struct spool held;
};

struct held_stream {
	struct stream stream;
	const struct spool *spool;
	const struct archive_member *member;
};

static int held_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	const struct held_stream *h = (struct held_stream *)s;
	const struct archive_member *m = h->member;

	n = s->filled < m->size ? MIN(n, m->size - s->filled) : 0;
	if (!n && m->failure)
		return error_set(err, m->failure, "%s: %s with its archive", s->path,
				 m->failure == ENODATA ? "cut short" : "damaged");
	if (n)
		TRY(spool_read(h->spool, m->start + s->filled, out, n, err));
	*got = n;
	return 0;
}

static struct stream *held_content(const struct archive_pass *p, const struct archive_member *m,
				   const char *path)
{
	static const struct stream_ops ops = { .fill = held_fill, .seek = stream_seek_by_offset };
	struct held_stream *h = stream_new(sizeof(*h), &ops, path);

	h->spool = &p->held;
	h->member = m;
	return &h->stream;
}

/* An archive that is an argument gives its members' names no prefix but that of --name. */
static void add_origin(struct listing *l, const struct file_visit *v)
{
	const struct walk_root *outer = entry_origin(v->listing, v->entry);
	const char *path = entry_path(v->listing, v->entry), *given = v->visitor->name;
	AUTO_FREE char *shown = xprintf("%s/", v->path);
	AUTO_FREE char *real =
		xprintf("%s%s/", outer->real, outer->is_pipe && given ? given : path);
	AUTO_FREE char *name = entry_name(v->listing, v->entry, slice_of(path));

	if (!outer->is_argument)
		l->prefix = xprintf("%s/", name);
	else if (given)
		l->prefix = xprintf("%s/", given);
	listing_add_origin(l, shown, real, "", real);
}

/* Fills `paths` with every regular member's path. */
static void list_members(struct archive_index *index, struct stream *s, struct interner *paths)
{
	AUTO(tar_close_p) struct tar *tar = tar_open(s);
	AUTO_FREE VEC(uint32_t) contents = { 0 }; /* by path, as of its latest member */
	struct tar_member found;
	struct error err; /* the second pass meets it again, and reports it */

	vec_reserve(&contents, 1);
	while (tar_next(tar, &found, &err) > 0) {
		if (!S_ISREG(found.type))
			continue;
		struct archive_member m = { .status = found.status,
					    .content = (uint32_t)index->members.len };

		if (found.link.len) {
			uint32_t target = intern_find(paths, found.link);

			m.content = target < contents.len ? contents.at[target] : NO_MEMBER;
			if (m.content < index->members.len)
				index->members.at[m.content].is_linked_to = true;
		}
		uint32_t id = intern(paths, found.path);

		if (id == contents.len)
			vec_push(&contents, NO_MEMBER);
		contents.at[id] = m.content;
		vec_push(&index->members, m);
		listing_add(&index->listing, 0, found.path, found.status.mtime / MICROS);
	}
}

/* A wrong checksum at the end of the compression may be due to any member. */
static void verify(struct archive_index *index, struct stream *s)
{
	AUTO_FREE char *discard = xmalloc(PIECE_SIZE);
	struct error err;

	while (s->below && stream_read(s, discard, PIECE_SIZE, &err) > 0)
		continue;
	if (s->failure.code && s->failure.code != ENODATA)
		index->refusal = s->failure;
}

static void rank_members(struct archive_index *index)
{
	const struct listed_file *entries = index->listing.entries.at;
	size_t namer = 0;

	for (size_t i = 0; i < index->members.len; i++) {
		struct archive_member *m = &index->members.at[entries[i].position];

		if (!i || entries[i].source != entries[i - 1].source)
			namer = find_namer(&index->listing, i);
		m->rank = (uint32_t)i;
		m->namer = (uint32_t)namer;
	}
}

struct archive_index *archive_index_new(const struct file_visit *v, struct stream *s)
{
	struct archive_index *index = NEW(struct archive_index);
	AUTO(intern_release) struct interner paths = { 0 };
	bool was_paused = v->meter->paused;

	add_origin(&index->listing, v);
	v->meter->paused = true;
	list_members(index, s, &paths);
	verify(index, s);
	v->meter->paused = was_paused;
	listing_order(&index->listing, &paths, v->visitor);
	rank_members(index);
	return index;
}

void archive_index_free(struct archive_index *index)
{
	listing_release(&index->listing);
	vec_release(&index->members);
	free(index);
}

struct listing *archive_listing(struct archive_index *index)
{
	return &index->listing;
}

/* The member of the same source that is to be read `step` places after this one, or NULL. */
static struct archive_member *neighbour(const struct archive_pass *p,
					const struct archive_member *m, int step)
{
	const struct listing *l = &p->index->listing;
	size_t rank = (size_t)m->rank + (size_t)step;

	if (rank >= l->entries.len || l->entries.at[rank].source != l->entries.at[m->rank].source)
		return NULL;
	return &p->index->members.at[l->entries.at[rank].position];
}

static int visit_member(struct archive_pass *p, struct archive_member *m, bool is_held)
{
	const struct listing *l = &p->index->listing;
	const struct listed_file *e = &l->entries.at[m->rank];
	AUTO_FREE char *path = xprintf("%s/%s", p->archive->path, entry_path(l, e));
	struct file_visit v = *p->archive;

	m->visited = true;
	if (m->content == NO_MEMBER) {
		report_skipped(v.visitor, true, "%s: a hard link to a file that the archive lacks",
			       path);
		return 0;
	}
	v.listing = l;
	v.entry = e;
	v.namer = &l->entries.at[m->namer];
	v.path = path;
	v.disk_mtime = v.depth ? v.disk_mtime : v.status.mtime;
	/* The site's archive of users' homes tells who wrote what. A user's may claim anyone. */
	if (v.status.is_sites)
		v.status = m->status;
	v.status.mtime = m->status.mtime;
	v.depth++;
	if (v.version)
		v.version = slice_hash(slice_of(entry_path(l, e)), v.version + e->position) | 1;
	return visit_stream(&v, is_held ? held_content(p, &p->index->members.at[m->content], path)
					: tar_content(p->tar, path));
}

static int hold(struct archive_pass *p, struct archive_member *m, struct error *err)
{
	AUTO(stream_free_p) struct stream *s = tar_content(p->tar, p->archive->path);
	struct buf *tail = &p->held.tail;
	struct error cut; /* told when the member is read */
	ssize_t got;

	stream_last_pass(s);
	m->start = spool_size(&p->held);
	while ((got = stream_read(s, buf_room(tail, PIECE_SIZE), PIECE_SIZE, &cut)) > 0) {
		tail->len += (size_t)got;
		TRY(spool_drain(&p->held, err));
	}
	m->size = spool_size(&p->held) - m->start;
	m->failure = (int)-got;
	return 0;
}

/* Visits the member that the archive is at, if it is due, and those that waited for it. */
static int arrive(struct archive_pass *p, struct archive_member *m, bool is_link)
{
	const struct archive_member *older = neighbour(p, m, -1);
	bool is_due = !older || older->visited;
	bool is_held = is_link || m->is_linked_to || !is_due;

	if (is_held && !is_link && hold(p, m, &p->index->refusal) < 0)
		return 0;
	m->arrived = true;
	for (; is_due && m && m->arrived; m = neighbour(p, m, 1)) {
		TRY(visit_member(p, m, is_held));
		is_held = true;
	}
	return 0;
}

/* Whether this is the member that the first pass found here. */
static bool is_listed(const struct archive_index *index, size_t position, struct slice path)
{
	const struct listing *l = &index->listing;

	return position < index->members.len &&
	       slice_eq(slice_of(entry_path(l, &l->entries.at[index->members.at[position].rank])),
			path);
}

/* Leaves the reason in the index if it cannot reach the end. */
static int run_pass(struct archive_pass *p)
{
	const struct file_visit *v = p->archive;
	struct error *refusal = &p->index->refusal;
	struct tar_member found;
	size_t position = 0;
	int more = 1;

	while (!refusal->code && (more = tar_next(p->tar, &found, refusal)) > 0) {
		if (S_ISDIR(found.type))
			continue;
		if (!S_ISREG(found.type))
			report_skipped(v->visitor, false, "%s/%.*s: %s, not a regular file",
				       v->path, FMT(found.path), special_file_kind(found.type));
		else if (is_listed(p->index, position, found.path))
			TRY(arrive(p, &p->index->members.at[position++], found.link.len));
		else
			break;
	}
	if (!refusal->code && (more || position < p->index->members.len))
		error_format(refusal, ESTALE, "%s: changed while it was read", v->path);
	return 0;
}

int archive_visit(const struct file_visit *v, struct archive_index *index, struct stream *s)
{
	stream_last_pass(s);
	AUTO(tar_close_p) struct tar *tar = tar_open(s);
	struct archive_pass p = { v, index, tar };
	int result = run_pass(&p);

	spool_release(&p.held);
	if (!result && index->refusal.code)
		report_skipped(v->visitor, true, "%s", index->refusal.text);
	return result;
}

/*
 * Format 1 kept a file's options as a digest: --year in its low 12 bits, and above them 20 bits of
 * a hash of the others. The lines often show what they were: a file's claim names its job, and a
 * first line that has a host which it does not spell got that from --host. Where some choice among
 * those gives the digest, the options are known. Otherwise the file is marked, and keeps its
 * reading. So does one whose parts show different options, as the digest is only the last part's.
 */
#include "upkeep/format1/convert.h"

#include "base/cancel.h"
#include "db/catalog/catalog.h"
#include "facts/facts.h"
#include "facts/job/claim.h"
#include "ingest/options.h"
#include "ingest/pipeline/feed.h"

enum { YEAR_BITS = 0xfff };

/* What the lines of one file say. Texts are numbers in `texts`, where 0 is the empty one. */
struct file_clues {
	uint32_t host, job, cluster;
	bool is_seen, has_claims;
	bool is_mixed; /* its parts came with different jobs, or with and without a cluster */
	int64_t mtime; /* 0 unless a claim has it */
};

struct guessing {
	struct scan scan;
	struct source source; /* the last one that was asked for */
	struct interner texts;
	struct file_clues *files;
	struct buf text;
	struct catalog_edits catalog;
};

static void guessing_release(struct guessing *g)
{
	scan_release(&g->scan);
	source_release(&g->source);
	intern_release(&g->texts);
	free(g->files);
	buf_release(&g->text);
	catalog_edits_release(&g->catalog);
}

static int clues_of(struct guessing *g, const struct extent *extent, struct file_clues **out,
		    struct error *err)
{
	if (!g->source.name || g->source.id != extent->source)
		TRY(source_get(g->scan.snapshot, extent->source, &g->source, err));
	if (extent->file >= g->source.files.len)
		return segment_damaged(g->scan.snapshot->store, g->scan.segment, err);
	*out = &g->files[g->source.files.at[extent->file]];
	return 0;
}

static int note_first_line(struct guessing *g, const struct extent *extent, struct error *err)
{
	struct file_clues *clues;
	uint32_t host;

	TRY(clues_of(g, extent, &clues, err));
	if (clues->is_seen)
		return 0;
	clues->is_seen = true;
	g->text.len = 0;
	TRY(scan_line(&g->scan, extent->start, &g->text, err));
	TRY(scan_value(&g->scan, COLUMN_HOST, extent->start, &host, err));

	struct slice name = intern_text(&g->scan.snapshot->hosts->names, host);

	if (host && !slice_find(buf_slice(&g->text), name))
		clues->host = intern(&g->texts, name);
	return 0;
}

static int note_claim(struct guessing *g, const struct fact *fact, struct error *err)
{
	AUTO(arena_release) struct arena arena = { 0 };
	const struct extent *extent;
	struct file_clues *clues;
	struct claim claim;

	if (!claim_decode(fact->key, fact->value, &arena, &claim))
		return segment_damaged(g->scan.snapshot->store, fact->segment, err);
	TRY(scan_extent_of(&g->scan, fact->line, &extent, err));
	TRY(clues_of(g, extent, &clues, err));
	clues->is_mixed |= clues->has_claims && !clues->cluster != !claim.cluster.len;
	clues->has_claims = true;
	if (claim.cluster.len)
		clues->cluster = intern(&g->texts, claim.cluster);
	if (claim.kind != CLAIM_OUTPUT && claim.kind != CLAIM_COUNTERS)
		return 0;
	g->text.len = 0;
	job_id_print(&g->text, &claim.id);

	uint32_t job = intern(&g->texts, buf_slice(&g->text));

	clues->is_mixed |= clues->job && clues->job != job;
	clues->job = job;
	clues->mtime = MAX(clues->mtime, claim.time);
	return 0;
}

static int note_segment(struct guessing *g, const struct segment *segment, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(g->scan.snapshot, FACT_JOB, segment);
	struct fact fact;
	int found;

	scan_segment(&g->scan, segment);
	TRY(scan_extents(&g->scan, err));
	vec_each(extent, &g->scan.extents)
		TRY(note_first_line(g, extent, err));
	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY(note_claim(g, &fact, err));
	return found;
}

/* The places of options in the hash. The last two are what --pattern took from a name. */
enum {
	AS_FORMAT = 0,
	AS_JOB = 2,
	AS_CLUSTER = 3,
	AS_HOST = 5,
	AS_ZONE = 6,
	AS_NAMED_JOB = 7,
	AS_NAMED_HOST = 11,
	PLACES
};

/*
 * Tries each choice among the values that are not NULL. Returns the one that makes the digest, as a
 * bit for each place, or -1.
 */
static int find_choice(const char *const values[PLACES], uint32_t digest)
{
	unsigned offered = 0;

	for (unsigned place = 0; place < PLACES; place++)
		offered |= (unsigned)(values[place] != NULL) << place;
	for (unsigned choice = 0;; choice = (choice - offered) & offered) {
		uint64_t hash = 0;

		for (unsigned place = 0; place < PLACES; place++)
			if (choice >> place & 1)
				hash = slice_hash(slice_of(values[place]), hash + place);
		if (!(((uint32_t)hash ^ digest) & ~(uint32_t)YEAR_BITS))
			return (int)choice;
		if (choice == offered)
			return -1;
	}
}

static char *text_or_null(const struct guessing *g, uint32_t id)
{
	return id ? slice_dup(intern_text(&g->texts, id)) : NULL;
}

static void complete(const struct guessing *g, const struct file_clues *clues, uint32_t digest,
		     struct origin *origin)
{
	AUTO_FREE char *host = text_or_null(g, clues->host);
	AUTO_FREE char *job = text_or_null(g, clues->job);
	AUTO_FREE char *cluster = text_or_null(g, clues->cluster);
	const char *const values[PLACES] = {
		[AS_FORMAT] = g->source.format,
		[AS_JOB] = job,
		[AS_CLUSTER] = cluster,
		[AS_HOST] = host,
		[AS_ZONE] = store_zone(g->scan.snapshot->store),
		[AS_NAMED_JOB] = job,
		[AS_NAMED_HOST] = host,
	};
	int choice = find_choice(values, digest);
	unsigned used = choice < 0 ? ~(1U << AS_FORMAT) : (unsigned)choice;

	/* Under --name the file's own name is lost, and with it what a built-in pattern told. */
	if (*origin->path != '/')
		used |= 1 << AS_JOB | 1 << AS_HOST;

	/* The last part came without the --job of an earlier one. */
	bool lost_job = job && !(used & (1 << AS_JOB | 1 << AS_NAMED_JOB)) &&
			!name_gives_job(origin->path, &(struct job_id){ 0 });

	const struct read_options options = {
		.format = used & 1 << AS_FORMAT ? g->source.format : NULL,
		.job = used & (1 << AS_JOB | 1 << AS_NAMED_JOB) ? job : NULL,
		.cluster = used & 1 << AS_CLUSTER ? cluster : NULL,
		.host = used & (1 << AS_HOST | 1 << AS_NAMED_HOST) ? host : NULL,
		.zone = choice >= 0 && choice & 1 << AS_ZONE ? values[AS_ZONE] : NULL,
		.year = (int)(digest & YEAR_BITS),
	};

	options_update(&origin->options, S(""), &options, "");
	if (!options.zone) /* so lines that come later take the local one, as they always did */
		options_remove(&origin->options, "tz");
	origin->gaps =
		choice < 0 || clues->is_mixed || lost_job ? ORIGIN_NO_OPTIONS : ORIGIN_GUESSED;
	origin->mtime = clues->mtime ? clues->mtime : origin->mtime;
}

static int complete_source(struct guessing *g, uint32_t id, const struct option_digests *digests,
			   struct error *err)
{
	const struct snapshot *snapshot = g->scan.snapshot;
	AUTO_ORIGIN origin = { 0 };
	struct source_file file;

	TRY(source_get(snapshot, id, &g->source, err));
	for (uint32_t index = 0; index < g->source.files.len; index++) {
		uint32_t number = g->source.files.at[index];

		TRY(origin_get(snapshot, &g->source, index, &origin, err));
		TRY(source_file_get(snapshot, &g->source, index, &file, err));
		if (file.times.last != TIME_NONE)
			origin.mtime = file.times.last;
		complete(g, &g->files[number], digests->list.at[number], &origin);
		guess_owner(&origin, g->source.batch_time);
		catalog_put_origin(&g->catalog, number, &origin);
	}
	return 0;
}

int guess_origins(struct store *store, const struct option_digests *digests, struct error *err)
{
	enum { COMMIT_BYTES = 8 << 20 };
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO(changes_release) struct changes changes = { 0 };

	TRY(store_snapshot(store, &snapshot, err));

	AUTO(guessing_release)
	struct guessing g = { { snapshot },
			      .files = xcalloc(digests->list.len + 1, sizeof(*g.files)) };

	intern(&g.texts, S(""));
	vec_each(segment, &snapshot->segments) {
		TRY(cancel_check(err));
		if (snapshot_live_lines(snapshot, *segment))
			TRY(note_segment(&g, *segment, err));
	}
	for (uint32_t id = 0; id < snapshot->source_count; id++) {
		TRY(complete_source(&g, id, digests, err));
		if (id + 1 < snapshot->source_count &&
		    catalog_edits_size(&g.catalog) < COMMIT_BYTES)
			continue;
		TRY(catalog_flush(&g.catalog, snapshot->volume->env, &(struct state){ 0 }, &changes,
				  err));
		TRY(env_commit(snapshot->volume->env, &changes, err));
	}
	return 0;
}

#include "upkeep/rewrite.h"

#include <time.h>

#include "base/cancel.h"
#include "base/wire.h"
#include "db/catalog/expired_marks.h"
#include "db/catalog/learned.h"
#include "db/catalog/name_list.h"
#include "db/catalog/templates.h"
#include "db/snapshot/volume.h"
#include "facts/live_part.h"
#include "facts/removal_summary.h"
#include "text/templates/miner.h"
#include "upkeep/check/salvage.h"

enum { COMMIT_BYTES = 8 << 20 };

struct rewriting {
	const struct snapshot *snapshot;
	struct env *env;
	enum env_mode mode;
	struct changes changes;
	struct builder *builder;
	struct state state;
	struct scan scan;
	struct salvage salvage;
	uint64_t *dead_before; /* for each dead range, and for the end */
	bool *used;            /* for each template */
	bool *hosts_used;
	bool *forgotten; /* for each source */
};

static void rewriting_release(struct rewriting *r)
{
	if (r->env)
		env_close(r->env);
	changes_release(&r->changes);
	builder_free(r->builder);
	scan_release(&r->scan);
	salvage_release(&r->salvage);
	free(r->dead_before);
	free(r->used);
	free(r->hosts_used);
	free(r->forgotten);
}

static int commit_if_due(struct rewriting *r, struct error *err)
{
	TRY(cancel_check(err));
	return r->changes.values.len < COMMIT_BYTES ? 0 : env_commit(r->env, &r->changes, err);
}

/* How many live lines come before this one, which is its new number. */
static uint64_t renumber(const struct rewriting *r, uint64_t line)
{
	const struct dead_lines *dead = r->snapshot->dead;
	size_t at = partition_point(i, dead->ranges.len, dead_end(&dead->ranges.at[i]) <= line);

	if (at < dead->ranges.len)
		line = MIN(line, dead->ranges.at[at].first);
	return line - r->dead_before[at];
}

static int put_segment(struct rewriting *r, struct segment *segment, struct slice value,
		       struct error *err)
{
	segment->id = r->state.lines;
	segment->young = false;
	r->state.lines += segment->lines;
	segment_put(&r->changes, segment, value);
	return env_commit(r->env, &r->changes, err);
}

static int copy_as_it_is(struct rewriting *r, const struct segment *segment, struct error *err)
{
	struct segment copy = segment_descriptor(segment);
	AUTO_BUF value = { 0 };

	/* A backup must not hide that its source is damaged. */
	for (enum section_id id = 0; r->mode == ENV_SEAL && id < SECTION_COUNT; id++)
		for (uint32_t i = 0; i < segment->sections[id].chunks; i++)
			TRY(chunk_read(r->snapshot->store, segment, id, i, &r->scan.chunk, err));
	TRY(segment_value(r->snapshot->store, segment, &value, err));
	return put_segment(r, &copy, buf_slice(&value), err);
}

/* A repair makes a host that cannot be read unknown. */
static int note_hosts(struct rewriting *r, uint32_t live, struct error *err)
{
	const struct segment *segment = r->scan.segment;

	for (uint32_t line = 0, host; live && line < segment->lines; line++) {
		int status = scan_value(&r->scan, COLUMN_HOST, line, &host, err);

		if (status == -EIO && r->snapshot->recounted)
			continue;
		TRY(status);
		if (live == segment->lines || !snapshot_is_dead(r->snapshot, segment->id, line))
			r->hosts_used[host] = true;
	}
	return 0;
}

/* One that a repair has added is used anyway. */
static void note_template(struct rewriting *r, uint32_t id)
{
	if (id <= r->snapshot->template_count)
		r->used[id] = true;
}

static int copy_group(struct rewriting *r, const struct merge_plan *plan, struct error *err)
{
	const struct segment *whole = NULL;
	struct chunk_writer *merged;
	uint32_t lines = 0;

	for (size_t i = plan->first; i < plan->end; i++) {
		const struct segment *segment = r->snapshot->segments.at[i];
		uint32_t live = snapshot_live_lines(r->snapshot, segment);

		scan_segment(&r->scan, segment);
		TRY(note_hosts(r, live, err));
		whole = live == segment->lines ? segment : whole;
		lines += live;
	}
	if (whole && whole->lines == lines && !plan->salvage) {
		scan_segment(&r->scan, whole);
		TRY(scan_templates(&r->scan, err));
		vec_each(use, &r->scan.templates)
			note_template(r, use->id);
		return copy_as_it_is(r, whole, err);
	}
	if (!lines)
		return 0;
	TRY(merge_segments(plan, r->builder, &merged, err));
	vec_each(id, &builder_shapes(r->builder)->templates)
		note_template(r, *id);
	return put_segment(r, &merged->segment, buf_slice(&merged->value), err);
}

static int copy_segments(struct rewriting *r, struct error *err)
{
	size_t count = r->snapshot->segments.len;
	struct salvage *salvage = r->snapshot->recounted ? &r->salvage : NULL;

	for (struct merge_plan plan = { r->snapshot, .copy_live = copy_live_facts,
						     .salvage = salvage };
	     plan.first < count; plan.first = plan.end) {
		plan.end = count;
		plan.end = merge_reach(&plan);
		TRY(cancel_check(err));
		TRY(copy_group(r, &plan, err));
	}
	return 0;
}

/* The same as for a template, below. */
static void copy_hosts(struct rewriting *r)
{
	const struct interner *old = &r->snapshot->hosts->names;
	AUTO(intern_release) struct interner names = { 0 };
	AUTO_BUF blank = { 0 };

	for (uint32_t id = 0; id < intern_count(old); id++, blank.len = 0) {
		buf_addc(&blank, '\0');
		buf_add_decimal(&blank, id);
		intern(&names, !id || r->hosts_used[id] ? intern_text(old, id) : buf_slice(&blank));
	}
	r->state.hosts = 1;
	name_list_put(&r->changes, SPACE_HOSTS, &names, &r->state.hosts);
}

/* A template without lines keeps its id and loses its text, which may be what was to go. */
static int copy_names(struct rewriting *r, struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;
	AUTO(intern_release) struct interner texts = { 0 };
	AUTO_BUF blank = { 0 };

	TRY(templates_get(r->snapshot, &templates, err));
	for (uint32_t id = 1; id <= r->snapshot->template_count; id++, blank.len = 0) {
		buf_addc(&blank, '\0');
		buf_add_decimal(&blank, id);
		intern(&texts, r->used[id] ? template_text(templates, id) : buf_slice(&blank));
	}
	r->state.templates = 0;
	name_list_put(&r->changes, SPACE_TEMPLATES, &texts, &r->state.templates);
	if (r->salvage.miner)
		name_list_put(&r->changes, SPACE_TEMPLATES, miner_templates(r->salvage.miner),
			      &r->state.templates);
	copy_hosts(r);
	return 0;
}

static int copy_file(struct rewriting *r, uint32_t source, uint32_t index, struct error *err)
{
	AUTO(expired_release) struct expired expired = { 0 };
	struct source_file file;
	uint32_t *host = &file.times.carry.host;

	TRY(source_file_get(r->snapshot, source, index, &file, err));
	TRY(expired_get(r->snapshot, source, index, &expired, err));
	if (source_file_has_tail(r->snapshot, &file) && !salvage_moved(&r->salvage, file.tail_line))
		file.tail_line = renumber(r, file.tail_line);
	else
		file.tail_line = NO_LINE;
	if (*host >= intern_count(&r->snapshot->hosts->names) || !r->hosts_used[*host])
		*host = 0;
	source_file_put(&r->changes, source, index, &file);
	if (expired.lines)
		expired_put(&r->changes, source, index, &expired);
	return 0;
}

static int copy_source(struct rewriting *r, uint32_t id, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	TRY(source_get(r->snapshot, id, &source, err));
	if (r->snapshot->recounted)
		source.live_lines = r->snapshot->recounted[id];
	source.first_line = renumber(r, source.first_line);
	source.last_line = renumber(r, source.last_line);
	r->forgotten[id] = source.forgotten;
	if (source.forgotten) {
		*source.name = *source.identity = *source.format = '\0';
		source.lines = source.files = 0;
	}
	source_put(&r->changes, &source);
	for (uint32_t i = 0; i < source.files; i++)
		TRY(copy_file(r, id, i, err));
	return commit_if_due(r, err);
}

static bool is_wanted(const struct rewriting *r, enum space space, struct db_key key,
		      struct slice value)
{
	if (space != SPACE_NAMES)
		return key.high == META_ORIGIN
			       ? !key.low
			       : key.high == META_LEARNED && key.low <= LEARNED_PARTS;

	uint64_t source = get_uint(&(struct wire){ value });

	return source < r->snapshot->source_count && !r->forgotten[source];
}

/* Gives 1 after copying the first value at or after *key. */
static int copy_next(struct rewriting *r, enum space space, struct db_key *key, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct slice value;

	TRY(txn_begin(snapshot_ledger(r->snapshot), &txn, err));

	int found = txn_seek(&txn, space, key, &value, err);

	if (found > 0 && is_wanted(r, space, *key, value))
		changes_put(&r->changes, space, *key, value);
	return found;
}

static int copy_space(struct rewriting *r, enum space space, struct error *err)
{
	struct db_key key = { 0 };
	int found;

	while ((found = copy_next(r, space, &key, err)) > 0) {
		TRY(commit_if_due(r, err));
		if (!++key.low && !++key.high)
			return 0;
	}
	return found;
}

static void put_found(struct rewriting *r)
{
	const struct source_file file = { .tail_line = NO_LINE,
					  .times = { .first = TIME_NONE, .last = TIME_NONE } };
	struct source *found = &r->salvage.found;

	found->last_line = r->state.lines;
	found->batch_time = r->state.latest_batch;
	source_put(&r->changes, found);
	source_put_names(&r->changes, found);
	source_file_put(&r->changes, found->id, 0, &file);
	r->state.sources++;
}

static int put_erased(struct rewriting *r, struct error *err)
{
	AUTO_FREE struct removals erased = { 0 };

	vec_each(removal, &snapshot_erased(r->snapshot)->list)
		vec_push(&erased.list, *removal);
	if (r->salvage.changed)
		vec_push(&erased.list, (struct removal){ r->state.latest_batch, INT64_MAX });
	TRY(removals_summarise(r->snapshot, true, &erased, err));
	removals_put(&r->changes, &erased);
	return 0;
}

static int start(struct rewriting *r, struct error *err)
{
	const struct dead_lines *dead = r->snapshot->dead;
	AUTO_TXN txn = { 0 };

	TRY(txn_begin(snapshot_ledger(r->snapshot), &txn, err));
	TRY(state_get(&txn, &r->state, err));
	r->state.lines = r->state.kills = 0;
	r->used = xcalloc(r->snapshot->template_count + 1, sizeof(*r->used));
	r->hosts_used = xcalloc(intern_count(&r->snapshot->hosts->names), sizeof(*r->hosts_used));
	r->forgotten = xcalloc(r->snapshot->source_count + 1, sizeof(*r->forgotten));
	r->dead_before = xcalloc(dead->ranges.len + 1, sizeof(*r->dead_before));
	for (size_t i = 0; i < dead->ranges.len; i++)
		r->dead_before[i + 1] = r->dead_before[i] + dead->ranges.at[i].count;
	return 0;
}

int snapshot_rewrite(const struct snapshot *snapshot, const char *directory, enum env_mode mode,
		     struct error *err)
{
	AUTO(rewriting_release)
	struct rewriting r = { snapshot, .mode = mode, .builder = builder_new(),
			       .scan = { snapshot } };

	TRY(start(&r, err));
	TRY(env_open(directory, mode, 0, &r.env, err));
	TRY(copy_segments(&r, err));
	TRY(copy_names(&r, err));
	for (uint32_t id = 0; id < snapshot->source_count; id++)
		TRY(copy_source(&r, id, err));
	TRY(copy_space(&r, SPACE_NAMES, err));
	TRY(copy_space(&r, SPACE_META, err));
	if (r.salvage.changed)
		r.state.latest_batch = MAX(r.state.latest_batch, time(NULL) + 1);
	if (r.salvage.found.name)
		put_found(&r);
	TRY(put_erased(&r, err));
	state_put(&r.changes, &r.state);
	TRY(env_commit(r.env, &r.changes, err));
	return env_sync(r.env, err);
}

/* Finds the source that a file belongs to, or names a new one. */
#include "ingest/session.h"

/* After so many sources the pipeline is drained, so that memory does not grow with their number. */
enum { MOST_PENDING = 20000 };

int session_refresh(struct session *s)
{
	intern_clear(&s->identities);
	intern_clear(&s->names);
	shared_drop(TAKE(s->target));
	shared_drop(TAKE(s->snapshot));
	TRY(store_snapshot(s->store, &s->snapshot, s->err));
	s->source_count = s->snapshot->source_count;
	return 0;
}

int session_drain(struct session *s)
{
	if (s->locked)
		TRY(pipeline_drain(s->pipeline, s->err));
	return session_refresh(s);
}

/* Paths may hold an LF, which an interner keeps like any other byte. */
static bool is_pending(const struct interner *pending, const char *text)
{
	return intern_find(pending, slice_of(text)) != INTERN_NONE;
}

bool target_exists(struct session *s, const char *identity)
{
	AUTO_SOURCE source = { 0 };
	struct error ignored; /* target_find() meets it again */

	return is_pending(&s->identities, identity) ||
	       !source_identified(s->snapshot, identity, &source, &ignored);
}

static int name_is_free(struct session *s, const char *name)
{
	AUTO_SOURCE source = { 0 };

	if (is_pending(&s->names, name))
		return 0;

	int status = source_named(s->snapshot, slice_of(name), &source, s->err);

	return status == -ENOENT ? 1 : status;
}

/* Tries the wanted name, then with more and more parent directories, and at last with numbers. */
static int choose_name(struct session *s, const struct input *in, char **out)
{
	struct slice parents = slice_of(in->identity);
	AUTO_FREE char *name = xstrdup(in->name);
	int available;

	if (*parents.ptr != '/' || !slice_chop(&parents, slice_of(in->name)))
		parents.len = 0;
	for (unsigned number = 2; !(available = name_is_free(s, name));) {
		slice_chop(&parents, S("/"));

		const char *slash = parents.len ? memrchr(parents.ptr, '/', parents.len) : NULL;

		free(name);
		name = slash ? xstrdup(slash + 1) : xprintf("%s~%u", in->name, number++);
		parents = slash ? slice_between(parents.ptr, slash) : S("");
	}
	TRY(available);
	*out = TAKE(name);
	return 0;
}

/* Gives 1 if the store has the source. */
static int load(struct session *s, const char *identity)
{
	shared_drop(s->target);

	struct target *target = s->target = target_new();

	intern(&s->identities, slice_of(identity));

	int status = source_identified(s->snapshot, identity, &target->source, s->err);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	target->lines = target->source.lines;
	target->has_lines = target->lines;
	for (uint32_t i = 0; i < target->source.files.len; i++) {
		struct known_file file = { 0 };

		TRY(source_file_get(s->snapshot, &target->source, i, &file.record, s->err));
		if (!snapshot_has_host(s->snapshot, file.record.times.carry.host))
			file.record.times.carry.host = 0;
		vec_push(&target->files, file);
		target->carry = file.record.times.carry;
	}
	if (s->is_caught_up)
		target->years_end = carry_year_time(&target->carry);
	return 1;
}

int target_reload(struct session *s)
{
	AUTO_FREE char *identity = xstrdup(s->target->source.identity);

	TRY(session_drain(s));
	return load(s, identity);
}

int target_find(struct session *s, const struct input *in)
{
	if (s->target && !strcmp(s->target->source.identity, in->identity))
		return 0;
	if (is_pending(&s->identities, in->identity) ||
	    intern_count(&s->identities) >= MOST_PENDING)
		TRY(session_drain(s));

	int found = load(s, in->identity);
	struct source *source = &s->target->source;

	if (found)
		return found;
	TRY(choose_name(s, in, &source->name));
	intern(&s->names, slice_of(source->name));
	source->id = s->source_count++;
	source->identity = xstrdup(in->identity);
	source->format = xstrdup("text");
	return 0;
}

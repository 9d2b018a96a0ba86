#include "ingest/source/target.h"

static uint64_t source_key(uint32_t id)
{
	return pending_key(PENDING_SOURCE, S(""), id);
}

static uint64_t identity_key(const char *identity)
{
	return pending_key(PENDING_IDENTITY, slice_of(identity), 0);
}

static uint64_t name_key(const char *name)
{
	return pending_key(PENDING_NAME, slice_of(name), 0);
}

bool target_exists(struct session *s, const char *identity)
{
	uint32_t id;
	struct error ignored; /* source_of_identity() meets it again */

	return session_is_pending(s, identity_key(identity)) ||
	       source_with_key(s->snapshot, BY_IDENTITY, slice_of(identity), NO_SOURCE, &id,
			       &ignored) > 0;
}

int source_of_identity(struct session *s, const char *identity, uint32_t *id)
{
	if (session_is_pending(s, identity_key(identity))) {
		*id = s->target ? s->target->source.id : NO_SOURCE;
		if (s->target && !strcmp(s->target->source.identity, identity))
			return 0;
		TRY(session_drain(s));
	}

	int found = source_with_key(s->snapshot, BY_IDENTITY, slice_of(identity), NO_SOURCE, id,
				    s->err);

	*id = found > 0 ? *id : NO_SOURCE;
	return MIN(found, 0);
}

bool file_is_pending(const struct session *s, uint32_t source, uint32_t index)
{
	if (!session_is_pending(s, source_key(source)))
		return false;
	return !s->target || s->target->source.id != source || index >= s->target->files.len ||
	       s->target->files.at[index].in_flight;
}

static int name_is_free(struct session *s, const char *name)
{
	uint32_t id;

	if (session_is_pending(s, name_key(name)))
		return 0;

	int found = source_with_key(s->snapshot, BY_NAME, slice_of(name), NO_SOURCE, &id, s->err);

	return found < 0 ? found : !found;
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

int target_open(struct session *s, uint32_t id)
{
	if (s->target && s->target->source.id == id)
		return 0;
	if (session_is_pending(s, source_key(id)))
		TRY(session_drain(s));
	shared_drop(s->target);

	struct target *target = s->target = target_new();

	TRY(source_get(s->snapshot, id, &target->source, s->err));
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
	else if (s->last_dated.source == id)
		target->years_end = s->last_dated.years_end;
	return 0;
}

int target_create(struct session *s, const struct input *in)
{
	shared_drop(s->target);
	s->target = target_new();
	s->target->source =
		(struct source){ s->source_count, NULL, xstrdup(in->identity), xstrdup("text") };
	return choose_name(s, in, &s->target->source.name);
}

void target_note_pending(struct session *s)
{
	const struct source *source = &s->target->source;

	session_note(s, source_key(source->id), TIME_NONE);
	if (source->id < s->source_count)
		return;
	s->source_count++;
	session_note(s, identity_key(source->identity), TIME_NONE);
	session_note(s, name_key(source->name), TIME_NONE);
}

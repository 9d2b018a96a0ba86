#include "metrics/value_key.h"

#include "base/zone.h"

enum { MOST_TEXT_BYTES = 64 << 20 };

struct value_key value_key_named(struct slice name)
{
	static const char *const names[] = { [KEY_HOST] = "host",
					     [KEY_JOB] = "job",
					     [KEY_RUN] = "run",
					     [KEY_DAY] = "day",
					     [KEY_HOUR] = "hour" };

	for (size_t kind = KEY_HOST; kind < COUNT_OF(names); kind++)
		if (slice_eq(name, slice_of(names[kind])))
			return (struct value_key){ kind };
	return (struct value_key){ KEY_LABEL, name };
}

struct slice value_key_text(struct value_key key, const struct value *value, struct slice run,
			    struct buf *room)
{
	if (key.kind == KEY_LABEL)
		return value_label_or_column(value, key.label, room);
	if (key.kind == KEY_HOST)
		return value->sample.host;
	if (key.kind == KEY_JOB)
		return sample_names_job(&value->sample) ? value->sample.job : S("");
	if (key.kind == KEY_RUN)
		return run;
	if (value->sample.time == TIME_NONE)
		return S("");
	room->len = 0;
	time_print(room, value->sample.time);
	return slice_head(buf_slice(room),
			  strlen(key.kind == KEY_DAY ? "2026-12-25" : "2026-12-25T11"));
}

int scope_runs_each(struct value_scope scope, run_visitor *visit, void *context, struct error *err)
{
	if (!scope.run)
		return chosen_runs_each(scope.snapshot, scope.choice, visit, context, err);

	struct run chosen = *scope.run; /* borrows all */

	chosen.choice = scope.choice;
	return visit(&chosen, context, err);
}

struct text_search {
	const struct snapshot *snapshot;
	struct value_key key;
	struct interner *texts;
	unsigned roles; /* if not 0, labels are wanted in place of the key's texts */
};

static void add_labels(const struct text_search *s, const struct value *value, struct buf *room)
{
	for (size_t i = 0; i < value->label_count + value->note_count; i++) {
		const struct sample_label *label = &value->labels[i];

		if (label->role == (LABEL_NOTE | LABEL_ASIDE) || !(label->role & s->roles))
			continue;
		buf_set(room, label->name);
		buf_addc(room, '=');
		buf_add(room, label->text);
		intern(s->texts, buf_slice(room));
	}
}

static int add_texts(const struct run *run, void *context, struct error *err)
{
	struct text_search *s = context;
	AUTO(values_close_p) struct values *values = values_open(s->snapshot, run);
	AUTO_BUF room = { 0 };
	const struct value *value;
	int found;

	while ((found = values_next_sample(values, &value, err)) > 0) {
		struct slice text =
			s->roles ? S("")
				 : value_key_text(s->key, value, slice_of(run->name), &room);

		if (s->roles)
			add_labels(s, value, &room);
		else if (text.len)
			intern(s->texts, text);
		if (s->texts->text.len > MOST_TEXT_BYTES)
			return error_set(err, EFBIG,
					 "there are too many values to list; add a key");
	}
	return found;
}

int scope_key_texts(struct value_scope scope, struct value_key key, struct interner *out,
		    struct error *err)
{
	return scope_runs_each(scope, add_texts, &(struct text_search){ scope.snapshot, key, out },
			       err);
}

int scope_labels(struct value_scope scope, unsigned roles, struct interner *out, struct error *err)
{
	struct text_search search = { scope.snapshot, .texts = out, .roles = roles };

	return scope_runs_each(scope, add_texts, &search, err);
}

/* Gives -EEXIST if it has one, which ends a walk over all runs. */
static int stop_at_value(const struct run *run, void *context, struct error *err)
{
	struct value_scope *scope = context;
	struct run chosen = *run; /* borrows all */

	chosen.choice = scope->choice;

	AUTO(values_close_p) struct values *values = values_open(scope->snapshot, &chosen);
	const struct value *value;
	int found = values_next(values, &value, err);

	return found > 0 ? -EEXIST : found;
}

int scope_has_values(struct value_scope scope, struct error *err)
{
	int status = scope.run ? stop_at_value(scope.run, &scope, err)
			       : runs_each(scope.snapshot, stop_at_value, &scope, err);

	return status == -EEXIST ? 1 : status;
}

/* If the name exists, its nearest value is suggested, and otherwise the nearest name. */
static int refuse_label(const struct snapshot *snapshot, struct slice text, struct error *err)
{
	AUTO(intern_release) struct interner all = { 0 };
	AUTO_NEAREST pair = { text };
	AUTO_NEAREST name = { 0 };
	struct slice rest = text;

	slice_cut(&rest, '=', &name.wanted);

	int status = scope_labels((struct value_scope){ snapshot }, ANY_ROLE, &all, err);

	TRY(status == -EFBIG ? 0 : status);
	for (uint32_t i = 0; i < intern_count(&all); i++) {
		struct slice known;

		rest = intern_text(&all, i);
		slice_cut(&rest, '=', &known);
		nearest_offer(&name, known);
		if (slice_eq(known, name.wanted))
			nearest_offer(&pair, intern_text(&all, i));
	}
	return error_set(err, ENOENT, "no value has the label \"%.*s\"%s",
			 FMT(pair.best.len ? text : name.wanted),
			 nearest_hint(pair.best.len ? &pair : &name));
}

int label_check(struct value_scope likely, struct slice text, struct error *err)
{
	AUTO_DROP struct filter *step = filter_new(NULL, SUBJECT_LABEL, false);
	const char *equals = slice_find(text, S("="));
	bool is_range = equals && slice_find(slice_between(equals, slice_end(text)), S(".."));
	struct value_scope scopes[] = { likely, { likely.snapshot } };

	intern(&step->texts, is_range ? slice_between(text.ptr, equals) : text);
	for (size_t i = likely.choice || likely.run ? 0 : 1; i < COUNT_OF(scopes); i++) {
		AUTO_DROP struct value_choice *choice = NULL;

		TRY(choice_add_step(likely.snapshot, scopes[i].choice, step, &choice, err));
		scopes[i].choice = choice;

		int found = scope_has_values(scopes[i], err);

		if (found)
			return MIN(found, 0);
	}
	return refuse_label(likely.snapshot, text, err);
}

void common_labels_release(struct common_labels *c)
{
	vec_release(&c->list);
	buf_release(&c->texts);
}

static struct slice keep_text(struct buf *texts, struct slice text)
{
	buf_add(texts, text);
	return (struct slice){ texts->at + texts->len - text.len, text.len };
}

void common_labels_add(struct common_labels *c, const struct value *value)
{
	size_t count = value->label_count + value->note_count;
	size_t bytes = 1;
	size_t kept = 0;

	vec_each(label, &c->list)
		if (slice_eq(value_any_label(value, label->name), label->text))
			c->list.at[kept++] = *label;
	c->list.len = kept;
	if (c->has_samples)
		return;
	c->has_samples = true;
	for (size_t i = 0; i < count; i++)
		bytes += value->labels[i].name.len + value->labels[i].text.len;
	buf_room(&c->texts, bytes);
	for (size_t i = 0; i < count; i++) {
		struct sample_label label = value->labels[i];

		label.name = keep_text(&c->texts, label.name);
		label.text = keep_text(&c->texts, label.text);
		vec_push(&c->list, label);
	}
}

int common_labels_of_run(struct common_labels *c, const struct snapshot *snapshot,
			 const struct run *run, struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	const struct value *value;
	int found = 0;

	while ((!c->has_samples || c->list.len) &&
	       (found = values_next_sample(values, &value, err)) > 0)
		if (run_counts(run, value->metric))
			common_labels_add(c, value);
	return MIN(found, 0);
}

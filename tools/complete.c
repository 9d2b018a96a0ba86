#include "tools/complete.h"

#include <stdio.h>

#include "base/escape.h"
#include "formats/reader.h"
#include "fs/views/keys/key.h"
#include "tools/browse.h"
#include "tools/command.h"
#include "tools/mount_options.h"
#include "tools/reading_flags.h"

struct completion_request {
	const struct command *command;
	const char *store; /* the first operand, once it is whole */
	size_t operands;   /* how many are whole */
	bool flags_ended;
	struct slice kept;  /* the start of the word, which every offer repeats */
	struct slice typed; /* the rest, which an offer has to start with */
};

static void keep(struct completion_request *r, size_t n)
{
	r->kept.len += n;
	r->typed = slice_from(r->typed, n);
}

static void keep_through_last(struct completion_request *r, char separator)
{
	const char *last = memrchr(r->typed.ptr, separator, r->typed.len);

	if (last)
		keep(r, (size_t)(last + 1 - r->typed.ptr));
}

/* Prints a word if it starts with what was typed, unless a terminal would not show it as it is. */
static void offer(const struct completion_request *r, struct slice word, const char *ending)
{
	AUTO_BUF shown = { 0 };

	if (!slice_starts(word, r->typed) || slice_has(word, '\n') || slice_has(word, '\t'))
		return;
	escape_terminal(&shown, word);
	if (slice_eq(buf_slice(&shown), word))
		printf("%.*s%.*s%s\n", FMT(r->kept), FMT(word), ending);
}

static void offer_commands(struct completion_request *r)
{
	for (const struct command *const *c = commands; *c; c++)
		offer(r, slice_of((*c)->name), "");
	if (r->typed.len) {
		offer(r, S("--help"), "");
		offer(r, S("--version"), "");
	}
}

static void offer_flags(struct completion_request *r)
{
	for (const struct flag *f = r->command->flags; f && f->help; f++) {
		AUTO_FREE char *name =
			f->name ? xprintf("--%s", f->name) : xprintf("-%c", f->letter);

		offer(r, slice_of(name), "");
	}
	offer(r, S("--help"), "");
}

static void offer_formats(struct completion_request *r)
{
	for (const struct reader *const *reader = readers; *reader; reader++)
		offer(r, slice_of((*reader)->name), "");
}

static void offer_stored_options(struct completion_request *r)
{
	static const struct flag reading[] = { READING_FLAGS, { 0 } };

	for (const struct flag *f = reading; f->name; f++)
		if (strcmp(f->name, "threads") != 0)
			offer(r, slice_of(f->name), "");
}

static void offer_mount_options(struct completion_request *r)
{
	const char *name;
	bool has_value;

	keep_through_last(r, ',');
	for (size_t i = 0; (name = mount_option_name(i, &has_value)); i++)
		offer(r, slice_of(name), has_value ? "=" : "");
}

/* With `as_values`, offers what the names stand for. */
static int offer_listed(const struct completion_request *r, const struct node *dir, bool as_values,
			struct error *err)
{
	AUTO_DROP struct content *content = NULL;
	AUTO(cursor_close_p) struct cursor *cursor = NULL;
	AUTO_BUF value = { 0 };
	struct listed entry;

	TRY(node_content(dir, &content, err));
	cursor = cursor_open(content);
	for (uint64_t offset = 0; cursor_entry(cursor, &offset, &entry, err) > 0;) {
		if (!as_values) {
			offer(r, entry.name, entry.kind == NODE_DIR ? "/" : "");
		} else if (!name_is_cut(entry.name)) {
			value.len = 0;
			unescape_name(&value, entry.name);
			offer(r, buf_slice(&value), "");
		}
	}
	return 0;
}

static void offer_if_there(const struct completion_request *r, struct tree *tree,
			   const struct node *dir, const char *prefix, const char *name)
{
	AUTO_FREE char *word = xprintf("%s%s", prefix, name);
	AUTO_FREE char *path = xprintf("%s/%s", dir->path, word);
	AUTO_DROP struct node *node = NULL;
	struct error err;

	if (slice_starts(slice_of(word), r->typed) && browse_resolve(tree, path, &node, &err) >= 0)
		offer(r, slice_of(word), node_kind(node) == NODE_DIR ? "/" : "");
}

/* This may repeat a listed name, which the shells drop. */
static void offer_unlisted(const struct completion_request *r, struct tree *tree,
			   const struct node *dir)
{
	bool has_keys = dir->type == &root_type || dir->type->chooser ||
			entry_named(dir->type, S("timeline"));

	for (const struct node_type *type = dir->type; type; type = type->base)
		for (const struct entry *e = type->entries; e && e->name; e++)
			if (e->unlisted)
				offer_if_there(r, tree, dir, "", e->name);
	if (!has_keys)
		return;
	for (const struct key *const *key = keys; *key; key++) {
		offer_if_there(r, tree, dir, (*key)->widens ? "" : "by-", (*key)->name);
		if (!(*key)->widens && r->typed.len)
			offer_if_there(r, tree, dir, "not-", (*key)->name);
	}
}

/* A store or a path that is refused has nothing to offer, and the command itself says why. */
static void offer_children(const struct completion_request *r, const char *path, bool as_values)
{
	AUTO(tree_close_p) struct tree *tree = NULL;
	AUTO_DROP struct node *dir = NULL;
	struct error err;

	if (!r->store || tree_open(r->store, &tree_defaults, &tree, &err) < 0 ||
	    browse_resolve(tree, path, &dir, &err) < 0 || node_kind(dir) != NODE_DIR)
		return;
	if (offer_listed(r, dir, as_values, &err) >= 0 && !as_values)
		offer_unlisted(r, tree, dir);
}

static void offer_paths(struct completion_request *r)
{
	const char *start = r->typed.ptr;

	keep_through_last(r, '/');

	AUTO_FREE char *dir = xprintf("%.*s", (int)(r->typed.ptr - start), start);

	offer_children(r, dir, false);
}

static void offer_sources(struct completion_request *r)
{
	offer_children(r, "by-source", true);
}

/* The first row that fits counts. `what` is a flag's name, or "" for an operand after the first. */
static const struct rule {
	const char *command, *what;
	const char *kind;
	void (*offer)(struct completion_request *r);
} rules[] = {
	{ "cat", "", "words", offer_paths },
	{ "forget", "archive", "directories" },
	{ "forget", "source", "words", offer_sources },
	{ "ingest", "", "files" },
	{ "ingest", "format", "words", offer_formats },
	{ "learn", "from", "words", offer_paths },
	{ "learn", "vocab", "files" },
	{ "ls", "", "words", offer_paths },
	{ "mount", "options", "words", offer_mount_options },
	{ "rebuild", "format", "words", offer_formats },
	{ "rebuild", "source", "words", offer_sources },
	{ "rebuild", "unset", "words", offer_stored_options },
};

static void answer_with(struct completion_request *r, const char *kind,
			void (*offer_all)(struct completion_request *))
{
	puts(kind);
	if (offer_all)
		offer_all(r);
}

static void answer_by_rule(struct completion_request *r, const char *what, const char *otherwise)
{
	for (const struct rule *rule = rules; what && rule < rules + COUNT_OF(rules); rule++)
		if (!strcmp(rule->command, r->command->name) && !strcmp(rule->what, what)) {
			answer_with(r, rule->kind, rule->offer);
			return;
		}
	puts(otherwise);
}

/* The flag in `word` that takes a value, or NULL. *value is NULL if that is the next word. */
static const struct flag *flag_with_value(const struct command *command, const char *word,
					  const char **value)
{
	size_t name_end = strcspn(word, "=");

	for (const struct flag *f = command->flags; f && f->help; f++) {
		if (!f->argument)
			continue;
		if (word[1] == '-' && f->name &&
		    slice_eq((struct slice){ word + 2, name_end - 2 }, slice_of(f->name))) {
			*value = word[name_end] ? word + name_end + 1 : NULL;
			return f;
		}

		const char *letter = word[1] != '-' && f->letter ? strchr(word, f->letter) : NULL;

		if (letter) {
			*value = letter[1] ? letter + 1 : NULL;
			return f;
		}
	}
	return NULL;
}

/* Counts the operands, and returns the flag that still waits for its value, or NULL. */
static const struct flag *read_whole_words(struct completion_request *r, char *const *words,
					   size_t count)
{
	const struct flag *waiting = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *word = words[i];
		const char *value = NULL;

		if (waiting) {
			waiting = NULL;
		} else if (r->flags_ended || word[0] != '-' || !word[1]) {
			r->store = r->operands++ ? r->store : word;
		} else if (!strcmp(word, "--")) {
			r->flags_ended = true;
		} else {
			waiting = flag_with_value(r->command, word, &value);
			waiting = value ? NULL : waiting;
		}
	}
	return waiting;
}

static void answer(struct completion_request *r, char *const *words, size_t count)
{
	const struct flag *flag = read_whole_words(r, words, count);
	const char *word = r->typed.ptr;
	const char *value = NULL;

	if (flag) {
		answer_by_rule(r, flag->name, "words");
	} else if (word[0] == '-' && !r->flags_ended) {
		flag = flag_with_value(r->command, word, &value);
		if (value) {
			keep(r, (size_t)(value - word));
			answer_by_rule(r, flag->name, "words");
		} else {
			answer_with(r, "words", offer_flags);
		}
	} else if (r->operands >= r->command->max_operands) {
		answer_with(r, "words", offer_flags);
	} else {
		answer_by_rule(r, r->operands ? "" : NULL, "directories");
	}
}

void complete(char *const *words, size_t count)
{
	const char *last = count ? words[count - 1] : "";
	struct completion_request r = { .kept = { last, 0 }, .typed = slice_of(last) };

	if (count < 2) {
		answer_with(&r, "words", offer_commands);
		return;
	}
	r.command = command_named(words[0]);
	if (r.command)
		answer(&r, words + 1, count - 2);
	else
		puts("words");
}

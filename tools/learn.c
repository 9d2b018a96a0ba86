#include <stdio.h>

#include "db/writer.h"
#include "fs/views/selection.h"
#include "language/learn.h"
#include "text/wordpiece/trainer.h"
#include "tools/browse.h"
#include "tools/command.h"
#include "tools/rewrite.h"

static const struct flag flags[] = {
	{ "from", 0, "PATH",
	  "the selection of normal lines, as a path in the tree (default: all)" },
	{ "vocab", 0, "FILE", "take this BERT vocab.txt, and do not train a vocabulary" },
	{ "size", 0, "N", "train at most N pieces (default: 8192)" },
	{ 0 },
};

struct learn_settings {
	const char *store, *from, *vocab;
	uint64_t size;
};

static int parse_settings(const struct call *call, struct learn_settings *s)
{
	const char *size = call_flag(call, "size");
	const char *from = call_flag(call, "from");

	*s = (struct learn_settings){ call->operands[0], from ? from : "all",
				      call_flag(call, "vocab"), DEFAULT_PIECES };
	vec_each(given, &call->flags)
		if (!*given->value)
			return command_misused(call, "--%s cannot be empty", given->flag->name);
	if (size && s->vocab)
		return command_misused(call, "--vocab and --size exclude each other");
	if (size && (!slice_to_u64(slice_of(size), &s->size) || s->size < TRAINER_MIN_PIECES ||
		     s->size > VOCABULARY_MAX_PIECES))
		return command_misused(call, "--size takes a number from %d to %u, not \"%s\"",
				       TRAINER_MIN_PIECES, VOCABULARY_MAX_PIECES, size);
	return EXIT_DONE;
}

/*
 * Finds the lines at a path, which is a selection or its `lines`. Notes that path, without its
 * links, in the record.
 */
static int select_lines(struct tree *tree, const char *path, struct selection **out,
			struct learned *record, struct error *err)
{
	AUTO_DROP struct node *node = NULL;

	TRY(browse_resolve(tree, path, &node, err));
	if (node->type != &selection_type && node->type->base != &selection_type &&
	    node->type != &lines_type)
		return error_set(err, EINVAL,
				 "it is not a selection, such as all or by-level/info");
	TRY(node_selection(node, out, err));
	if (!(*out)->total.lines_end)
		return error_set(err, ENODATA, "there are no lines to learn from");
	buf_set(&record->from, slice_of(node->path));
	return 0;
}

/* Only reads the store, so an ingest can run meanwhile. */
static int study(const struct learn_settings *s, struct learned *record, struct error *err)
{
	AUTO(tree_close_p) struct tree *tree = NULL;
	AUTO_DROP struct selection *selection = NULL;
	AUTO_VOCABULARY *vocabulary = NULL;
	struct error why;

	TRY(tree_open(s->store, &tree_defaults, &tree, err));
	if (s->vocab) {
		TRY(learn_vocabulary_file(s->vocab, &vocabulary, err));
		buf_set(&record->file, slice_of(s->vocab));
	}
	if (select_lines(tree, s->from, &selection, record, &why) < 0)
		return error_set(err, why.code, "%s: %s", s->from, why.text);
	if (!vocabulary)
		TRY(learn_vocabulary(selection, s->size, &vocabulary, err));
	return learn_record(selection, vocabulary, record, err);
}

static int save(const char *path, const struct learned *record, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;

	TRY(store_open(path, &(struct store_options){ .write = true }, &store, err));

	int status = writer_open(store, false, &writer, err);

	if (status == -EAGAIN) {
		complain("%s: waiting for an ingest to finish", path);
		status = writer_open(store, true, &writer, err);
	}
	TRY(status);
	writer_put_learned(writer, record);
	return writer_commit(writer, err);
}

static int run(const struct call *call)
{
	AUTO_LEARNED record = { 0 };
	AUTO_BUF text = { 0 };
	struct learn_settings settings;
	struct error err;

	if (parse_settings(call, &settings))
		return EXIT_USAGE;
	if (upgrade_stores(call->operands, 1, &err) < 0 || study(&settings, &record, &err) < 0 ||
	    save(settings.store, &record, &err) < 0)
		return command_failed(&err);
	learned_describe(&record, &text);
	printf("learned %s\n", buf_string(&text));
	return EXIT_DONE;
}

const struct command learn_command = {
	.name = "learn",
	.operands = "STORE",
	.summary = "Fix the WordPiece vocabulary and what counts as normal",
	.min_operands = 1,
	.max_operands = 1,
	.flags = flags,
	.run = run,
};

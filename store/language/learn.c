#include "language/learn.h"

#include <stdio.h>

#include "base/cancel.h"
#include "db/segment/segment_reader.h"
#include "language/normal.h"
#include "text/wordpiece/trainer.h"

enum { CHECK_EVERY = 1024 };

/* Adds each distinct message once, with the number of selected lines that have it. */
static int add_messages(struct trainer *trainer, struct scan *scan, const struct lineset *set,
			struct error *err)
{
	AUTO_FREE uint32_t *weights = xcalloc(scan->segment->messages, sizeof(*weights));
	struct slice text;
	uint32_t message;

	lineset_each(line, set) {
		TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
		weights[message]++;
	}
	for (message = 0; message < scan->segment->messages; message++) {
		if (message % CHECK_EVERY == 0)
			TRY(cancel_check(err));
		if (!weights[message])
			continue;
		TRY(scan_message(scan, message, &text, err));
		trainer_add(trainer, text, weights[message]);
	}
	return 0;
}

int learn_vocabulary(const struct selection *selection, size_t size, struct vocabulary **out,
		     struct error *err)
{
	AUTO_TRAINER *trainer = trainer_new();
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(add_messages(trainer, &scan, &set, err));
	}
	return trainer_finish(trainer, size, out, err);
}

int learn_vocabulary_file(const char *path, struct vocabulary **out, struct error *err)
{
	size_t most = VOCABULARY_MAX_BYTES + 1; /* enough for the parser to refuse */
	AUTO_FREE char *text = xmalloc(most);
	FILE *file = fopen(path, "re");
	size_t n = file ? fread(text, 1, most, file) : 0;
	int failure = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (failure)
		return error_at_path(err, failure, path);
	return vocabulary_parse((struct slice){ text, n }, path, out, err);
}

int learn_record(const struct selection *selection, const struct vocabulary *vocabulary,
		 struct learned *record, struct error *err)
{
	record->lines = selection->total.lines_end;
	record->pieces = vocabulary_size(vocabulary);
	buf_set(&record->parts[LEARNED_VOCABULARY], vocabulary_text(vocabulary));
	return normal_train(selection, vocabulary, &record->parts[LEARNED_NORMAL], err);
}

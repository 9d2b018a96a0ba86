/* A plain ingest: one walk over the inputs. */
#include "ingest/follow/pipe.h"
#include "ingest/session.h"
#include "ingest/shard/plan.h"
#include "ingest/source/ingest_file.h"
#include "ingest/source/target.h"
#include "ingest/stop.h"

static int visit_file(void *context, struct input *in)
{
	AUTO(bookmark_free_p) struct bookmark *mark = bookmark_new();
	struct error problem = { 0 };

	return file_store(context, in, mark, &problem);
}

static int visit_is_stored(void *context, struct input *in)
{
	return file_is_stored(context, in);
}

static void *visit_ahead(void *context, struct input *in)
{
	return file_prepare(context, in);
}

static int visit_pipe(void *context, const struct file_visit *visit, int fd)
{
	return pipe_ingest(context, visit, fd);
}

static void visit_skipped(void *context, bool failed, const char *message)
{
	struct session *s = context;

	if (stop_requested())
		return;
	s->report->files_skipped += !failed;
	report_say(s->report, failed ? SEVERITY_FAILURE : SEVERITY_NOTICE, "%s", message);
}

static void visit_added(void *context, const char *path, const char *argument)
{
	const struct session *s = context;

	report_say(s->report, SEVERITY_NOTICE, "%s: also read, for the titles of the pages in %s",
		   path, argument);
}

static bool visit_known(void *context, const char *identity)
{
	return target_exists(context, identity);
}

static bool visit_is_pattern(void *context, const char *file_name)
{
	const struct session *s = context;

	return name_pattern_match(s->options->read.patterns, slice_of(file_name),
				  &(struct name_parts){ 0 });
}

struct input_visitor session_visitor(struct session *s)
{
	return (struct input_visitor){
		.context = s,
		.file = visit_file,
		.skipped = visit_skipped,
		.added = visit_added,
		.known = visit_known,
		.is_pattern = visit_is_pattern,
		.pipe = visit_pipe,
		.threads = pipeline_threads(s->options),
		.name = s->options->name,
		.store = s->store ? store_path(s->store) : NULL,
		.progress = &s->report->progress,
		.neighbours = &s->neighbours,
	};
}

static int finish(struct session *s)
{
	TRY(session_conclude(s));
	return stop_check(s->err);
}

int ingest_run(struct store *store, char *const *paths, size_t count,
	       const struct ingest_options *options, struct ingest_report *report,
	       struct error *err)
{
	AUTO(session_release) struct session s = { store, options, report, err };

	s.visitor = session_visitor(&s);
	s.visitor.prepare = visit_ahead;
	s.visitor.is_stored = visit_is_stored;
	TRY(session_start(&s));
	TRY(input_walk(paths, count, &s.visitor));
	return finish(&s);
}

void ingest_list(const char *directory, char *const *paths, size_t count,
		 const struct ingest_options *options, struct ingest_report *report,
		 struct walk *out)
{
	struct session s = { .options = options, .report = report };
	struct input_visitor visitor = session_visitor(&s);

	visitor.known = NULL;
	visitor.store = directory;
	walk_list(out, paths, count, &visitor);
}

int ingest_plan(struct store *store, struct shard_plan *plan, const struct ingest_options *options,
		struct ingest_report *report, struct error *err)
{
	AUTO(session_release) struct session s = { store, options, report, err, .is_shard = true };

	s.visitor = session_visitor(&s);
	s.visitor.prepare = visit_ahead;
	TRY(session_start(&s));
	TRY(shard_plan_prepare(plan, &s.visitor, err));
	TRY(walk_visit(&plan->walk, &s.visitor));
	return finish(&s);
}

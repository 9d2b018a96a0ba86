#include "base/cancel.h"
#include "base/parallel_for.h"
#include "db/build/builder.h"
#include "db/catalog/learned.h"
#include "db/catalog/templates.h"
#include "metrics/values.h"
#include "upkeep/check/check_parts.h"

enum { WINDOW = 64 }; /* segments that are checked before their faults are told, in order */

struct checking {
	struct {
		struct scan scan;
		struct builder *builder;
	} members[PARALLEL_THREADS];
	struct segment_fault faults[WINDOW];
};

static void checking_free(struct checking *c)
{
	for (unsigned i = 0; i < PARALLEL_THREADS; i++) {
		scan_release(&c->members[i].scan);
		builder_free(c->members[i].builder);
	}
	free(c);
}

DEFINE_AUTO(struct checking, checking_free);

static int check_segment(void *context, unsigned member, size_t index, struct error *err)
{
	struct checking *c = context;
	struct scan *scan = &c->members[member].scan;
	struct segment_fault *fault = &c->faults[index % WINDOW];

	*fault = (struct segment_fault){ 0 };
	scan_segment(scan, scan->snapshot->segments.at[index]);
	TRY(cancel_check(err));
	TRY(verify_segment(scan, c->members[member].builder, fault, err));
	return fault->part ? 0 : check_queries(scan, fault, err);
}

static void keep_losses(struct check_report *report, const struct segment *segment,
			const struct segment_fault *fault)
{
	for (uint32_t line = 0; line < segment->lines; line++) {
		if (!fault_loses(fault, line))
			continue;
		if (line && fault_loses(fault, line - 1))
			vec_last(&report->losses)->count++;
		else
			vec_push(&report->losses, (struct dead_range){ segment->id + line, 1 });
	}
}

static int check_segments(const struct snapshot *snapshot, struct check_report *report,
			  struct error *err)
{
	AUTO(checking_free_p) struct checking *c = NEW(struct checking);
	struct scan *scan = &c->members[0].scan;

	for (unsigned i = 0; i < PARALLEL_THREADS; i++) {
		c->members[i].scan.snapshot = snapshot;
		c->members[i].builder = builder_new();
	}
	for (size_t i = 0, count = snapshot->segments.len; i < count; i++) {
		const struct segment_fault *fault = &c->faults[i % WINDOW];

		if (i % WINDOW == 0)
			TRY(parallel_for(i, MIN(i + WINDOW, count), check_segment, c, err));
		if (!fault->part)
			continue;
		scan_segment(scan, snapshot->segments.at[i]);
		check_describe(report, scan, fault);
		report->lost_lines += fault->lost;
		if (report->keeps_losses)
			keep_losses(report, scan->segment, fault);
	}
	return 0;
}

static int read_templates(const struct snapshot *snapshot, struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;

	return templates_get(snapshot, &templates, err);
}

static int read_learned(const struct snapshot *snapshot, struct error *err)
{
	AUTO_LEARNED learned = { 0 };
	uint64_t digest = 0;
	int found = learned_get(snapshot, LEARNED_PARTS, &learned, err);

	if (found <= 0)
		return found;
	for (unsigned i = 0; i < LEARNED_PARTS; i++)
		digest = slice_hash(buf_slice(&learned.parts[i]), digest);
	if (digest != learned.digest)
		return error_set(err, EIO, "what was learned does not match its hash");
	return 0;
}

static int read_values(const struct run *run, void *snapshot, struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	const struct value *value;
	int found;

	while ((found = values_next(values, &value, err)) > 0)
		;
	return found;
}

int check_snapshot(const struct snapshot *snapshot, struct check_report *report, struct error *err)
{
	for (unsigned step = 0; step < VERIFY_STEPS; step++)
		TRY(check_outcome(report, verify_database(snapshot, step, err), err));
	TRY(check_outcome(report, read_templates(snapshot, err), err));
	TRY(check_outcome(report, read_learned(snapshot, err), err));
	TRY(check_segments(snapshot, report, err));
	TRY(check_sources(snapshot, report, err));
	/* The index and the runs reach over many segments, and would only meet the same faults. */
	if (report->faults)
		return 0;
	TRY(check_index(snapshot, report, err));
	return check_outcome(report,
			     runs_each_version(snapshot, read_values, (void *)snapshot, err), err);
}

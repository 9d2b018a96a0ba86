/* The index across segments, on a store of thousands of tiny segments. */
#include "unit.h"

#include <stdio.h>

#include "db/index/index_keeper.h"
#include "db/snapshot/volume.h"
#include "facts/facts.h"
#include "ingest/ingest.h"
#include "query/selection.h"
#include "upkeep/check/check.h"

static struct error err;

struct fixture {
	char *log;
	struct store *store;
	unsigned lines;
};

static void fixture_release(struct fixture *f)
{
	store_close(f->store);
	free(f->log);
}

static struct fixture fixture_open(void)
{
	const char *directory = unit_directory();
	AUTO_FREE char *path = xprintf("%s/store", directory);
	struct fixture f = { xprintf("%s/slurmctld.log", directory) };

	must(store_open(path, &(struct store_options){ .write = true, .create = true }, &f.store,
			&err));
	return f;
}

static void say(UNUSED void *context, enum severity severity, const char *message)
{
	ck_assert_msg(severity != SEVERITY_FAILURE, "%s", message);
}

/* Each is a segment. Jobs lie far apart, and the first and last are in all, so bounds tell nothing.
 */
static void add_lines(struct fixture *f, unsigned count)
{
	FILE *out = fopen(f->log, "ae");

	ck_assert(out);
	for (unsigned end = f->lines + count; f->lines < end; f->lines++)
		fprintf(out,
			"[2026-03-01T10:00:00] JobId=1 JobId=%u JobId=9999999 id%04ux group%03ux\n",
			1000 + f->lines * 100, f->lines, f->lines % 100);
	ck_assert(!fclose(out));
	must(ingest_run(f->store, &f->log, 1,
			&(struct ingest_options){ .threads = 2, .batch_bytes = 100 },
			&(struct ingest_report){ .say = say }, &err));
}

static struct snapshot *newest(const struct fixture *f)
{
	struct snapshot *snapshot;

	must(store_snapshot(f->store, &snapshot, &err));
	return snapshot;
}

static uint64_t grep_count(const struct fixture *f, const char *token)
{
	AUTO_FREE char *command = xprintf("grep -ciw %s '%s'", token, f->log);
	FILE *in = popen(command, "re"); /* NOLINT(cert-env33-c) */
	char count[32] = "";

	ck_assert(in && fgets(count, sizeof(count), in));
	pclose(in);
	return strtoull(count, NULL, 10);
}

static uint64_t count_token(const struct snapshot *snapshot, const char *token)
{
	AUTO_DROP struct query *query = query_token(slice_of(token));
	AUTO_DROP struct selection *selection = NULL;

	must(selection_run(query, snapshot, NULL, &selection, &err));
	return selection->total.lines_end;
}

static size_t segments_read_for(const struct snapshot *snapshot, const char *token)
{
	AUTO_FREE struct segment_set set = segment_set_from(snapshot, 0);

	index_keep_token(snapshot, slice_of(token), 0, &set);
	return segment_set_size(&set);
}

static void assert_as_grep(const struct fixture *f, const struct snapshot *snapshot)
{
	static const char *const tokens[] = { "id0000x",   "id0031x", "id0255x", "id2047x",
					      "group042x", "jobid",   "3500",    "absent" };

	for (size_t i = 0; i < COUNT_OF(tokens); i++)
		ck_assert_uint_eq(count_token(snapshot, tokens[i]), grep_count(f, tokens[i]));
}

static void ignore_fault(UNUSED struct slice text)
{
}

static uint64_t faults(const struct snapshot *snapshot)
{
	struct check_report report = { ignore_fault };

	must(check_snapshot(snapshot, &report, &err));
	ck_assert_uint_eq(report.lost_lines, 0);
	return report.faults;
}

static void assert_finds_job(const struct snapshot *snapshot, uint64_t number)
{
	AUTO_FREE struct segment_set set = segment_set_from(snapshot, 0);
	AUTO_BUF key = { 0 };
	struct fact fact;

	put_fixed(&key, number, 8);
	index_keep_facts(snapshot,
			 (struct fact_range){ FACT_JOB, buf_slice(&key), buf_slice(&key) }, &set);
	ck_assert_uint_le(segment_set_size(&set), SMALLEST_GROUP + 2);

	AUTO(facts_close_p)
	struct facts *facts = facts_open(snapshot, FACT_JOB, buf_slice(&key), buf_slice(&key));

	ck_assert_int_eq(facts_next(facts, &fact, &err), 1);
	ck_assert_uint_eq(fact.segment->id + fact.line, (number - 1000) / 100);
	ck_assert_int_eq(facts_next(facts, &fact, &err), 0);
}

/* The fixture's own store has all the descriptors that a process keeps on the heap. */
static void assert_copy_is_paged(const struct fixture *f)
{
	AUTO_FREE char *path = xprintf("%s.copy", store_path(f->store));
	AUTO_FREE char *command = xprintf("cp -r '%s' '%s'", store_path(f->store), path);
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	ck_assert_int_eq(system(command), 0); /* NOLINT(cert-env33-c) */
	must(store_open(path, &(struct store_options){ 0 }, &store, &err));
	must(store_snapshot(store, &snapshot, &err));
	vec_each(segment, &snapshot->segments)
		ck_assert((*segment)->is_paged);
	assert_as_grep(f, snapshot);
}

START_TEST(groups_merge_in_tiers_and_rule_out_nearly_all_segments)
{
	AUTO(fixture_release) struct fixture f = fixture_open();

	add_lines(&f, 31);

	AUTO_DROP struct snapshot *small = newest(&f);

	ck_assert_uint_eq(small->groups.len, 0);
	add_lines(&f, 200);

	AUTO_DROP struct snapshot *early = newest(&f);

	ck_assert_uint_ge(early->groups.len, 5);
	add_lines(&f, 2300);

	AUTO_DROP struct snapshot *late = newest(&f);

	ck_assert_uint_gt(late->segments.len, 2500);
	ck_assert_uint_ge(late->groups.at[0]->ends.len, 2048);
	ck_assert_uint_le(late->groups.len, 10);
	ck_assert_uint_le(segments_read_for(late, "id1234x"), SMALLEST_GROUP + 2);
	assert_as_grep(&f, late);
	assert_copy_is_paged(&f);
	for (uint64_t line = 0; line < f.lines; line += 97)
		assert_finds_job(late, 1000 + line * 100);

	/* Its groups are gone, and their room has been used again. */
	ck_assert_uint_eq(count_token(early, "id0100x"), 1);
	ck_assert_uint_eq(count_token(early, "group030x"), 3);
}
END_TEST

static void spoil_part(const struct segment_group *group)
{
	AUTO(changes_release) struct changes changes = { 0 };
	static const char zeros[16 << 10];

	changes_put(&changes, SPACE_CHUNKS, index_part_key(group, 0),
		    (struct slice){ zeros, sizeof(zeros) });
	must(env_commit(group->all.volume->env, &changes, &err));
}

START_TEST(a_damaged_group_rules_out_nothing_and_later_ones_merge_without_it)
{
	AUTO(fixture_release) struct fixture f = fixture_open();

	add_lines(&f, 80);

	AUTO_DROP struct snapshot *sound = newest(&f);

	ck_assert_uint_eq(faults(sound), 0);
	spoil_part(sound->groups.at[0]);
	add_lines(&f, 280);

	AUTO_DROP struct snapshot *damaged = newest(&f);

	assert_as_grep(&f, damaged);
	ck_assert_ptr_eq(damaged->groups.at[0], sound->groups.at[0]);
	ck_assert_uint_ge(damaged->groups.at[1]->ends.len, 256);
	ck_assert_uint_eq(faults(damaged), 1);
}
END_TEST

/* As after a kill between a group's parts and its record. */
START_TEST(parts_without_a_record_are_written_over)
{
	AUTO(fixture_release) struct fixture f = fixture_open();
	AUTO(changes_release) struct changes changes = { 0 };

	add_lines(&f, 40);

	AUTO_DROP struct snapshot *before = newest(&f);

	changes_delete(&changes, SPACE_META, (struct db_key){ META_INDEX });
	must(env_commit(before->volume->env, &changes, &err));
	add_lines(&f, 1);

	AUTO_DROP struct snapshot *after = newest(&f);

	ck_assert_uint_eq(after->groups.len, 1);
	ck_assert_uint_eq(after->groups.at[0]->first_part, before->groups.at[0]->first_part);
	ck_assert_uint_ne(after->groups.at[0]->all.salt, before->groups.at[0]->all.salt);
	assert_as_grep(&f, after);
	ck_assert_uint_eq(faults(after), 0);
}
END_TEST

/* Its checksums are right. */
START_TEST(check_notices_a_group_that_lacks_a_token)
{
	AUTO(fixture_release) struct fixture f = fixture_open();
	AUTO(index_draft_free_p) struct index_draft *draft = index_draft_new();

	add_lines(&f, 40);

	AUTO_DROP struct snapshot *sound = newest(&f);
	AUTO_SCAN scan = { sound };

	for (size_t i = 0; i < SMALLEST_GROUP; i++) {
		scan_segment(&scan, sound->segments.at[i]);
		must(index_draft_add_segment(
			draft, &scan, &(struct segment_hashes){ &(uint32_t){ 1 }, i == 7 }, &err));
	}
	must(index_draft_store(draft, sound->volume->env, &(uint64_t){ 0 }, &err));

	AUTO_DROP struct snapshot *wrong = newest(&f);

	ck_assert_uint_eq(faults(wrong), 1);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_test(tests, groups_merge_in_tiers_and_rule_out_nearly_all_segments);
	tcase_add_test(tests, a_damaged_group_rules_out_nothing_and_later_ones_merge_without_it);
	tcase_add_test(tests, parts_without_a_record_are_written_over);
	tcase_add_test(tests, check_notices_a_group_that_lacks_a_token);
}

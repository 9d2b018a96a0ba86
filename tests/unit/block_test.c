/* Strings with variables of every kind, through a block and back, and searched in it. */
#include "unit.h"

#include <inttypes.h>

#include "db/build/block_writer.h"
#include "db/codec/predicted.h"
#include "db/codec/stencil.h"
#include "db/segment/block_search.h"
#include "db/segment/block_states.h"
#include "db/segment/spell.h"
#include "db/segment/spell_members.h"
#include "db/segment/table_columns.h"
#include "facts/counter/value.h"
#include "text/regex.h"

static uint64_t any_number(void)
{
	return (unit_random(1ULL << 32) << 32 | unit_random(1ULL << 32)) >> unit_random(64);
}

START_TEST(lists_of_numbers_read_back)
{
	static uint64_t values[MOST_PREDICTED];
	int predicted = 0;

	for (int round = 0; round < 600; round++) {
		size_t count = 1 + unit_random(round % 50 ? 700 : MOST_PREDICTED);
		uint64_t habit = unit_random(5);
		AUTO_BUF bytes = { 0 };

		for (size_t i = 0, back = 1; i < count; i++) {
			back = unit_random(20) ? back : 1 + unit_random(i + 1);
			values[i] = back > i || !unit_random(1 + habit * 9)
					    ? any_number()
					    : values[i - back] + unit_random(habit);
		}
		number_list_put(&bytes, values, count, true);
		buf_room(&bytes, TEXT_SLACK);

		struct wire in = { buf_slice(&bytes) };
		struct number_list list = number_list_head(&in, count);
		AUTO_FREE char *room = xmalloc(number_list_room(&list, count) + 1);
		AUTO_FREE uint64_t *wide = xcalloc(count, sizeof(*wide));
		const char *body = get_bytes(&in, list.body_size).ptr;

		predicted += list.is_predicted;
		list.bits = body;
		ck_assert(!in.bad && !in.in.len);
		ck_assert(!list.is_predicted || number_list_expand(&list, body, count, wide, room));
		for (size_t i = 0; i < count; i++)
			if (number_list_at(&list, i) != values[i])
				ck_abort_msg("round %d, value %zu", round, i);
	}
	ck_assert_int_gt(predicted, 100);
}

enum { SHAPES = 10 };

static void add_value(struct buf *out, uint64_t shape)
{
	static const char *const odd[] = { "007",
					   "1.50",
					   "1e3",
					   "-0",
					   "0",
					   "",
					   "GET",
					   "\xc3\x84"
					   "1",
					   "a\xff"
					   "2",
					   "1.2.3.04",
					   "\3 4",
					   "\33[1m5",
					   "x\\\"y 9",
					   "K\xe2\x84\xaa"
					   "7" };
	uint64_t n = any_number();

	if (shape == 0)
		buf_printf(out, "%" PRIu64, n);
	else if (shape == 1)
		buf_printf(out, "%.*f", (int)unit_random(4), (double)(n % 100000) / 70 - 100);
	else if (shape == 2)
		buf_printf(out, "10.%d.%d.%d", (int)(n % 3), (int)unit_random(256),
			   (int)unit_random(9));
	else if (shape == 3)
		buf_printf(out, "%08" PRIx64 "-4%03x-%016" PRIx64, n >> 32, (int)unit_random(4096),
			   n);
	else if (shape == 4)
		buf_printf(out, "0x%04X", (unsigned)unit_random(65536));
	else if (shape == 5)
		buf_printf(out, "Cn%04d", (int)unit_random(2000));
	else if (shape == 6)
		buf_printf(out, "%02d:%02d:%07d", (int)(n % 24), (int)unit_random(60),
			   (int)(n % 999));
	else if (shape == 7)
		buf_printf(out, "/a/long/path/of/release/2/%" PRIu64 "%d/core", n, (int)(n % 100));
	else if (shape == 8)
		buf_printf(out, "%6d", (int)(n % 100000));
	else
		buf_adds(out, odd[unit_random(COUNT_OF(odd))]);
}

static void make_strings(struct interner *strings)
{
	static const char *const between[] = {
		" ", " port ", "=", "|", "\"", "\" \"", "\":", "] ["
	};
	AUTO_BUF text = { 0 };

	for (int pattern = 0; pattern < 3; pattern++) {
		uint64_t design = unit_random(1ULL << 40);
		uint64_t strays = 1 + unit_random(400);

		for (uint64_t left = unit_random(unit_random(20) ? 200 : 2000) + 1; left;
		     left--, text.len = 0) {
			for (uint64_t rest = design; rest; rest /= SHAPES * COUNT_OF(between)) {
				add_value(&text, unit_random(strays) ? rest % SHAPES
								     : unit_random(SHAPES));
				buf_adds(&text, between[rest / SHAPES % COUNT_OF(between)]);
			}
			intern(strings, buf_slice(&text));
		}
	}
	buf_room(&strings->text, TEXT_SLACK);
}

/* It has only the long lists of the last block that was packed. */
static struct chunk_writer packed;

static struct packed_block *pack(struct strings strings)
{
	const struct patterns *p = strings.patterns;
	AUTO(block_writer_release) struct block_writer w = { 0 };
	struct packed_block *block = block_new();

	for (uint32_t at = 0; at < p->order.len; at = w.strings) {
		uint32_t pattern = p->cuts.at[p->order.at[at]].pattern;

		if (pattern == NO_PATTERN)
			block_add_single(&w, intern_text(strings.texts, p->order.at[at]));
		else
			block_add_members(&w, strings, &p->order.at[at], p->sizes.at[pattern]);
	}
	buf_add(&block->text, buf_slice(&w.out.forms));
	buf_add(&block->numbers, buf_slice(&w.out.lists));
	buf_room(&block->text, TEXT_SLACK);
	buf_room(&block->numbers, TEXT_SLACK);
	block->count = w.strings;
	chunk_writer_release(&packed);
	packed = (struct chunk_writer){ 0 };
	block_writer_end(&w, &packed);
	packed.segment.copy = packed.value;
	return block;
}

/* Gives false at damage. */
static bool spell(const struct packed_block *block, uint32_t string, struct buf *out)
{
	const struct block_item *item = block_item_of(block, string);
	uint32_t member = string - item->first;
	AUTO_FREE char *room = xmalloc(string_room(block, item, member));

	if (!block_load_item(block, &packed.segment, item))
		return false;
	buf_set(out, slice_between(room, spell_string(block, item, member, room) - 1));
	return true;
}

/* Some strings of the pattern that has this one read the same together as one by one. */
static void check_members(const struct packed_block *block, uint32_t string)
{
	const struct block_item *item = block_item_of(block, string);
	size_t count = 1 + unit_random(MOST_MEMBERS);
	uint32_t members[MOST_MEMBERS];
	char *starts[MOST_MEMBERS];
	char *ends[MOST_MEMBERS];
	AUTO_BUF text = { 0 };

	if (!item->longest || !block_load_item(block, &packed.segment, item))
		return;
	for (size_t i = 0; i < count; i++) {
		members[i] = (uint32_t)unit_random(item_strings(item));
		ends[i] = starts[i] = xmalloc(string_room(block, item, members[i]));
	}
	spell_members(block, item, members, ends, count);
	for (size_t i = 0; i < count; i++) {
		if (!spell(block, item->first + members[i], &text) ||
		    !slice_eq(slice_between(starts[i], ends[i] - 1), buf_slice(&text)))
			ck_abort_msg("%.*s", FMT(buf_slice(&text)));
		free(starts[i]);
	}
}

/* Some of a string's term, folded. It is often one or more whole tokens. */
static void pick_needle(struct slice text, struct buf *out)
{
	size_t at = unit_random(text.len + 1);
	bool is_whole = unit_random(3);
	size_t least = unit_random(3) ? unit_random(6) : 40;

	while (is_whole && at && at < text.len && is_word(text.ptr[at - 1]))
		at--;
	for (; at < text.len && text.ptr[at] > 0 && is_term_byte(text.ptr[at]) &&
	       (out->len < least || (is_whole && is_word(text.ptr[at])));
	     at++)
		buf_addc(out, to_lower(text.ptr[at]));
	if (!out->len)
		buf_addc(out, '7');
}

static void check_search(const struct packed_block *block, struct strings strings, bool is_sound)
{
	AUTO_FREE char *marks = xcalloc(block->count, 1);
	AUTO(block_needle_release) struct block_needle needle = { 0 };
	AUTO_BUF text = { 0 };

	pick_needle(intern_text(strings.texts, (uint32_t)unit_random(block->count)), &text);
	block_needle_start(&needle, buf_slice(&text), (enum match_kind)(unit_random(4) % 3));

	int found = block_search(block, &packed.segment, &needle, marks);

	for (uint32_t i = 0; is_sound && i < block->count; i++) {
		struct slice string = intern_text(strings.texts, strings.patterns->order.at[i]);

		if (marks[i] != matcher_test(needle.matcher, string) || found < marks[i])
			ck_abort_msg("%.*s in %.*s", FMT(needle.text), FMT(string));
	}
}

/* Some of a string, with classes, quantifiers and other syntax put in. */
static void pick_regex(struct slice text, struct buf *out)
{
	static const char *const classes[] = { "\\d", "\\w", "\\W", ".", "[0-4a-c]", "[^1]" };
	static const char *const after[] = { "?", "*", "+", "{2}", "{1,3}", "++", "|", "\\b", "$" };
	size_t at = unit_random(text.len + 1);

	buf_adds(out, unit_random(6) ? "" : "(?i)");
	buf_adds(out, at ? "" : "^");
	for (size_t end = at + 1 + unit_random(12); at < MIN(end, text.len); at++) {
		if (text.ptr[at] < ' ' || !unit_random(3))
			buf_adds(out, classes[unit_random(COUNT_OF(classes))]);
		else
			buf_printf(out, is_word(text.ptr[at]) ? "%c" : "\\%c", text.ptr[at]);
		buf_adds(out, unit_random(6) ? "" : after[unit_random(COUNT_OF(after))]);
	}
}

/* Counts each verdict, and holds it against PCRE2's unless `counts` is NULL. */
static void check_regex(const struct packed_block *block, struct strings strings, int *counts)
{
	AUTO(regex_free_p) struct regex *regex = NULL;
	AUTO_BUF pattern = { 0 };
	struct error err;

	pick_regex(intern_text(strings.texts, (uint32_t)unit_random(block->count)), &pattern);
	ck_assert_int_eq(regex_compile(buf_slice(&pattern), &regex, &err), 0);

	AUTO_FREE struct positions *positions = positions_of_regex(buf_slice(&pattern));

	if (!positions)
		return;

	AUTO(regex_run_free_p) struct regex_run *run = regex_run_new(regex, REGEX_AS_TEXT);
	AUTO(automaton_free_p) struct automaton *a = automaton_new(positions);
	AUTO(block_runner_release)
	struct block_runner runner = { a, &packed.segment, automaton_start(a) };
	AUTO_FREE automaton_state *states = xcalloc(block->count, sizeof(*states));

	for (uint32_t i = 0; i < block->count; i++)
		states[i] = unit_random(4) != 0;
	ck_assert(block_run(block, &runner, states) || !counts);
	for (uint32_t i = 0; counts && i < block->count; i++) {
		struct slice string = intern_text(strings.texts, strings.patterns->order.at[i]);

		if (!states[i])
			continue;

		enum match_verdict verdict = automaton_finish(a, states[i]);

		counts[verdict]++;
		if (verdict == (regex_test(run, string, &err) ? VERDICT_NO : VERDICT_YES))
			ck_abort_msg("%.*s in %.*s", FMT(buf_slice(&pattern)), FMT(string));
	}
}

static void find_likenesses(const struct interner *texts, uint32_t *likenesses)
{
	AUTO(intern_release) struct interner stencils = { 0 };
	AUTO_FREE uint32_t *firsts = xcalloc(intern_count(texts), sizeof(*firsts));
	char room[LONGEST_STENCIL];

	for (uint32_t id = intern_count(texts); id--;)
		if (cut_stencil(intern_text(texts, id), room))
			firsts[intern(&stencils,
				      (struct slice){ room, intern_text(texts, id).len })] = id;
	for (uint32_t id = 0; id < intern_count(texts); id++)
		likenesses[id] =
			cut_stencil(intern_text(texts, id), room)
				? firsts[intern(&stencils,
						(struct slice){ room, intern_text(texts, id).len })]
				: id;
}

START_TEST(a_string_takes_the_cut_of_its_like_only_where_that_is_its_own)
{
	size_t spared = 0;

	for (int round = 0; round < 60; round++) {
		AUTO(intern_release) struct interner texts = { 0 };
		AUTO(patterns_release) struct patterns own = { 0 };
		AUTO(patterns_release) struct patterns taken = { 0 };

		make_strings(&texts);

		AUTO_FREE uint32_t *likenesses = xcalloc(intern_count(&texts), sizeof(*likenesses));

		find_likenesses(&texts, likenesses);
		patterns_find(&own, &texts, NULL, NULL);
		patterns_find(&taken, &texts, NULL, likenesses);
		spared += own.variables.len - taken.variables.len;
		for (uint32_t id = 0; id < intern_count(&texts); id++) {
			struct cut_string a = own.cuts.at[id];
			struct cut_string b = taken.cuts.at[id];
			struct slice rest =
				a.pattern == NO_PATTERN ? S("") : pattern_text(&own, a.pattern);
			bool is_same = a.pattern == b.pattern;

			for (struct slice before;
			     is_same && slice_cut(&rest, VARIABLE_MARK, &before);)
				is_same = !memcmp(&own.variables.at[a.first++],
						  &taken.variables.at[b.first++],
						  sizeof(struct variable_place));
			if (!is_same)
				ck_abort_msg("%.*s", FMT(intern_text(&texts, id)));
		}
	}
	ck_assert_uint_gt(spared, 1000);
}

START_TEST(strings_read_back_and_are_found_as_in_their_text)
{
	unsigned kinds = 0;
	unsigned long_lists = 0;
	int verdicts[VERDICT_YES + 1] = { 0 };

	for (int round = 0; round < 150; round++) {
		AUTO(intern_release) struct interner texts = { 0 };
		AUTO(patterns_release) struct patterns patterns = { 0 };
		struct strings strings = { &texts, &patterns };
		AUTO_BUF text = { 0 };

		make_strings(&texts);

		AUTO_FREE uint32_t *one_kind = xcalloc(intern_count(&texts), sizeof(*one_kind));

		patterns_find(&patterns, &texts, round % 2 ? one_kind : NULL, NULL);

		AUTO_DROP struct packed_block *block = pack(strings);

		ck_assert(block_decode(block));
		long_lists += packed.segment.sections[SECTION_VARIABLES].chunks;
		vec_each(variable, &block->variables)
			kinds |= 1U << variable->kind;
		for (int search = 0; search < 40; search++)
			check_search(block, strings, true);
		for (int search = 0; search < 15; search++)
			check_regex(block, strings, verdicts);
		for (int batch = 0; batch < 10; batch++)
			check_members(block, (uint32_t)unit_random(block->count));
		for (uint32_t i = 0; i < block->count; i++)
			if (!spell(block, i, &text) ||
			    !slice_eq(buf_slice(&text), intern_text(&texts, patterns.order.at[i])))
				ck_abort_msg("round %d: %.*s", round, FMT(buf_slice(&text)));
	}
	ck_assert_uint_eq(kinds, (1 << VARIABLE_KINDS) - 1);
	ck_assert_uint_gt(long_lists, 10);
	ck_assert_int_gt(verdicts[VERDICT_YES], verdicts[VERDICT_NO] / 10);
	ck_assert_int_gt(verdicts[VERDICT_NO], verdicts[VERDICT_MAYBE]);
}

/* A rising number, without and with three random ones. */
START_TEST(lists_beside_random_ids_are_not_predicted)
{
	for (int ids = 0; ids <= 3; ids += 3) {
		AUTO(intern_release) struct interner texts = { 0 };
		AUTO(patterns_release) struct patterns patterns = { 0 };
		AUTO_BUF text = { 0 };
		bool any_predicted = false;

		for (int i = 0; i < 2000; i++, text.len = 0) {
			buf_printf(&text, "step %d", i);
			for (int half = 0; half < 2 * ids; half++)
				buf_printf(&text, "%s%08" PRIx64,
					   half % 2 ? "" : " id=", unit_random(1ULL << 32));
			intern(&texts, buf_slice(&text));
		}
		buf_room(&texts.text, TEXT_SLACK);
		patterns_find(&patterns, &texts, NULL, NULL);

		AUTO_DROP struct packed_block *block = pack((struct strings){ &texts, &patterns });

		ck_assert(block_decode(block));
		vec_each(list, &block->lists)
			any_predicted |= list->is_predicted;
		ck_assert_int_eq(any_predicted, !ids);
		for (uint32_t i = 0; i < block->count; i++)
			if (!spell(block, i, &text) ||
			    !slice_eq(buf_slice(&text), intern_text(&texts, patterns.order.at[i])))
				ck_abort_msg("%.*s", FMT(buf_slice(&text)));
	}
}

/* The sanitizers do most of the asserting. */
START_TEST(a_damaged_block_is_refused_or_read_within_its_bounds)
{
	int refused = 0;

	for (int round = 0; round < 300; round++) {
		AUTO(intern_release) struct interner texts = { 0 };
		AUTO(patterns_release) struct patterns patterns = { 0 };
		struct strings strings = { &texts, &patterns };
		AUTO_BUF text = { 0 };

		make_strings(&texts);
		patterns_find(&patterns, &texts, NULL, NULL);

		AUTO_DROP struct packed_block *block = pack(strings);
		struct buf *victim =
			round % 4 && block->numbers.len ? &block->numbers : &block->text;

		for (uint64_t left = 1 + unit_random(6); left; left--)
			victim->at[unit_random(victim->len)] =
				(char)unit_random(round % 2 ? 256 : 11);
		if (!block_decode(block)) {
			refused++;
			continue;
		}
		check_search(block, strings, false);
		check_regex(block, strings, NULL);
		check_members(block, (uint32_t)unit_random(block->count));
		for (uint32_t i = 0; i < block->count && spell(block, i, &text);)
			i++;
	}
	ck_assert(refused > 10 && refused < 290);
}

/* Entries of a table of counter values, most of them well formed. */
static void make_entries(struct buf *entries, bool spoils)
{
	AUTO_BUF value = { 0 };
	AUTO_BUF text = { 0 };

	for (uint64_t left = 1 + unit_random(4); left; left--, value.len = 0) {
		put_uint(&value, unit_random(SEGMENT_LINES));
		put_uint(&value, 1);
		put_metric(&value, (struct metric){ S("cycles"), S("") });
		for (uint64_t line = unit_random(90); line; line--, text.len = 0) {
			add_value(&text, unit_random(SHAPES));
			put_sample(&value,
				   &(struct sample){ line, line, (int64_t)any_number(),
						     buf_slice(&text) },
				   0);
			put_uint(&value, 0);
			put_uint(&value, 1 + 2 * unit_random(3));
			put_number(&value,
				   (struct number){ (__int128)any_number() * (int)unit_random(9),
						    -2 });
			put_uint(&value, 0);
		}
		if (spoils)
			value.at[unit_random(value.len)] = (char)(unit_random(2) << 7);
		put_uint(entries, unit_random(3));
		put_text(entries, S("key"));
		put_text(entries, buf_slice(&value));
	}
}

START_TEST(facts_come_back_from_columns_or_are_refused)
{
	record_layout *layout = fact_layout(FACT_VALUES);

	for (int round = 0; round < 600; round++) {
		AUTO_BUF entries = { 0 };
		AUTO_BUF columns = { 0 };
		AUTO_BUF back = { 0 };

		make_entries(&entries, round % 2);
		if (!entries_to_columns(buf_slice(&entries), layout, &columns)) {
			ck_assert(round % 2);
			continue;
		}
		buf_room(&columns, TEXT_SLACK);
		ck_assert(columns_to_entries(buf_slice(&columns), layout, &back));
		ck_assert(slice_eq(buf_slice(&back), buf_slice(&entries)));
		columns.at[unit_random(columns.len)] = (char)unit_random(256);
		columns_to_entries(buf_slice(&columns), round % 3 ? layout : fact_layout(FACT_JOB),
				   &back);
	}
}

void unit_add(TCase *tests)
{
	tcase_add_test(tests, facts_come_back_from_columns_or_are_refused);
	tcase_add_test(tests, lists_of_numbers_read_back);
	tcase_add_test(tests, a_string_takes_the_cut_of_its_like_only_where_that_is_its_own);
	tcase_add_test(tests, strings_read_back_and_are_found_as_in_their_text);
	tcase_add_test(tests, lists_beside_random_ids_are_not_predicted);
	tcase_add_test(tests, a_damaged_block_is_refused_or_read_within_its_bounds);
}

#include "text/templates/mask.h"
#include "text/templates/miner.h"
#include "unit.h"

#define PADDING 32
#define BATCH 65536

static const char *const shapes[][2] = {
	{ "", "" },
	{ "  two \t spaces \r", "two spaces" },
	{ "\033[1;31merror\033[0m: disk 3", "error : disk <*>" },
	{ "a\033]0;title\ab\033]8;;file:x\033\\c\033(Bd\0337e", "a b c d e" },
	{ "open \033]never ended", "open ]never ended" },
	{ "JobId=17 NodeList=node[01-04,07] usec=-3.", "JobId=<*> NodeList=<*> usec=<*>." },
	{ "sshd[812]: from login.example.org port 22", "sshd[<*>]: from <*> port <*>" },
	{ "I/O error in main.c, see /var/log/messages", "I/O error in main.c, see <*>" },
	{ "java.io.IOException: closed", "java.io.IOException: closed" },
	{ "since Fri Dec 25 11:44:23 UTC 2026 idle", "since <*> idle" },
	{ "sent 1190 bytes (1.16 KB) in <1 sec", "sent <*> in <*>" },
	{ "link aa:bb:0c:1d:ee:ff up", "link <*> up" },
	{ "mlx5_core: l2_misses=7 on node12", "mlx5_core: l2_misses=<*> on <*>" },
	{ "GET /a/b?user=x&n=y done", "GET <*> done" },
	{ "1.5,2,3e9,,4", "<*>" },
	{ "17|alice||0:0", "<*>|alice||<*>" },
	{ "{\"p99\":1.5,\"msg\":\"took 3 ms\"}", "{\"p99\":<*>,\"msg\":\"took <*>\"}" },
	{ "температура 71 °C", "температура <*> °C" },
};

/* Messages, and their templates after one batch. */
static const char *const batches[][2] = {
	{ "closed for user ann\nclosed for user bob\nclosed for user eve\n",
	  "closed for user <*>\nclosed for user <*>\nclosed for user <*>\n" },
	{ "fan is left\nfan is right\n", "fan is left\nfan is right\n" },
	{ "login by ann\nlogin by u17\n", "login by <*>\nlogin by <*>\n" },
	{ "link is up\nlink is down\nlink is 3\nlink is odd\n",
	  "link is up\nlink is down\nlink is <*>\nlink is <*>\n" },
	{ "the VM Paused\nthe VM Resumed\nthe VM Started\n",
	  "the VM Paused\nthe VM Resumed\nthe VM Started\n" },
	{ "saw link_up here\nsaw LinkDown here\nsaw 3 here\n",
	  "saw link_up here\nsaw LinkDown here\nsaw <*> here\n" },
	{ "one\ntwo\nthree\n4\n", "one\ntwo\nthree\n<*>\n" },
	{ "u=ann a=bio q=x\nu=bob a=geo q=x\nu=eve a=law q=x\n",
	  "u=<*> a=<*> q=x\nu=<*> a=<*> q=x\nu=<*> a=<*> q=x\n" },
	{ "1|ann|bio|FAILED\n2|bob|geo|FAILED\n3|eve|law|FAILED\n4|eve|law|TIMEOUT\n",
	  "<*>|<*>|<*>|FAILED\n<*>|<*>|<*>|FAILED\n<*>|<*>|<*>|FAILED\n<*>|eve|law|TIMEOUT\n" },
	{ "{\"msg\":\"aa\"}\n{\"msg\":\"bb\"}\n{\"msg\":\"cc\"}\n",
	  "{\"msg\":\"aa\"}\n{\"msg\":\"bb\"}\n{\"msg\":\"cc\"}\n" },
};

/* Gives the message exactly the padding that it is promised, filled with `filler`. */
static void shape_padded(struct slice message, char filler, struct buf *out)
{
	AUTO_FREE char *copy = xmalloc(message.len + PADDING);

	memset(copy, filler, message.len + PADDING);
	if (message.len)
		memcpy(copy, message.ptr, message.len);
	out->len = 0;
	mask_variables((struct slice){ copy, message.len }, out);
}

/* Mines one batch, and returns the template of each line until the next call. */
static struct slice mine(struct miner *m, struct slice text)
{
	static struct buf out;
	static uint32_t shape_ids[BATCH];
	static uint32_t lines[BATCH];
	static const uint8_t standings[BATCH];
	static uint32_t templates[BATCH];
	AUTO(intern_release) struct interner distinct = { 0 };
	size_t count = 0;

	for (struct slice line; slice_next(&text, '\n', &line); count++) {
		shape_padded(line, 0, &out);
		lines[intern_count(&distinct)] = 0;
		shape_ids[count] = intern(&distinct, buf_slice(&out));
		lines[shape_ids[count]]++;
	}
	miner_assign(m, &distinct, lines, standings, templates);
	out.len = 0;
	for (size_t i = 0; i < count; i++) {
		buf_add(&out, intern_text(miner_templates(m), templates[shape_ids[i]]));
		buf_addc(&out, '\n');
	}
	return buf_slice(&out);
}

static struct miner *restored(const struct miner *old)
{
	struct miner *m = miner_new();

	for (uint32_t i = 0; i < intern_count(miner_templates(old)); i++)
		miner_restore(m, intern_text(miner_templates(old), i));
	return m;
}

/* Lines of six words, each of `letters` letters out of `alphabet`. */
static void random_lines(struct buf *out, size_t lines, size_t letters, unsigned alphabet)
{
	for (size_t word = 1; word <= 6 * lines; word++) {
		for (size_t i = 0; i < letters; i++)
			buf_addc(out, (char)('a' + unit_random(alphabet)));
		buf_addc(out, word % 6 ? ' ' : '\n');
	}
}

START_TEST(variables_are_masked)
{
	AUTO_BUF shape = { 0 };

	shape_padded(slice_of(shapes[_i][0]), '7', &shape);
	assert_text(buf_slice(&shape), slice_of(shapes[_i][1]));
}
END_TEST

START_TEST(any_message_has_a_short_clean_shape)
{
	static const char *const parts[] = { " ",  "a", "ff", "word", "7",  ".",    "/",   ":",
					     "[",  "]", "(",  ")",    "<",  "-",    ",",   "=",
					     "\"", "?", "é",  "\033", "\\", "Dec ", " KB", "_" };
	AUTO_BUF message = { 0 };
	AUTO_BUF shape = { 0 };
	AUTO_BUF again = { 0 };

	for (int round = 0; round < 5000; round++) {
		size_t kinds = 1 + unit_random(COUNT_OF(parts));
		size_t first = unit_random(COUNT_OF(parts));
		bool clean = true;

		message.len = 0;
		for (size_t n = unit_random(round % 50 ? 40 : 5000); n; n--)
			buf_adds(&message, parts[(first + unit_random(kinds)) % COUNT_OF(parts)]);
		shape_padded(buf_slice(&message), 'B', &shape);
		shape_padded(buf_slice(&message), " 7]:"[round % 4], &again);
		assert_text(buf_slice(&again), buf_slice(&shape));
		for (size_t i = 0; i < shape.len; i++)
			clean &= (unsigned char)shape.at[i] >= ' ';
		ck_assert(clean && shape.len <= SHAPE_MAX);
	}
}
END_TEST

START_TEST(words_that_vary_are_masked)
{
	AUTO(miner_free_p) struct miner *m = miner_new();

	assert_text(mine(m, slice_of(batches[_i][0])), slice_of(batches[_i][1]));
}
END_TEST

START_TEST(a_slow_log_is_generalised_across_ingests)
{
	AUTO(miner_free_p) struct miner *first = miner_new();

	mine(first, S("closed for user ann"));
	mine(first, S("closed for user bob"));

	AUTO(miner_free_p) struct miner *m = restored(first);

	assert_text(mine(m, S("closed for user eve")), S("closed for user <*>\n"));
	assert_text(mine(m, S("closed for user joe")), S("closed for user <*>\n"));
	assert_text(mine(m, S("closed for user ann")), S("closed for user ann\n"));
}
END_TEST

START_TEST(a_message_keeps_its_template)
{
	AUTO(miner_free_p) struct miner *m = miner_new();
	AUTO_BUF all = { 0 };
	AUTO_BUF given = { 0 };

	for (int batch = 0; batch < 100; batch++) {
		size_t start = all.len;

		random_lines(&all, 1 + unit_random(30), 1, 5);
		buf_add(&given, mine(m, slice_from(buf_slice(&all), start)));
	}

	AUTO(miner_free_p) struct miner *later = restored(m);

	ck_assert(slice_find(buf_slice(&given), S(WILDCARD)));
	assert_text(mine(m, buf_slice(&all)), buf_slice(&given));
	assert_text(mine(later, buf_slice(&all)), buf_slice(&given));
}
END_TEST

START_TEST(noise_leaves_room_for_logs)
{
	AUTO(miner_free_p) struct miner *m = miner_new();
	AUTO_BUF noise = { 0 };

	for (size_t lines = 0; lines < 20000; lines += _i ? 20 : 10000) {
		noise.len = 0;
		random_lines(&noise, _i ? 20 : 10000, 5, 26);
		mine(m, buf_slice(&noise));
	}
	ck_assert_uint_lt(intern_count(miner_templates(m)), 4200);
	assert_text(mine(m, S("fan 3 is slow")), S("fan <*> is slow\n"));
	mine(m, S("the pump is dry"));
	assert_text(mine(m, S("the pump is dry")), S("the pump is dry\n"));
}
END_TEST

START_TEST(bare_text_of_many_ingests_leaves_room_for_logs)
{
	AUTO(miner_free_p) struct miner *m = miner_new();
	AUTO_BUF text = { 0 };

	random_lines(&text, 20000, 5, 26);
	for (struct slice rest = buf_slice(&text), line; slice_next(&rest, '\n', &line);)
		miner_restore(m, line);
	assert_text(mine(m, S("yet more words\nfan 3 is slow")),
		    S("<*> (no pattern)\nfan <*> is slow\n"));
}
END_TEST

START_TEST(a_full_store_has_only_catch_alls)
{
	AUTO(miner_free_p) struct miner *m = miner_new();
	AUTO_BUF text = { 0 };

	random_lines(&text, 49000, 5, 26);
	for (struct slice rest = buf_slice(&text), line; slice_next(&rest, '\n', &line);)
		miner_restore(m, line);
	text.len = 0;
	for (int i = 0; i < 1000; i++)
		buf_adds(&text, "fan 3 is slow\nfan ERROR\n");
	assert_text(slice_head(mine(m, buf_slice(&text)), 44),
		    S("<*> (no pattern)\n<*> error <*> (no pattern)\n"));
}
END_TEST

START_TEST(retired_templates_only_hold_their_numbers)
{
	AUTO(miner_free_p) struct miner *m = miner_new();
	AUTO_BUF text = { 0 };

	for (int id = 1; id <= 50000; id++) {
		text.len = 0;
		buf_printf(&text, "%c%d", 0, id);
		miner_restore(m, buf_slice(&text));
	}
	assert_text(mine(m, S("17\nword\nthe pump is dry")), S("<*>\nword\nthe pump is dry\n"));
	ck_assert_uint_eq(intern_count(miner_templates(m)), 50003);
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, variables_are_masked, 0, COUNT_OF(shapes));
	tcase_add_test(tests, any_message_has_a_short_clean_shape);
	tcase_add_loop_test(tests, words_that_vary_are_masked, 0, COUNT_OF(batches));
	tcase_add_test(tests, a_slow_log_is_generalised_across_ingests);
	tcase_add_test(tests, a_message_keeps_its_template);
	tcase_add_loop_test(tests, noise_leaves_room_for_logs, 0, 2);
	tcase_add_test(tests, bare_text_of_many_ingests_leaves_room_for_logs);
	tcase_add_test(tests, a_full_store_has_only_catch_alls);
	tcase_add_test(tests, retired_templates_only_hold_their_numbers);
}

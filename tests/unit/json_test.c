/* The JSON scanner's tokens and paths, and the message of a line that is not whole. */
#include "unit.h"

#include "text/json_message.h"
#include "text/json_scan.h"

static const struct {
	const char *text, *tokens;
} token_cases[] = {
	{ "{\"a\" : [1.5e3, null], \"b\\\"\":\"}\"}",
	  "({ k:a ([ s:1.5e3 s:null )] k:b\\\" s:} )} " },
	{ "\"c:\\\\\", True # 2", "s:c:\\\\ ? ? s:2 " },
	{ "] \"cut {", ")] ? " },
	{ " ,\r", "" },
};

START_TEST(tokens_are_told_apart)
{
	static const char *const marks[] = {
		[JSON_OPEN] = "(", [JSON_CLOSE] = ")", [JSON_KEY] = "k:", [JSON_SCALAR] = "s:"
	};
	struct slice text = slice_of(token_cases[_i].text);
	struct json_value value;
	AUTO_BUF seen = { 0 };

	for (enum json_token token; (token = json_take_token(&text, &value));)
		if (token == JSON_BAD)
			buf_adds(&seen, "? ");
		else
			buf_printf(&seen, "%s%.*s ", marks[token], FMT(value.text));
	assert_text(buf_slice(&seen), slice_of(token_cases[_i].tokens));
}

START_TEST(a_nested_value_is_skipped_across_lines)
{
	struct slice first = S("\"a\": [\"]}\", {");
	struct slice second = S("}]}, {");
	size_t depth = 1;

	ck_assert(!json_skip_nested(&first, &depth));
	ck_assert_uint_eq(depth, 3);
	ck_assert(json_skip_nested(&second, &depth));
	assert_text(second, S(", {"));
}

static void note_leaf(void *seen, struct slice path, struct json_value value)
{
	buf_printf(seen, "%.*s=%.*s ", FMT(path), FMT(value.text));
}

START_TEST(leaves_are_named_by_their_paths)
{
	AUTO_BUF path = { 0 };
	AUTO_BUF seen = { 0 };

	ck_assert(json_each_leaf(
		S("{\"a\":{\"b\":1,\"c\":{\"d\":\"x\"},\"e\":{}},\"f\":[{\"g\":2}]}"), &path,
		note_leaf, &seen));
	assert_text(buf_slice(&seen), S("a.b=1 a.c.d=x f=[{\"g\":2}] "));
	seen.len = 0;
	ck_assert(!json_each_leaf(S("{\"a\":{\"b\":1,oops},\"c\":2}"), &path, note_leaf, &seen));
	assert_text(buf_slice(&seen), S("a.b=1 c=2 "));
}

START_TEST(a_path_has_a_limit)
{
	enum { DEEP = 100000 };
	AUTO_BUF text = { 0 };
	AUTO_BUF path = { 0 };
	AUTO_BUF seen = { 0 };

	for (int i = 0; i < DEEP; i++)
		buf_adds(&text, "{\"a\":");
	buf_addc(&text, '1');
	for (int i = 0; i < DEEP; i++)
		buf_addc(&text, '}');
	ck_assert(json_each_leaf(buf_slice(&text), &path, note_leaf, &seen));
	ck_assert(slice_starts(slice_from(buf_slice(&seen), 2 * JSON_PATH_DEPTH - 2), S("a={")));
}

START_TEST(a_message_is_found_wherever_the_text_starts)
{
	const struct slice line = S("{\"time\":\"11:44\",\"raw\":\"{\\\"msg\\\":\\\"no\\\"}\","
				    "\"n\":[1],\"msg\":\"hot\"}");

	for (const char *at = line.ptr; at <= slice_find(line, S("\"msg\":\"hot")); at++) {
		struct json_message found;

		ck_assert_msg(json_message_find(slice_between(at, slice_end(line)), &found), "%s",
			      at);
		assert_text(found.message.value, S("hot"));
	}
}

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, tokens_are_told_apart, 0, COUNT_OF(token_cases));
	tcase_add_test(tests, a_nested_value_is_skipped_across_lines);
	tcase_add_test(tests, leaves_are_named_by_their_paths);
	tcase_add_test(tests, a_path_has_a_limit);
	tcase_add_test(tests, a_message_is_found_wherever_the_text_starts);
}

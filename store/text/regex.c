/*
 * PCRE2 counts its steps anew at each place where a match may start, so its limit does not bound
 * the time for a line. A short line is first tried with few steps. Other lines go to a second
 * compilation, which calls back often enough to be cancelled.
 */
#include "text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/cancel.h"
#include "base/escape.h"
#include "base/simd.h"
#include "text/unicode.h"

enum {
	SHORT_LINE = 4096,
	FEW_STEPS = 5000,
	MATCH_LIMIT = 10000000,
	DEPTH_LIMIT = 1000000,
	HEAP_LIMIT_MIB = 16,
	FIRST_STACK = 32 << 10,
	CHECK_BYTES = 4 << 20, /* that may be passed over between two checks for cancellation */
};

/* Machine code is made at the first match, as many searches need none. */
struct compilation {
	pcre2_code *code;
	atomic_bool is_ready;
	bool has_jit;
};

struct regex {
	struct compilation quick, watched;
	pcre2_match_context *few_steps;
};

struct regex_run {
	const struct regex *regex;
	enum regex_view view;
	pcre2_match_data *data;
	struct buf shown;
	pcre2_match_context *limits; /* made when first needed, as is the stack */
	pcre2_jit_stack *stack;
	size_t unchecked;
	struct error *err;
};

static void *must(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

static pcre2_match_context *limits_new(uint32_t steps)
{
	pcre2_match_context *limits = must(pcre2_match_context_create(NULL));

	pcre2_set_match_limit(limits, steps);
	pcre2_set_depth_limit(limits, DEPTH_LIMIT);
	pcre2_set_heap_limit(limits, HEAP_LIMIT_MIB << 10);
	return limits;
}

static int compile(struct slice pattern, uint32_t options, pcre2_code **out, struct error *err)
{
	pcre2_compile_context *context = must(pcre2_compile_context_create(NULL));
	PCRE2_UCHAR message[256];
	PCRE2_SIZE offset;
	int code;

	options |= PCRE2_UTF | PCRE2_UCP | PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C;
	pcre2_set_newline(context, PCRE2_NEWLINE_LF);
	*out = pcre2_compile((PCRE2_SPTR)(pattern.len ? pattern.ptr : ""), pattern.len, options,
			     &code, &offset, context);
	pcre2_compile_context_free(context);
	if (*out)
		return 0;
	pcre2_get_error_message(code, message, sizeof(message));
	return error_set(err, EINVAL, "bad regex at offset %zu: %s", (size_t)offset,
			 (const char *)message);
}

int regex_compile(struct slice pattern, struct regex **out, struct error *err)
{
	AUTO(regex_free_p) struct regex *regex = NEW(struct regex);

	TRY(compile(pattern, 0, &regex->quick.code, err));
	TRY(compile(pattern, PCRE2_AUTO_CALLOUT, &regex->watched.code, err));
	regex->few_steps = limits_new(FEW_STEPS);
	*out = TAKE(regex);
	return 0;
}

void regex_free(struct regex *regex)
{
	pcre2_code_free(regex->quick.code);
	pcre2_code_free(regex->watched.code);
	pcre2_match_context_free(regex->few_steps);
	free(regex);
}

unsigned __int128 regex_class_members(struct slice class, bool ignores_case)
{
	unsigned __int128 members = 0;
	struct error err;
	pcre2_code *code;

	if (compile(class, ignores_case ? PCRE2_CASELESS : 0, &code, &err) < 0)
		out_of_memory(); /* as it compiled within its regex */

	pcre2_match_data *data = must(pcre2_match_data_create(1, NULL));

	for (PCRE2_UCHAR byte = 0; byte < 0x80; byte++) {
		int found = pcre2_match(code, &byte, 1, 0, PCRE2_NO_UTF_CHECK, data, NULL);

		if (found < PCRE2_ERROR_NOMATCH)
			out_of_memory();
		members |= (unsigned __int128)(found >= 0) << byte;
	}
	pcre2_match_data_free(data);
	pcre2_code_free(code);
	return members;
}

bool regex_has_group(const struct regex *regex, const char *name)
{
	return pcre2_substring_number_from_name(regex->quick.code, (PCRE2_SPTR)name) !=
	       PCRE2_ERROR_NOSUBSTRING;
}

struct regex_run *regex_run_new(const struct regex *regex, enum regex_view view)
{
	struct regex_run *run = NEW(struct regex_run);

	run->regex = regex;
	run->view = view;
	run->data = must(pcre2_match_data_create_from_pattern(regex->quick.code, NULL));
	return run;
}

void regex_run_free(struct regex_run *run)
{
	pcre2_match_data_free(run->data);
	pcre2_match_context_free(run->limits);
	pcre2_jit_stack_free(run->stack);
	buf_release(&run->shown);
	free(run);
}

static size_t plain_length(struct slice text)
{
	for (size_t n = 0; n < text.len; n += LANES) {
		char tail[LANES];
		byte_lanes bytes = lanes_at(lanes_source(text, n, tail, sizeof(tail)));
		unsigned special = lanes_bits((bytes >= 0x80) | (bytes == ESCAPE_BYTE));

		if (special)
			return MIN(n + (size_t)__builtin_ctz(special), text.len);
	}
	return text.len;
}

/* Shows the escape, character or broken byte that the text starts with, and returns the rest. */
static struct slice show_special(struct regex_run *run, struct slice text)
{
	bool as_text = run->view == REGEX_AS_TEXT;
	size_t escape = as_text ? ansi_length(text) : 0;
	struct slice rest = text;

	if (escape) {
		buf_addc(&run->shown, ' ');
		return slice_from(text, escape);
	}
	char_take(&rest);
	if (text.len - rest.len > 1 || *text.ptr == ESCAPE_BYTE)
		buf_add(&run->shown, slice_head(text, text.len - rest.len));
	else
		buf_add(&run->shown, as_text ? S("\xef\xbf\xbd") : S("?"));
	return rest;
}

/* The line as valid UTF-8. */
static struct slice show(struct regex_run *run, struct slice line)
{
	size_t plain = plain_length(line);

	if (plain == line.len)
		return line.len ? line : S("");
	for (run->shown.len = 0; line.len; plain = plain_length(line)) {
		buf_add(&run->shown, slice_head(line, plain));
		line = slice_from(line, plain);
		if (line.len)
			line = show_special(run, line);
	}
	return buf_slice(&run->shown);
}

/* Between two calls, PCRE2 passes over the line once at most. */
static int watch(pcre2_callout_block *at, void *context)
{
	struct regex_run *run = context;

	run->unchecked += at->subject_length + 64;
	if (run->unchecked < CHECK_BYTES)
		return 0;
	run->unchecked = 0;
	return cancel_check(run->err) < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

static void make_ready(struct compilation *c)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	size_t jit_bytes = 0;

	pthread_mutex_lock(&lock);
	if (!c->is_ready) {
		/* Where this fails, the interpreter does the work. */
		pcre2_jit_compile(c->code, PCRE2_JIT_COMPLETE);
		pcre2_pattern_info(c->code, PCRE2_INFO_JITSIZE, &jit_bytes);
		c->has_jit = jit_bytes;
		c->is_ready = true;
	}
	pthread_mutex_unlock(&lock);
}

static const struct compilation *ready(const struct compilation *c)
{
	if (!c->is_ready)
		make_ready((struct compilation *)c);
	return c;
}

static int match_watched(struct regex_run *run, struct slice text, struct error *err)
{
	if (!run->limits) {
		run->limits = limits_new(MATCH_LIMIT);
		run->stack =
			pcre2_jit_stack_create(FIRST_STACK, (size_t)HEAP_LIMIT_MIB << 20, NULL);
		pcre2_jit_stack_assign(run->limits, NULL, run->stack);
		pcre2_set_callout(run->limits, watch, run);
	}
	run->err = err;
	return pcre2_match(ready(&run->regex->watched)->code, (PCRE2_SPTR)text.ptr, text.len, 0,
			   PCRE2_NO_UTF_CHECK, run->data, run->limits);
}

static int explain(int code, struct error *err)
{
	PCRE2_UCHAR message[256];

	switch (code) {
	case PCRE2_ERROR_CALLOUT:
		return error_negative(err->code);
	case PCRE2_ERROR_MATCHLIMIT:
		return error_set(err, E2BIG, "the regex passed the match limit of %d steps",
				 MATCH_LIMIT);
	case PCRE2_ERROR_DEPTHLIMIT:
		return error_set(err, E2BIG, "the regex passed the depth limit of %d", DEPTH_LIMIT);
	case PCRE2_ERROR_HEAPLIMIT:
	case PCRE2_ERROR_JIT_STACKLIMIT:
		return error_set(err, E2BIG, "the regex passed the heap limit of %d MiB",
				 HEAP_LIMIT_MIB);
	default:
		pcre2_get_error_message(code, message, sizeof(message));
		return error_set(err, EINVAL, "the regex failed: %s", (const char *)message);
	}
}

int regex_test(struct regex_run *run, struct slice line, struct error *err)
{
	struct slice text = show(run, line);
	int code = PCRE2_ERROR_MATCHLIMIT;

	if (text.len <= SHORT_LINE)
		code = (ready(&run->regex->quick)->has_jit ? pcre2_jit_match : pcre2_match)(
			run->regex->quick.code, (PCRE2_SPTR)text.ptr, text.len, 0,
			PCRE2_NO_UTF_CHECK, run->data, run->regex->few_steps);
	if (code < PCRE2_ERROR_NOMATCH)
		code = match_watched(run, text, err);
	return code < PCRE2_ERROR_NOMATCH ? explain(code, err) : code >= 0;
}

struct slice regex_group(const struct regex_run *run, struct slice line, const char *name)
{
	const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(run->data);
	PCRE2_SPTR row;
	PCRE2_SPTR last;
	int size = pcre2_substring_nametable_scan(run->regex->quick.code, (PCRE2_SPTR)name, &row,
						  &last);

	/* Several groups may have the name. A row starts with its group's number. */
	for (; size > 0 && row <= last; row += size) {
		const PCRE2_SIZE *group = ends + (size_t)2 * (size_t)(row[0] << 8 | row[1]);

		if (group[0] != PCRE2_UNSET && group[0] <= group[1])
			return (struct slice){ line.ptr + group[0], group[1] - group[0] };
	}
	return (struct slice){ 0 };
}

const char *regex_group_name(const struct regex_run *run, size_t index)
{
	uint32_t count;
	uint32_t size;
	PCRE2_SPTR rows;

	pcre2_pattern_info(run->regex->quick.code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(run->regex->quick.code, PCRE2_INFO_NAMEENTRYSIZE, &size);
	pcre2_pattern_info(run->regex->quick.code, PCRE2_INFO_NAMETABLE, &rows);
	return index < count ? (const char *)rows + index * size + 2 : NULL;
}

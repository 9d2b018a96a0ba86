/* The entry for libFuzzer, which leaves flags with two dashes to us: --target=NAME and --list. */
#include <stdio.h>

#include "fuzz.h"

/* NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
void ignore_comparison(void);

static const struct fuzz_target *target;

/* The linker sends some of libFuzzer's hooks here (meson.build). */
void ignore_comparison(void)
{
}

static struct slice edge_number(unsigned *seed)
{
	struct slice rest = S("0 -1 60 255 9999 65536 2147483647 2147483648 4294967295 4294967296 "
			      "9223372036854 999999999999999 9223372036854775807 "
			      "-9223372036854775808 18446744073709551615 18446744073709551616 "
			      "1e308 -1e308 1e-320 1e19 nan inf 0.00000000000000000000001");
	struct slice chosen = { 0 };
	struct slice number;

	for (int count = 1; slice_next(&rest, ' ', &number); count++)
		chosen = rand_r(seed) % count ? chosen : number;
	return chosen;
}

/* Writes the text with the first number after `at` replaced by one that is likely to overflow. */
static void change_number(struct slice text, size_t at, unsigned *seed, struct buf *out)
{
	while (at < text.len && !is_digit(text.ptr[at]))
		at++;
	while (at && is_digit(text.ptr[at - 1]))
		at--;
	buf_add(out, slice_head(text, at));
	buf_add(out, edge_number(seed));
	while (at < text.len && is_digit(text.ptr[at]))
		at++;
	buf_add(out, slice_from(text, at));
}

/* Writes the text with the line around `at` that many times. */
static void repeat_line(struct slice text, size_t at, int times, struct buf *out)
{
	while (at && text.ptr[at - 1] != '\n')
		at--;

	struct slice rest = slice_from(text, at);
	struct slice line;

	slice_cut(&rest, '\n', &line);
	buf_add(out, slice_head(text, at));
	while (times--)
		buf_add(out, slice_between(line.ptr, rest.ptr));
	buf_add(out, rest);
}

static void change_numbers(struct slice text, unsigned *seed, struct buf *out)
{
	AUTO_BUF before = { 0 };

	buf_set(out, text);
	for (int times = 1 << rand_r(seed) % 4; times--;) {
		buf_set(&before, buf_slice(out));
		out->len = 0;
		change_number(buf_slice(&before), (size_t)rand_r(seed) % before.len, seed, out);
	}
}

/* Any bytes are edits to a segment, and new ones reach further than changed ones. */
static size_t new_edits(uint8_t *data, size_t most, unsigned *seed)
{
	size_t size = 1 + (size_t)rand_r(seed) % most;

	size = MAX(size, most / 2);
	for (size_t i = 0; i < size; i++)
		data[i] = (uint8_t)rand_r(seed);
	return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	struct slice text = { (const char *)data, size };
	AUTO_BUF out = { 0 };
	int way = rand_r(&seed) % 8;

	if (target->run == fuzz_segment && way > 2)
		return new_edits(data, most, &seed);
	if (target->run == fuzz_segment || !size || way > 3 || slice_has(text, '\0'))
		return LLVMFuzzerMutate(data, size, most);
	if (way)
		change_numbers(text, &seed, &out);
	else
		repeat_line(text, (size_t)rand_r(&seed) % size, rand_r(&seed) % 2 * 2, &out);
	if (!out.len || out.len > most)
		return LLVMFuzzerMutate(data, size, most);
	memcpy(data, out.at, out.len);
	return out.len;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct slice name = slice_of(*argc > 1 ? (*argv)[1] : "");
	bool named = slice_skip(&name, S("--target="));

	for (target = fuzz_targets; target->name; target++) {
		if (slice_eq(name, slice_of(target->name)))
			return 0;
		if (!named)
			printf("%s %s\n", target->name, target->seeds);
	}
	exit(slice_eq(name, S("--list")) ? EXIT_SUCCESS : EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target->run((struct slice){ (const char *)data, size });
	return 0;
}
/* NOLINTEND(readability-identifier-naming,readability-non-const-parameter) */

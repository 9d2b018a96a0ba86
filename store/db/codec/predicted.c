#include "db/codec/predicted.h"

#include "base/per_thread.h"
#include "base/vectorised.h"
#include "db/codec/bits.h"
#include "db/codec/huffman.h"

#define INLINE static inline __attribute__((always_inline))

enum step_kind { STEP_SAME, STEP_NEXT, STEP_LITERAL, STEP_AGAIN, STEP_KINDS };

/* An amount below EXACT has a bucket of its own. Above, there are two for each power of two. */
enum { EXACT = 16, BUCKETS = HUFFMAN_SYMBOLS / STEP_KINDS, LAST_BUCKET = EXACT + 2 * 60 - 1 };
enum { SHORTEST_AGAIN = 6, RECENT_BITS = 13 };

INLINE unsigned bucket_of(uint64_t amount)
{
	unsigned top = 63 - (unsigned)__builtin_clzll(amount | EXACT);
	unsigned bucket = 2 * top + 8 + (amount >> (top - 1) & 1);

	return amount < EXACT ? (unsigned)amount : bucket;
}

INLINE unsigned bucket_bits(unsigned bucket)
{
	return bucket < EXACT ? 0 : bucket / 2 - 5;
}

INLINE uint64_t bucket_start(unsigned bucket)
{
	return bucket < EXACT ? bucket : (uint64_t)(2 + bucket % 2) << bucket_bits(bucket);
}

/* One way to code the list. */
struct step_plan {
	uint64_t amounts[MOST_PREDICTED];
	uint16_t symbols[MOST_PREDICTED];
	size_t steps, bytes;
	struct huffman_code code;
};

struct step_planner {
	uint64_t literals[MOST_PREDICTED]; /* what each value is as a literal */
	uint16_t recent[1 << RECENT_BITS]; /* by a value's hash, where it last stood */
	struct step_plan plain, referring;
};

static void *planner_new(void)
{
	return xmalloc(sizeof(struct step_planner));
}

static struct per_thread thread_planner = { planner_new, free };

/* Literals count from the least value or, if that makes them shorter, from the one before. */
static bool choose_literals(uint64_t *literals, const uint64_t *values, size_t count,
			    uint64_t *base)
{
	uint64_t least = values[0];
	size_t plain_bits = 0;
	size_t delta_bits = 0;

	for (size_t i = 1; i < count; i++)
		least = MIN(least, values[i]);
	literals[0] = 0;
	for (size_t i = 1; i < count; i++) {
		literals[i] = zigzag((int64_t)(values[i] - values[i - 1]));
		delta_bits += bit_width(literals[i] | 1);
		plain_bits += bit_width((values[i] - least) | 1);
	}
	*base = values[0];
	if (delta_bits + count / 2 < plain_bits)
		return true;
	for (size_t i = 0; i < count; i++)
		literals[i] = values[i] - least;
	*base = least;
	return false;
}

/* Replaces long rows of equal steps, and works out the code and the size. */
static void finish_plan(struct step_plan *plan, size_t count)
{
	uint32_t counts[HUFFMAN_SYMBOLS] = { 0 };
	size_t steps = 0;
	size_t bits = 0;

	for (size_t i = 0, row = 0; i < count; i++) {
		uint64_t amount = plan->amounts[i];
		uint16_t symbol = plan->symbols[i];
		bool goes_on = i + 1 < count &&
			       (plan->amounts[i + 1] == amount) & (plan->symbols[i + 1] == symbol);

		plan->amounts[steps] = amount;
		plan->symbols[steps++] = symbol;
		if (row >= SHORTEST_AGAIN && !goes_on) {
			steps -= row;
			plan->amounts[steps] = row - SHORTEST_AGAIN;
			plan->symbols[steps++] =
				(uint16_t)(STEP_AGAIN * BUCKETS + bucket_of(row - SHORTEST_AGAIN));
		}
		row = (row + 1) * goes_on;
	}
	for (size_t i = 0; i < steps; i++)
		counts[plan->symbols[i]]++;
	huffman_build(&plan->code, counts);
	for (const struct code_word *word = plan->code.words;
	     word < plan->code.words + plan->code.count; word++)
		bits += 8 + (size_t)counts[word->symbol] *
				    (word->length + bucket_bits(word->symbol % BUCKETS));
	plan->steps = steps;
	plan->bytes = bits / 8 + 8;
}

static void plan_plain(struct step_plan *plan, const uint64_t *literals, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		plan->amounts[i] = literals[i];
		plan->symbols[i] = (uint16_t)(STEP_LITERAL * BUCKETS + bucket_of(literals[i]));
	}
	finish_plan(plan, count);
}

INLINE size_t slot_of(uint64_t value)
{
	return value * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS);
}

/* A reference's amount is how many values lie between. False if too few values have one. */
static bool plan_referring(struct step_planner *p, const uint64_t *values, size_t count)
{
	enum { TRIAL = 512 };
	struct step_plan *plan = &p->referring;
	size_t references = 0;
	size_t back = 1; /* the last reference, which is tried first */
	uint64_t rise = 0;

	memset(p->recent, 0, sizeof(p->recent));
	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];
		size_t same = p->recent[slot_of(value)];
		size_t lower = p->recent[slot_of(value - 1)];
		bool goes_on = i && values[i - back] + rise == value;
		bool has_same = values[same] == value;
		size_t from = goes_on ? i - back : has_same ? same : lower;
		bool refers = from < i && value - values[from] <= 1 &&
			      (goes_on || i - from <= 2 * p->literals[i] + 1);
		uint64_t amount = refers ? i - from - 1 : p->literals[i];
		uint64_t kind = refers ? value - values[from] : STEP_LITERAL;

		back = refers ? i - from : back;
		rise = refers ? kind : rise;
		references += refers;
		if (i == TRIAL && references < TRIAL / 16)
			return false;
		p->recent[slot_of(value)] = (uint16_t)i;
		plan->amounts[i] = amount;
		plan->symbols[i] = (uint16_t)(kind * BUCKETS + bucket_of(amount));
	}
	finish_plan(plan, count);
	return true;
}

static void put_steps(struct buf *out, const struct step_plan *plan)
{
	struct code_word words[HUFFMAN_SYMBOLS];
	struct bit_writer w = { out };

	for (uint32_t i = 0; i < plan->code.count; i++)
		words[plan->code.words[i].symbol] = plan->code.words[i];
	for (size_t i = 0; i < plan->steps; i++) {
		struct code_word word = words[plan->symbols[i]];
		unsigned width = bucket_bits(plan->symbols[i] % BUCKETS);
		uint64_t rest = plan->amounts[i] & (((uint64_t)1 << width) - 1);

		if (word.length + width <= BITS_AT_ONCE) {
			put_bits(&w, rest << word.length | word.bits, word.length + width);
		} else {
			put_bits(&w, word.bits, word.length);
			put_wide_bits(&w, rest, width);
		}
	}
	end_bits(&w);
}

/* In such a list, as of times, a reference could only be to the number before. */
static bool never_falls(const uint64_t *values, size_t count)
{
	size_t i = 1;

	while (i < count && values[i - 1] <= values[i])
		i++;
	return i >= count;
}

bool predicted_put(struct buf *out, const uint64_t *values, size_t count, size_t limit)
{
	struct step_planner *p = per_thread_get(&thread_planner);
	const struct step_plan *best = &p->plain;
	uint64_t base;
	bool has_deltas = choose_literals(p->literals, values, count, &base);

	plan_plain(&p->plain, p->literals, count);
	if (best->bytes > count / 8 && !never_falls(values, count) &&
	    plan_referring(p, values, count) && p->referring.bytes < best->bytes)
		best = &p->referring;
	if (best->bytes >= limit)
		return false;
	put_uint(out, has_deltas);
	put_uint(out, base);
	huffman_put(out, &best->code);
	put_steps(out, best);
	return true;
}

/* What the next bits of the input start with. */
struct decoded_word {
	uint8_t bits; /* of the word and the amount */
	uint8_t length, kind, bucket;
};

struct step_decoder {
	struct decoded_word words[1 << LONGEST_CODE_WORD];
	struct step_bucket {
		uint64_t start, mask;
	} buckets[BUCKETS];
	uint64_t mask, base;
	bool has_references;
};

static bool decoder_start(struct step_decoder *d, struct wire *in)
{
	struct huffman_code code;
	int longest = huffman_get(in, &code);

	if (longest < 0)
		return false;
	d->mask = low_bits((unsigned)longest);
	d->has_references = code.words[0].symbol < STEP_LITERAL * BUCKETS;
	for (const struct code_word *word = code.words; word < code.words + code.count; word++) {
		uint8_t bucket = word->symbol % BUCKETS;
		struct decoded_word decoded = { (uint8_t)(word->length + bucket_bits(bucket)),
						word->length, (uint8_t)(word->symbol / BUCKETS),
						bucket };

		if (bucket > LAST_BUCKET)
			return false;
		d->buckets[bucket] =
			(struct step_bucket){ bucket_start(bucket), low_bits(bucket_bits(bucket)) };
		for (size_t i = word->bits; i <= d->mask; i += (size_t)1 << word->length)
			d->words[i] = decoded;
	}
	return true;
}

/* Every step but STEP_AGAIN makes a value as (the value `back` places before & `keep`) + `rise`. */
struct coded_step {
	size_t back;
	uint64_t keep, rise;
};

/* Without branches, as the kinds of steps cannot be foreseen. */
INLINE struct coded_step step_of(unsigned kind, uint64_t amount, uint64_t base, bool has_deltas)
{
	uint64_t refers = (uint64_t)(kind >> 1) - 1;
	uint64_t literal = has_deltas ? (uint64_t)unzigzag(amount) : base + amount;

	return (struct coded_step){ (amount & refers) + 1, has_deltas ? UINT64_MAX : refers,
				    (literal & ~refers) | (kind & 1) };
}

/* Where decoding stands, in bits. `word` is the one that starts there. */
struct step_cursor {
	size_t at;
	const struct decoded_word *word;
};

/*
 * Takes a word and its amount. The next word is looked up in the bits that are at hand, so that it
 * need not wait for another load.
 */
INLINE uint64_t take_amount(const struct step_decoder *d, uint64_t mask, const char *bytes,
			    struct step_cursor *c, unsigned *kind)
{
	const struct decoded_word *word = c->word;
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): the code is complete */
	const struct step_bucket *bucket = &d->buckets[word->bucket];
	uint64_t bits = bits_at(bytes, c->at);
	uint64_t amount = bits >> word->length;
	uint64_t next = bits >> word->bits % 64;

	if (__builtin_expect(word->bits > BITS_AT_ONCE - LONGEST_CODE_WORD, 0)) {
		amount = wide_bits_at(bytes, c->at + word->length);
		next = bits_at(bytes, c->at + word->bits);
	}
	*c = (struct step_cursor){ c->at + word->bits, &d->words[next & mask] };
	*kind = word->kind;
	return bucket->start + (amount & bucket->mask);
}

/* The last two arguments are constants, so that each kind of list gets a loop of its own. */
INLINE bool get_steps(const struct step_decoder *d, struct slice in, uint64_t *restrict values,
		      size_t count, bool has_deltas, bool has_references)
{
	const uint64_t mask = d->mask;
	const uint64_t base = d->base;
	unsigned kind;
	struct step_cursor c = { 0, &d->words[bits_at(in.ptr, 0) & mask] };
	uint64_t amount = take_amount(d, mask, in.ptr, &c, &kind);
	struct coded_step step = step_of(STEP_LITERAL, amount, base, has_deltas);
	uint64_t last = values[0] = (base & step.keep) + step.rise;

	if (kind != STEP_LITERAL)
		return false;
	for (size_t i = 1; i < count && c.at <= in.len * 8;) {
		amount = take_amount(d, mask, in.ptr, &c, &kind);
		if (__builtin_expect(kind == STEP_AGAIN, 0)) {
			for (size_t end = MIN(i + MIN(amount, count) + SHORTEST_AGAIN, count);
			     i < end; i++)
				values[i] = last = (values[i - step.back] & step.keep) + step.rise;
			continue;
		}
		step = step_of(has_references ? kind : STEP_LITERAL, amount, base, has_deltas);
		if (has_references && __builtin_expect(step.back - 1 >= i, 0))
			return false;
		last = ((has_references ? values[i - step.back] : last) & step.keep) + step.rise;
		values[i++] = last;
	}
	return c.at <= in.len * 8;
}

VECTORISED bool predicted_get(struct slice in, uint64_t *values, size_t count)
{
	struct step_decoder d;
	struct wire w = { in };
	bool has_deltas = get_uint(&w);

	d.base = get_uint(&w);
	if (!decoder_start(&d, &w))
		return false;
	if (d.has_references)
		return has_deltas ? get_steps(&d, w.in, values, count, true, true)
				  : get_steps(&d, w.in, values, count, false, true);
	return has_deltas ? get_steps(&d, w.in, values, count, true, false)
			  : get_steps(&d, w.in, values, count, false, false);
}

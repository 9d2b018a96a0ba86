#include "text/automaton.h"

#include "base/intern.h"
#include "base/simd.h"
#include "text/unicode.h"

/* Any further state is STATE_UNSURE. */
enum { MOST_STATES = 4096 };

/* Stays in a set once a match has ended. */
#define HAS_MATCHED ((position_set)1 << MOST_POSITIONS)
#define ALL_POSITIONS (~(position_set)0)

struct position_bounds {
	position_set may, must;
};

/*
 * Bytes that match the same positions share a column of the table. The wildcards have the first
 * columns, and the bytes that are not plain have the next. A state that is not final is the place
 * of its row.
 */
enum { NOT_PLAIN = WILDCARDS, MOST_COLUMNS = NOT_PLAIN + 1 + ASCII_BYTES };

/* How many of a match's first bytes are looked for in vectors. */
enum { PROBES = 4 };

struct automaton {
	const struct positions *positions;
	uint8_t column_of[UINT8_MAX + 1];
	struct position_bounds columns[MOST_COLUMNS]; /* the positions that each matches */
	unsigned row_bits;
	VEC(automaton_state) table; /* the next state, or 0 if it is not known yet */
	struct interner states;     /* each row's bounds */
	automaton_state idle;       /* in which no match has begun */
	struct byte_probe {
		uint8_t mask, bits; /* in which all bytes that can stand there agree */
	} probes[PROBES];
};

static struct position_bounds bounds_of_either(struct position_bounds a, struct position_bounds b)
{
	return (struct position_bounds){ a.may | b.may, a.must & b.must };
}

static struct position_bounds bounds_of(const struct automaton *a, automaton_state state)
{
	struct position_bounds bounds = { ALL_POSITIONS, 0 };

	if (state == STATE_MATCHED)
		return (struct position_bounds){ HAS_MATCHED, ALL_POSITIONS };
	if (state != STATE_UNSURE)
		memcpy(&bounds, intern_text(&a->states, (state >> a->row_bits) - 1).ptr,
		       sizeof(bounds));
	return bounds;
}

static automaton_state state_with(struct automaton *a, struct position_bounds bounds)
{
	struct slice key = { (const char *)&bounds, sizeof(bounds) };
	size_t row = (size_t)1 << a->row_bits;

	if (bounds.must & HAS_MATCHED)
		return a->positions->is_exact ? STATE_MATCHED : STATE_UNSURE;
	if (bounds.may == ALL_POSITIONS)
		return STATE_UNSURE;

	uint32_t id = intern_count(&a->states) < MOST_STATES ? intern(&a->states, key)
							     : intern_find(&a->states, key);

	if (id == INTERN_NONE)
		return STATE_UNSURE;
	while (a->table.len < (id + 2) * row)
		vec_push(&a->table, 0);
	return (id + 1) << a->row_bits;
}

static position_set followers(const struct positions *p, position_set from)
{
	position_set next = 0;

	for (uint32_t i = 0; i < p->count; i++)
		if (from >> i & 1)
			next |= p->follow[i];
	return next;
}

static position_set advance(const struct positions *p, position_set from, position_set matching)
{
	position_set next = (p->first | followers(p, from)) & matching;

	return next | (from & HAS_MATCHED) | (next & p->last ? HAS_MATCHED : 0);
}

/* Fills in an entry of the table. */
__attribute__((noinline)) static automaton_state learn_step(struct automaton *a,
							    automaton_state state, unsigned column)
{
	struct position_bounds from = bounds_of(a, state);
	struct position_bounds to = { advance(a->positions, from.may, a->columns[column].may),
				      advance(a->positions, from.must, a->columns[column].must) };
	automaton_state next = STATE_UNSURE;

	if (column != NOT_PLAIN)
		next = state_with(a, column == ANY_DIGIT_OR_NONE ? bounds_of_either(from, to) : to);
	a->table.at[state + column] = next;
	return next;
}

static struct position_bounds any_byte_of(const struct positions *p, struct slice bytes)
{
	struct position_bounds any = { 0, ALL_POSITIONS };

	for (size_t i = 0; i < bytes.len; i++) {
		position_set matching = p->of_byte[(unsigned char)bytes.ptr[i]];

		any = bounds_of_either(any, (struct position_bounds){ matching, matching });
	}
	return any;
}

/* Those after the end of the shortest match let every byte pass. */
static void find_probes(struct automaton *a)
{
	const struct positions *p = a->positions;
	position_set here = p->first;

	for (struct byte_probe *probe = a->probes; probe < a->probes + PROBES; probe++) {
		unsigned in_all = UINT8_MAX;
		unsigned in_any = 0;

		for (unsigned byte = 0; byte < ASCII_BYTES; byte++) {
			in_all &= p->of_byte[byte] & here ? byte : UINT8_MAX;
			in_any |= p->of_byte[byte] & here ? byte : 0;
		}
		*probe = (struct byte_probe){ (uint8_t) ~(in_all ^ in_any), (uint8_t)in_all };
		if (here & p->last)
			break;
		here = followers(p, here);
	}
}

struct automaton *automaton_new(const struct positions *positions)
{
	struct automaton *a = NEW(struct automaton);
	unsigned count = NOT_PLAIN + 1;

	a->positions = positions;
	a->columns[ANY_DIGIT] = any_byte_of(positions, S("0123456789"));
	a->columns[ANY_DIGIT_OR_NONE] = a->columns[ANY_DIGIT];
	a->columns[ANY_LOWER_HEX] = any_byte_of(positions, S("0123456789abcdef"));
	a->columns[ANY_UPPER_HEX] = any_byte_of(positions, S("0123456789ABCDEF"));
	memset(a->column_of, NOT_PLAIN, sizeof(a->column_of));
	for (int byte = 0; byte < ASCII_BYTES; byte++) {
		position_set matching = positions->of_byte[byte];
		unsigned column = NOT_PLAIN + 1;

		if (!is_plain((char)byte))
			continue;
		while (column < count && a->columns[column].may != matching)
			column++;
		a->columns[column] = (struct position_bounds){ matching, matching };
		a->column_of[byte] = (uint8_t)column;
		count = MAX(count, column + 1);
	}
	while (1U << a->row_bits < count)
		a->row_bits++;
	a->idle = state_with(a, (struct position_bounds){ 0 });
	find_probes(a);
	return a;
}

void automaton_free(struct automaton *a)
{
	if (!a)
		return;
	vec_release(&a->table);
	intern_release(&a->states);
	free(a);
}

automaton_state automaton_start(struct automaton *a)
{
	return automaton_read(a, a->idle, S("\n"));
}

static inline automaton_state step(struct automaton *a, automaton_state state, unsigned column)
{
	automaton_state next = a->table.at[state + column];

	return __builtin_expect(next != 0, 1) ? next : learn_step(a, state, column);
}

/* A bit for each of LANES bytes at which a match may begin, or which is not plain. */
static inline unsigned find_starts(const struct automaton *a, const char *at)
{
	lane_flags may_start = ~(lane_flags){ 0 };

#pragma GCC unroll 4
	for (int i = 0; i < PROBES; i++)
		may_start &= (lanes_at(at + i) & a->probes[i].mask) == a->probes[i].bits;
	return lanes_bits(may_start | (lanes_at(at) == ESCAPE_BYTE) | (lane_flags)lanes_at(at));
}

enum { PROBED_BYTES = LANES + PROBES - 1 };

/* Passes over bytes that leave an idle automaton idle in the end. The text has PROBED_BYTES. */
static size_t skip_idle(const struct automaton *a, struct slice text, size_t at)
{
	const size_t last = text.len - PROBED_BYTES;
	unsigned starts;

	for (; at < last; at += LANES)
		if ((starts = find_starts(a, text.ptr + at)))
			return at + (size_t)__builtin_ctz(starts);
	if (at >= last + LANES)
		return at;
	starts = find_starts(a, text.ptr + last) | 1U << LANES;
	return at + (size_t)__builtin_ctz(starts >> (at - last));
}

automaton_state automaton_read(struct automaton *a, automaton_state state, struct slice text)
{
	const automaton_state skips_from = text.len >= PROBED_BYTES ? a->idle : 0;

	for (size_t i = 0; i < text.len && !state_is_final(state); i++) {
		if (state == skips_from)
			i = skip_idle(a, text, i);
		state = step(a, state, a->column_of[(unsigned char)text.ptr[i]]);
	}
	return state;
}

automaton_state automaton_read_any(struct automaton *a, automaton_state state,
				   enum wildcard wildcard, uint32_t times)
{
	for (; times && !state_is_final(state); times--)
		state = step(a, state, wildcard);
	return state;
}

automaton_state automaton_either(struct automaton *a, automaton_state one, automaton_state other)
{
	return one == other
		       ? one
		       : state_with(a, bounds_of_either(bounds_of(a, one), bounds_of(a, other)));
}

automaton_state automaton_take_state(struct automaton *a, const struct automaton *other,
				     automaton_state state)
{
	return state_is_final(state) ? state : state_with(a, bounds_of(other, state));
}

bool automaton_has_new_doubt(const struct automaton *a, automaton_state earlier,
			     automaton_state later)
{
	if (later == earlier || state_is_final(later))
		return false;

	struct position_bounds before = bounds_of(a, earlier);
	struct position_bounds after = bounds_of(a, later);

	return (after.may & ~after.must & ~(before.may & ~before.must)) != 0;
}

enum match_verdict automaton_verdict(const struct automaton *a, automaton_state state)
{
	if (state == STATE_MATCHED)
		return VERDICT_YES;
	return bounds_of(a, state).may & HAS_MATCHED ? VERDICT_MAYBE : VERDICT_NO;
}

enum match_verdict automaton_finish(struct automaton *a, automaton_state state)
{
	return automaton_verdict(a, automaton_read(a, state, S("\n")));
}

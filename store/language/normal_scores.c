#include "language/normal_scores.h"

#include <inttypes.h>

#include "base/simd.h"
#include "db/snapshot/cached.h"
#include "language/normal_wording.h"

enum { RECENT_WORDINGS = 8192, LONGEST_SHAPE = 1024 };

struct known_message {
	uint32_t host;
	uint32_t surprise_plus_one;
};

struct scorer {
	const struct normal *normal;
	const struct segment *segment;
	VEC(struct known_message) messages; /* of that segment */
	struct recent_wording {
		uint64_t hash;
		uint32_t surprise;
	} recent[RECENT_WORDINGS], by_shape[RECENT_WORDINGS];
	struct buf wording;
	struct symbols symbols;
};

void score_print(struct buf *out, uint32_t score)
{
	char *text = buf_room(out, SCORE_WIDTH);

	for (int i = SCORE_WIDTH; i--;) {
		if (i == SCORE_WIDTH / 2) {
			text[i] = '.';
			continue;
		}
		text[i] = (char)('0' + score % 10);
		score /= 10;
	}
	out->len += SCORE_WIDTH;
}

static void scoring_free(void *object)
{
	struct scoring *scoring = object;

	shared_drop(scoring->language);
	shared_drop(scoring->normal);
	free(scoring);
}

int scoring_get(const struct snapshot *snapshot, struct scoring **out, struct error *err)
{
	AUTO_DROP struct scoring *scoring = NEW(struct scoring);

	shared_init(&scoring->shared, scoring_free);
	TRY(language_get(snapshot, &scoring->language, err));

	AUTO_CACHED place =
		cached_at(snapshot->store, CACHED_NORMAL, "%" PRIx64, scoring->language->digest);

	scoring->normal = cached_get(&place);
	if (!scoring->normal) {
		TRY(normal_load(scoring->language->normal, &scoring->normal, err));
		cached_put(&place, scoring->normal, normal_cost(scoring->normal));
	}
	*out = TAKE(scoring);
	return 0;
}

struct scorer *scorer_new(const struct scoring *scoring)
{
	struct scorer *scorer = NEW(struct scorer);

	scorer->symbols = symbols_open(scoring->language->vocabulary);
	scorer->normal = scoring->normal;
	return scorer;
}

void scorer_free(struct scorer *scorer)
{
	if (!scorer)
		return;
	vec_release(&scorer->messages);
	buf_release(&scorer->wording);
	symbols_release(&scorer->symbols);
	free(scorer);
}

/* Most messages differ only in their variables, so the same few wordings keep coming. */
static uint32_t surprise_of_wording(struct scorer *s)
{
	uint64_t hash = slice_hash(buf_slice(&s->wording), 0);
	struct recent_wording *recent = &s->recent[hash % RECENT_WORDINGS];

	if (recent->hash != hash) {
		double surprise = normal_surprise(s->normal, &s->symbols, buf_slice(&s->wording)) *
					  SCORE_UNIT +
				  0.5;

		*recent = (struct recent_wording){ hash, (uint32_t)MIN(surprise, SCORE_LEVEL - 1) };
	}
	return recent->surprise;
}

/* Of the message with 0 for each digit. Gives 0 for a very short or long one. */
static uint64_t shape_hash(struct slice message, uint32_t host)
{
	char shape[LONGEST_SHAPE];

	if (message.len < LANES || message.len > LONGEST_SHAPE)
		return 0;
	for (size_t next = 0; next < message.len; next += LANES) {
		size_t at = MIN(next, message.len - LANES);
		byte_lanes b = lanes_at(message.ptr + at);

		b &= ~((byte_lanes)lanes_between(b, '0', '9') & 0x0f);
		memcpy(shape + at, &b, LANES);
	}
	return slice_hash((struct slice){ shape, message.len }, host);
}

/* Most messages differ from a recent one only in their digits, and need not be cut into words. */
static int surprise_of_message(struct scorer *s, struct scan *scan, struct wording_key key,
			       uint32_t *out, struct error *err)
{
	struct slice message;

	TRY(scan_message(scan, key.message, &message, err));

	uint64_t hash = shape_hash(message, key.host);
	struct recent_wording *recent = &s->by_shape[hash % RECENT_WORDINGS];

	if (hash && recent->hash == hash) {
		*out = recent->surprise;
		return 0;
	}

	bool ignores_digits = wording_of(
		message, intern_text(&scan->snapshot->hosts->names, key.host), &s->wording);

	*out = surprise_of_wording(s);
	if (ignores_digits)
		*recent = (struct recent_wording){ hash, *out };
	return 0;
}

int scorer_line(struct scorer *s, struct scan *scan, uint32_t line, uint32_t *score,
		struct error *err)
{
	struct wording_key key;
	uint32_t flags;

	if (s->segment != scan->segment) {
		s->segment = scan->segment;
		vec_reserve(&s->messages, s->segment->messages);
		memset(s->messages.at, 0, s->segment->messages * sizeof(*s->messages.at));
	}
	TRY(wording_key_of(scan, line, &key, err));

	struct known_message *known = &s->messages.at[key.message];

	if (!known->surprise_plus_one || known->host != key.host) {
		uint32_t surprise;

		TRY(surprise_of_message(s, scan, key, &surprise, err));
		*known = (struct known_message){ key.host, surprise + 1 };
	}
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	*score = severity_of(flags & FLAG_LEVEL) * SCORE_LEVEL + known->surprise_plus_one - 1;
	return 0;
}

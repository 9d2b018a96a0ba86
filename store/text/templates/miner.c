/*
 * A shape that no template covers is a stray. A batch's strays are generalised among those with
 * the same punctuation, which gives drafts. The drafts with enough lines become templates, and the
 * remaining strays go to catch-alls. How many lines are enough depends on the budget of the
 * draft's standing. Thousands of strays with the same punctuation that do not generalise are a
 * crowd: text without patterns, which gets no drafts.
 */
#include "text/templates/miner.h"

#include "text/templates/generalise.h"
#include "text/templates/index.h"
#include "text/templates/mask.h"

#define CATCH_ALL WILDCARD " (no pattern)"
/* The shapes that are remembered, in number and in bytes. */
#define KNOWN_MAX 131072
#define KNOWN_BYTES (8 << 20)
/* The strays that are generalised at once. */
#define GROUP_MAX 4096
/* The strays that make a crowd, and those that are tried if their punctuation made one before. */
#define CROWD 2048
#define CROWD_SAMPLE 256
#define CROWDS_MAX 4096
#define LINES_PER_CREDIT 16
/* The templates that a batch may make even with no credit. */
#define FLOOD_QUOTA 16
#define WAITING_SLOTS 65536
/* A store's text counts as one template for each so many bytes, if that gives more. */
#define TEMPLATE_BYTES 160
#define TEMPLATES_MAX 49000

/* As a store fills, a template needs more lines, so rare text cannot crowd out common text. */
static const struct {
	size_t templates;
	uint64_t lines;
} tiers[] = { { 20000, 1 }, { 30000, 4 }, { 40000, 32 }, { TEMPLATES_MAX, 256 } };

static const struct {
	size_t credit;  /* the templates that may be made before known lines have earned more */
	uint64_t lines; /* a draft counts as having at least so many in `tiers` */
} budgets[STANDING_COUNT] = {
	[STANDING_BARE] = { 4096, 1 },
	[STANDING_LOGGED] = { 16384, 4 },
	[STANDING_SEVERE] = { 8192, 32 },
};

struct miner {
	struct interner templates;
	struct template_index index;
	struct generaliser
		generaliser; /* of the templates, so that a slow log is generalised too */
	struct interner verdicts;
	struct interner known; /* shapes */
	VEC(uint32_t) known_templates;
	size_t retired, retired_bytes; /* of `templates` */
	struct interner crowds;        /* their skeletons */
	size_t credit[STANDING_COUNT];
	/* The lines of drafts that had too few. A collision forgets the older one. */
	struct waiting {
		uint32_t check, lines;
	} waiting[WAITING_SLOTS];
};

struct stray {
	uint64_t form;
	uint32_t shape;
	uint32_t group; /* its skeleton, numbered in order of appearance */
	uint32_t draft; /* INTERN_NONE in a crowd */
	uint32_t verdict;
	enum standing standing;
	bool in_crowd;
};

struct draft {
	uint64_t form;
	uint64_t lines;
	uint32_t group;
	enum standing standing;
	bool has_variable;
};

struct mining_round {
	struct miner *miner;
	const struct interner *shapes;
	const uint32_t *lines;
	const uint8_t *standings;
	uint32_t *templates;
	VEC(struct stray) strays;
	VEC(struct template_words) group;
	struct interner draft_texts;
	VEC(struct draft) drafts;
	bool *grown; /* for each group, whether it has a new template */
	struct buf text;
};

static void round_release(struct mining_round *r)
{
	vec_release(&r->strays);
	vec_release(&r->group);
	intern_release(&r->draft_texts);
	vec_release(&r->drafts);
	free(r->grown);
	buf_release(&r->text);
}

struct miner *miner_new(void)
{
	struct miner *m = NEW(struct miner);

	template_words_verdicts(&m->verdicts);
	for (size_t i = 0; i < STANDING_COUNT; i++)
		m->credit[i] = budgets[i].credit;
	return m;
}

void miner_free(struct miner *m)
{
	if (!m)
		return;
	intern_release(&m->templates);
	template_index_release(&m->index);
	generaliser_release(&m->generaliser);
	intern_release(&m->verdicts);
	intern_release(&m->known);
	intern_release(&m->crowds);
	vec_release(&m->known_templates);
	free(m);
}

const struct interner *miner_templates(const struct miner *m)
{
	return &m->templates;
}

static uint32_t add_template(struct miner *m, const struct template_words *o)
{
	uint32_t id = intern(&m->templates, o->text);

	if (!slice_ends(o->text, S(CATCH_ALL))) {
		template_index_add(&m->index, o, id);
		generaliser_add(&m->generaliser, o);
	}
	return id;
}

void miner_restore(struct miner *m, struct slice template)
{
	struct template_words o;

	if (template.len && !template.ptr[0]) {
		intern(&m->templates, template);
		m->retired++;
		m->retired_bytes += template.len + 1;
		return;
	}
	template_words_parse(&o, template, &m->verdicts);
	add_template(m, &o);
}

static void remember(struct miner *m, struct slice shape, uint32_t template)
{
	if (m->known_templates.len >= KNOWN_MAX || m->known.text.len >= KNOWN_BYTES) {
		intern_clear(&m->known);
		m->known_templates.len = 0;
	}
	if (intern(&m->known, shape) == m->known_templates.len)
		vec_push(&m->known_templates, template);
}

static int by_group(const void *left, const void *right)
{
	const struct stray *a = left;
	const struct stray *b = right;

	return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->shape, b->shape);
}

/* Settles the shapes that have a template, and lists the others by group. */
static void find_strays(struct mining_round *r)
{
	struct miner *m = r->miner;
	AUTO(intern_release) struct interner skeletons = { 0 };
	size_t settled = 0;

	for (uint32_t i = 0; i < intern_count(r->shapes); i++) {
		struct slice shape = intern_text(r->shapes, i);
		uint32_t known = intern_find(&m->known, shape);
		struct template_words o;

		if (known != INTERN_NONE) {
			r->templates[i] = m->known_templates.at[known];
			settled += r->lines[i];
			continue;
		}
		template_words_parse(&o, shape, &m->verdicts);
		r->templates[i] = template_index_find(&m->index, &o);
		if (r->templates[i] != INTERN_NONE)
			remember(m, shape, r->templates[i]);
		else
			vec_push(&r->strays,
				 (struct stray){
					 .form = o.form,
					 .shape = i,
					 .draft = INTERN_NONE,
					 .standing = MAX(r->standings[i],
							 o.wild ? STANDING_LOGGED : STANDING_BARE),
					 .group = intern(&skeletons, hash_key(&o.skeleton)),
					 .verdict = o.verdict });
	}
	vec_sort(&r->strays, by_group);
	r->grown = xcalloc(intern_count(&skeletons) + 1, sizeof(*r->grown));
	for (size_t i = 0; i < STANDING_COUNT; i++)
		m->credit[i] = MIN(budgets[i].credit, m->credit[i] + (settled + LINES_PER_CREDIT -
								      1) / LINES_PER_CREDIT);
}

static uint32_t lines_waiting(const struct miner *m, uint64_t form)
{
	const struct waiting *w = &m->waiting[form % WAITING_SLOTS];

	return w->check == form >> 32 ? w->lines : 0;
}

static void keep_waiting(struct miner *m, uint64_t form, uint64_t lines)
{
	m->waiting[form % WAITING_SLOTS] =
		(struct waiting){ (uint32_t)(form >> 32), (uint32_t)MIN(lines, UINT32_MAX) };
}

static void add_to_draft(struct mining_round *r, struct stray *stray,
			 const struct template_words *o)
{
	r->text.len = 0;
	template_words_write(o, &r->text);
	stray->draft = intern(&r->draft_texts, buf_slice(&r->text));
	if (stray->draft == r->drafts.len)
		vec_push(&r->drafts, (struct draft){ .form = o->form,
						     .lines = lines_waiting(r->miner, o->form),
						     .group = stray->group,
						     .has_variable = o->wild });

	struct draft *d = &r->drafts.at[stray->draft];

	d->lines += r->lines[stray->shape];
	d->standing = MAX(d->standing, stray->standing);
}

/* Leaves the strays' shapes in `r->group`. */
static struct template_words *generalise(struct mining_round *r, const struct stray *strays,
					 size_t count)
{
	vec_reserve(&r->group, count);
	for (size_t i = 0; i < count; i++)
		template_words_parse(&r->group.at[i], intern_text(r->shapes, strays[i].shape),
				     &r->miner->verdicts);
	generaliser_mask(&r->miner->generaliser, r->group.at, count);
	return r->group.at;
}

/* The most general drafts come first, since they may cover the others. */
static void draft_group(struct mining_round *r, struct stray *strays, size_t count)
{
	const struct template_words *group = generalise(r, strays, count);
	int most = 0;

	for (size_t i = 0; i < count; i++)
		most = MAX(most, __builtin_popcountll(group[i].wild));
	for (int wildcards = most; wildcards >= 0; wildcards--)
		for (size_t i = 0; i < count; i++)
			if (__builtin_popcountll(group[i].wild) == wildcards)
				add_to_draft(r, &strays[i], &group[i]);
}

/* Marks the new single lines of the group's commonest standing, and counts them. */
static size_t mark_suspects(const struct mining_round *r, struct stray *strays, size_t count)
{
	size_t counts[STANDING_COUNT] = { 0 };
	enum standing commonest = STANDING_BARE;
	size_t marked = 0;

	for (size_t i = 0; i < count; i++)
		if (++counts[strays[i].standing] > counts[commonest])
			commonest = strays[i].standing;
	for (struct stray *s = strays; s < strays + count; s++) {
		s->in_crowd = s->standing == commonest && r->lines[s->shape] == 1 &&
			      !lines_waiting(r->miner, s->form);
		marked += s->in_crowd;
	}
	return marked;
}

/* Tries the first strays of a group. Those that generalise are no part of a crowd. */
static bool is_crowd(struct mining_round *r, struct stray *strays, size_t count)
{
	struct interner *crowds = &r->miner->crowds;
	uint64_t skeleton = generalise(r, strays, 1)->skeleton;
	bool before = intern_find(crowds, hash_key(&skeleton)) != INTERN_NONE;
	size_t sample = MIN(count, before ? CROWD_SAMPLE : GROUP_MAX);
	const struct template_words *tried = generalise(r, strays, sample);
	size_t alone = 0;

	for (size_t i = 0; i < sample; i++) {
		strays[i].in_crowd &= tried[i].form == strays[i].form;
		alone += strays[i].in_crowd;
	}
	if (alone <= sample / 2)
		return false;
	if (intern_count(crowds) >= CROWDS_MAX)
		intern_clear(crowds);
	intern(crowds, hash_key(&skeleton));
	return true;
}

/* Moves a group's crowd, if it has one, to its end. Returns how many strays stand before it. */
static size_t set_crowd_aside(struct mining_round *r, struct stray *strays, size_t count)
{
	size_t kept = 0;

	if (mark_suspects(r, strays, count) < CROWD || !is_crowd(r, strays, count))
		return count;
	for (size_t i = 0; i < count; i++) {
		struct stray stray = strays[i];

		if (stray.in_crowd) {
			keep_waiting(r->miner, stray.form, 1);
		} else {
			strays[i] = strays[kept];
			strays[kept++] = stray;
		}
	}
	return kept;
}

static void make_drafts(struct mining_round *r)
{
	for (size_t start = 0, count; start < r->strays.len; start += count) {
		struct stray *first = &r->strays.at[start];

		count = partition_point(i, r->strays.len - start, first[i].group == first->group);

		size_t kept = set_crowd_aside(r, first, count);

		for (size_t done = 0; done < kept; done += GROUP_MAX)
			draft_group(r, first + done, MIN(GROUP_MAX, kept - done));
	}
}

static bool has_room(const struct miner *m, const struct draft *d)
{
	uint64_t lines = MAX(d->lines, budgets[d->standing].lines);
	size_t used = MAX(intern_count(&m->templates) - m->retired,
			  (m->templates.text.len - m->retired_bytes) / TEMPLATE_BYTES);

	for (size_t i = 0; i < COUNT_OF(tiers); i++)
		if (used < tiers[i].templates)
			return lines >= tiers[i].lines;
	return false;
}

/* A variable is a sign of a log message rather than of prose. */
static uint64_t merit(const struct draft *d)
{
	return d->lines << d->has_variable;
}

static size_t count_drafts(const struct mining_round *r, enum standing standing,
			   uint64_t least_merit)
{
	size_t count = 0;

	vec_each(d, &r->drafts)
		count += d->standing == standing && merit(d) >= least_merit;
	return count;
}

/* More drafts than there is credit for are a flood, of which only the best few are taken. */
static uint64_t merit_needed(const struct mining_round *r, enum standing standing)
{
	size_t credit = r->miner->credit[standing];
	uint64_t needed = 2;

	if (count_drafts(r, standing, 0) <=
	    MAX(credit, standing == STANDING_BARE ? 0 : FLOOD_QUOTA))
		return 0;
	while (count_drafts(r, standing, needed) > MAX(FLOOD_QUOTA, credit / 2))
		needed *= 2;
	return needed;
}

static void adopt_drafts(struct mining_round *r)
{
	struct miner *m = r->miner;
	uint64_t needed[STANDING_COUNT];

	for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
		needed[standing] = merit_needed(r, standing);
	for (uint32_t i = 0; i < r->drafts.len; i++) {
		const struct draft *d = &r->drafts.at[i];
		struct template_words o;

		if (merit(d) < needed[d->standing] || !has_room(m, d)) {
			keep_waiting(m, d->form, d->lines);
			continue;
		}
		template_words_parse(&o, intern_text(&r->draft_texts, i), &m->verdicts);
		if (template_index_find(&m->index, &o) == INTERN_NONE) {
			add_template(m, &o);
			r->grown[d->group] = true;
			m->credit[d->standing] -= m->credit[d->standing] > 0;
		}
	}
}

/* There is one for each verdict, so that even here errors stay apart. */
static uint32_t catch_all(struct mining_round *r, uint32_t verdict)
{
	r->text.len = 0;
	if (verdict != INTERN_NONE)
		buf_printf(&r->text, WILDCARD " %.*s ",
			   FMT(intern_text(&r->miner->verdicts, verdict)));
	buf_add(&r->text, S(CATCH_ALL));
	return intern(&r->miner->templates, buf_slice(&r->text));
}

static void settle(struct mining_round *r, const struct stray *stray)
{
	struct miner *m = r->miner;
	struct slice shape = intern_text(r->shapes, stray->shape);
	uint32_t id = INTERN_NONE;

	if (r->grown[stray->group]) {
		struct template_words o;

		template_words_parse(&o, shape, &m->verdicts);
		id = template_index_find(&m->index, &o);
	}
	/* Its own draft is out of the index's reach if the skeleton has too many layouts. */
	if (id == INTERN_NONE && stray->draft != INTERN_NONE)
		id = intern_find(&m->templates, intern_text(&r->draft_texts, stray->draft));
	if (id == INTERN_NONE)
		id = catch_all(r, stray->verdict);
	else
		remember(m, shape, id);
	r->templates[stray->shape] = id;
}

void miner_assign(struct miner *m, const struct interner *shapes, const uint32_t *lines,
		  const uint8_t *standings, uint32_t *templates)
{
	AUTO(round_release)
	struct mining_round r = {
		.miner = m, .shapes = shapes, .lines = lines, .standings = standings
	};

	r.templates = templates;
	find_strays(&r);
	make_drafts(&r);
	adopt_drafts(&r);
	vec_each(stray, &r.strays)
		settle(&r, stray);
}

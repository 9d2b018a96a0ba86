#include "metrics/derived_keys.h"

#include "metrics/derived_formulas.h"

enum {
	/* The first label of a case or a repeat, if the sample is in no block or region. */
	LABEL_FIRST_CASE = LABEL_NOTE << 1,
	SHOWN_ROLES = LABEL_ASIDE - 1,
};

/* The labels that make each kind of group, by rank. A sample needs one of the roles in `needs`. */
static const struct {
	unsigned needs, shows;
} groupings[GROUP_RANKS] = {
	{ 0, 0 },
	{ LABEL_BLOCK, LABEL_BLOCK },
	{ LABEL_REGION, LABEL_REGION },
	{ LABEL_FIRST_CASE, LABEL_FIRST_CASE },
	[RANK_OF_VARIANTS + 1] = { LABEL_INTERVAL, LABEL_BLOCK | LABEL_INTERVAL },
	{ LABEL_LANE, LABEL_LANE },
	{ LABEL_REGION, LABEL_REGION | LABEL_LANE },
	{ SHOWN_ROLES, SHOWN_ROLES },
};

void placer_release(struct sample_placer *p)
{
	struct buf *bufs[] = { &p->source_name, &p->texts, &p->scratch, &p->place, &p->key };

	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_release(bufs[i]);
	for (size_t i = 0; i < GROUP_RANKS; i++)
		buf_release(&p->groups[i]);
	repeat_finder_release(&p->repeats);
	intern_release(&p->sources);
	vec_release(&p->labels);
}

void placer_hold(struct sample_placer *p, const struct value *value)
{
	if (!p->held.source || strcmp(p->held.source, value->source) != 0) {
		p->source = intern(&p->sources, slice_of(value->source));
		buf_set(&p->source_name, slice_of(value->source));
	}
	p->texts.len = 0;
	put_value_sample(&p->texts, value);
	p->held = get_value_sample(&(struct wire){ buf_slice(&p->texts) }, &p->labels);
	p->held.source = buf_string(&p->source_name);
	p->held.nested = value->nested;
}

/* A monitor's readings have no time of their own, and most labels only describe their device. */
static bool are_monitors(const struct input_reading *readings, size_t count)
{
	bool level = false;

	for (const struct input_reading *r = readings; r < readings + count; r++) {
		if (terms[r->term].input <= IN_OTHER_TIME)
			return false;
		level |= r->cumulative || terms[r->term].flags & TERM_LEVEL;
	}
	return level;
}

/* Fits the held labels' roles to the sample, and returns those that its groups can show. */
static unsigned assign_roles(struct sample_placer *p, bool monitor)
{
	unsigned all = 0;

	vec_each(label, &p->labels) {
		if (label->role == LABEL_DEVICE)
			label->role = monitor ? LABEL_LANE : LABEL_LAUNCH;
		else if (label->role == LABEL_CASE && monitor)
			label->role = LABEL_LAUNCH;
		else if (label->role & (LABEL_OF_FILE | LABEL_NOTE))
			label->role &= LABEL_LANE;
		all |= label->role;
	}
	vec_each(label, &p->labels) {
		if (label->role & (LABEL_CASE | LABEL_REPEAT) &&
		    !(all & (LABEL_BLOCK | LABEL_REGION | LABEL_FIRST_CASE))) {
			label->role |= LABEL_FIRST_CASE;
			all |= LABEL_FIRST_CASE;
		}
	}
	return all;
}

static void put_labels_of(const struct sample_placer *p, unsigned wanted, struct buf *out)
{
	vec_each(label, &p->labels)
		if (label->role & wanted)
			put_label(out, label->name, label->text);
}

bool placer_has_label(const struct sample_placer *p, struct slice name)
{
	vec_each(label, &p->labels)
		if (label->role && !(label->role & LABEL_OF_FILE) && slice_eq(label->name, name))
			return true;
	return false;
}

static void put_key_text(struct sample_placer *p, struct buf *out)
{
	put_text(out, buf_slice(&p->scratch));
	p->scratch.len = 0;
}

/* The texts of a key after the group's. */
static void put_place(struct sample_placer *p, bool by_time, struct buf *out)
{
	/* A monitor's readings follow each other by time, whichever files they are in. */
	bool timeline = by_time && p->held.sample.host.len;

	put_text(out, buf_slice(&p->repeats.case_key));
	put_text(out, buf_slice(&p->repeats.repeat_key));
	p->scratch.len = 0;
	put_text(out, p->held.sample.host);
	/* Each rank may have a file of its own. */
	put_uint(&p->scratch, timeline || placer_has_label(p, S("rank")) ? 0 : p->source + 1);
	put_labels_of(p, LABEL_BLOCK | LABEL_INTERVAL | LABEL_GROUP, &p->scratch);
	put_key_text(p, out);
	put_labels_of(p, LABEL_LANE, &p->scratch);
	put_key_text(p, out);
}

/* Names the group of this rank. False if the held values belong to none, or to it already. */
static bool name_group(struct sample_placer *p, size_t rank, unsigned held_roles)
{
	unsigned shows = groupings[rank].shows;
	struct buf *name = &p->groups[rank];

	if (p->detail == DERIVED_GIVEN)
		return true;
	name->len = 0;
	if ((rank && !(held_roles & groupings[rank].needs)) ||
	    (p->held.nested && !(shows & LABEL_REGION)))
		return false;
	if (shows & held_roles & LABEL_LANE && p->held.sample.host.len)
		put_label(name, S("host"), p->held.sample.host);
	put_labels_of(p, shows, name);
	for (size_t i = 0; i < rank; i++)
		if (slice_eq(buf_slice(&p->groups[i]), buf_slice(name)))
			return false;
	return true;
}

int placer_each_part(struct sample_placer *p, const struct input_reading *readings, size_t count,
		     part_visitor *visit, void *context, struct error *err)
{
	const struct sample *sample = &p->held.sample;
	bool monitor = are_monitors(readings, count);

	repeat_finder_place(&p->repeats, &p->held, monitor);

	unsigned held_roles = assign_roles(p, monitor);
	struct part_draft part = {
		.order = { monitor ? sample->time : TIME_NONE, p->source, sample->number },
		.head = { .arrival = ++p->arrivals,
			  .readings = (uint32_t)count,
			  .shares_time = held_roles & (LABEL_BLOCK | LABEL_INTERVAL),
			  .has_lane = held_roles & LABEL_LANE },
		.readings = readings,
	};

	p->place.len = 0;
	put_place(p, part.order.time != TIME_NONE, &p->place);
	for (size_t rank = 0; rank < (p->detail == DERIVED_GROUPS ? GROUP_RANKS : 1); rank++) {
		if (!name_group(p, rank, held_roles))
			continue;
		part.head.rank = (uint8_t)rank;
		/* Only a group with all of a monitor's readings knows what passed between them. */
		part.head.time = monitor && groupings[rank].shows & held_roles & ~LABEL_LANE
					 ? TIME_NONE
					 : sample->time;
		p->key.len = 0;
		put_text(&p->key, buf_slice(&p->groups[rank]));
		buf_add(&p->key, buf_slice(&p->place));
		part.lane = buf_slice(&p->key);
		TRY(visit(&part, context, err));
	}
	return 0;
}

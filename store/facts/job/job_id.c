#include "facts/job/job_id.h"

#include "base/wire.h"

bool task_span_take(struct slice *range, struct task_span *span)
{
	if (!slice_take_u64(range, &span->first))
		return false;
	span->last = span->first;
	span->step = 1;
	if (slice_skip(range, S("-")) && !slice_take_u64(range, &span->last))
		return false;
	if (slice_skip(range, S(":")) && !slice_take_u64(range, &span->step))
		return false;
	if (slice_starts(*range, S("...")))
		return false;
	slice_skip(range, S(","));
	return span->step && span->first <= span->last && span->last <= UINT32_MAX;
}

bool task_range_is_valid(struct slice range)
{
	struct task_span span;
	struct slice tasks;
	uint64_t throttle;

	if (slice_cut(&range, '%', &tasks) && !slice_to_u64(range, &throttle))
		return false;
	if (slice_chop(&tasks, S("..."))) {
		while (tasks.len && (is_digit(tasks.ptr[tasks.len - 1]) ||
				     slice_has(S("-:"), tasks.ptr[tasks.len - 1])))
			tasks.len--;
		if (!tasks.len)
			return true;
	}
	do {
		if (!task_span_take(&tasks, &span))
			return false;
	} while (tasks.len);
	return true;
}

static bool take_part(struct slice *in, struct job_id *id)
{
	struct slice inside;
	uint64_t part = 0;

	if (slice_skip(in, S("_["))) {
		id->kind = PART_RANGE;
		return slice_cut(in, ']', &id->range) && task_range_is_valid(id->range);
	}
	if (slice_skip(in, S("["))) {
		if (!slice_cut(in, ']', &inside) || (inside.len && !slice_to_u64(inside, &part)))
			return false;
		id->kind = inside.len ? PART_TASK : PART_RANGE;
	} else {
		id->kind = slice_starts(*in, S("+")) ? PART_COMPONENT : PART_TASK;
		if (!(slice_skip(in, S("+")) || slice_skip(in, S("_"))) ||
		    !slice_take_u64(in, &part))
			return false;
	}
	id->part = (uint32_t)part;
	return part <= UINT32_MAX;
}

bool job_id_take(struct slice *in, struct job_id *id)
{
	struct slice rest = *in;
	struct job_id whole = { 0 };

	if (!slice_take_u64(&rest, &whole.number) || whole.number > INT64_MAX)
		return false;
	*id = whole;
	*in = rest;
	if (take_part(&rest, &whole)) {
		*id = whole;
		*in = rest;
	}
	return true;
}

void job_id_print(struct buf *out, const struct job_id *id)
{
	buf_add_decimal(out, id->number);
	if (id->kind == PART_RANGE) {
		buf_printf(out, "%s[%.*s]", id->range.len ? "_" : "", FMT(id->range));
	} else if (id->kind != PART_NONE) {
		buf_addc(out, id->kind == PART_TASK ? '_' : '+');
		buf_add_decimal(out, id->part);
	}
}

struct job_key job_key_of(const struct job_id *id)
{
	struct job_key key;
	uint32_t part = id->part;

	if (id->kind == PART_RANGE) {
		struct slice rest = id->range;
		struct slice tasks;

		slice_cut(&rest, '%', &tasks);
		part = (uint32_t)slice_hash(tasks, 0);
	}
	for (int i = 0; i < JOB_NUMBER_BYTES; i++)
		key.bytes[i] = (char)(id->number >> (56 - 8 * i));
	key.bytes[JOB_NUMBER_BYTES] = (char)id->kind;
	for (int i = 0; i < 4; i++)
		key.bytes[JOB_NUMBER_BYTES + 1 + i] = (char)(part >> (24 - 8 * i));
	return key;
}

struct job_id job_key_id(struct slice key)
{
	struct wire in = { key };
	struct job_id id = { get_fixed(&in, JOB_NUMBER_BYTES) };

	id.kind = (enum part_kind)(get_fixed(&in, 1) & 3);
	id.part = (uint32_t)get_fixed(&in, 4);
	return id;
}

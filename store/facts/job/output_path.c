#include "facts/job/output_path.h"

#include <inttypes.h>

#include "base/hostlist.h"
#include "base/path.h"
#include "base/wire.h"
#include "facts/job/sluid.h"

/* What sbatch puts for %a if the job is in no array. */
#define NO_TASK (UINT32_MAX - 1)

static bool take_joined_digits(struct slice *in, struct slice *digits)
{
	if (in->len < 2 || !slice_has(S("-_."), *in->ptr) || !is_digit(in->ptr[1]))
		return false;
	*in = slice_from(*in, 1);
	*digits = slice_take_digits(in);
	return true;
}

/* If `year` and what follows it are a date such as 2026-12-25, takes the month and the day. */
static bool take_month_and_day(struct slice year, struct slice *in)
{
	struct slice rest = *in;
	struct slice month;
	struct slice day;

	if (year.len != 4 || !slice_starts(year, S("20")) || !take_joined_digits(&rest, &month) ||
	    !take_joined_digits(&rest, &day) || month.len != 2 || day.len != 2)
		return false;
	*in = rest;
	return true;
}

void name_ids_find(struct slice name, struct name_ids *out)
{
	enum { LONGEST_ROTATION = 2 };

	out->count = 0;
	for (struct slice rest = name; rest.len && out->count + 2 <= MOST_NAME_IDS;) {
		struct slice digits = slice_take_digits(&rest);
		struct slice after = rest;
		struct slice task;
		uint64_t number;
		uint64_t part;

		if (!digits.len)
			rest = slice_from(rest, 1);
		if (!slice_to_u64(digits, &number) || !number || number >= NO_TASK ||
		    take_month_and_day(digits, &rest))
			continue;
		if (!rest.len && digits.len <= LONGEST_ROTATION &&
		    slice_ends(slice_between(name.ptr, digits.ptr), S(".log.")))
			continue;
		out->at[out->count++] = (struct name_id){ { number }, digits };
		if (take_joined_digits(&after, &task) && slice_to_u64(task, &part) &&
		    part < NO_TASK)
			out->at[out->count++] =
				(struct name_id){ { number, PART_TASK, (uint32_t)part },
						  slice_between(digits.ptr, after.ptr) };
	}
}

bool name_id_means(const struct name_id *found, const struct job_id *id, uint64_t raw_id)
{
	if (found->id.kind == PART_NONE)
		return found->id.number == (id->kind == PART_NONE ? id->number : raw_id);
	return id->kind == PART_TASK && found->id.number == id->number &&
	       found->id.part == id->part;
}

static int add_first_node(struct slice name, void *out, UNUSED struct error *err)
{
	buf_add(out, name);
	return -ECANCELED;
}

/*
 * Appends what a % field stands for in the output of a batch script, which is written on the job's
 * first node. Returns false if that is not known.
 */
static bool add_field(struct buf *out, char letter, int width, const struct output_fields *job)
{
	const struct job_facts *facts = job->facts;
	const struct job_id *id = &job->id;
	uint64_t raw_id = id->kind == PART_NONE ? id->number : job->raw_id;
	bool is_task = id->kind == PART_TASK;
	size_t had = out->len;
	struct error ignored;
	uint64_t number = 0;

	switch (letter) {
	case 'x':
	case 'u':
		buf_add(out, facts->texts[letter == 'x' ? JOB_NAME : JOB_USER]);
		return out->len > had;
	case 'N':
		return hostlist_each(facts->texts[JOB_NODES], add_first_node, out, &ignored) < 0 &&
		       out->len > had;
	case 's':
		buf_adds(out, "batch");
		return true;
	case 'S':
		if (facts->numbers[JOB_SLUID] != JOB_UNKNOWN)
			sluid_print(out, facts->numbers[JOB_SLUID]);
		return out->len > had;
	case 'r':
		number = job->restarts;
		break;
	case 'j':
		if (!raw_id)
			return false;
		number = raw_id;
		break;
	case 'J': /* LSF's tasks have no raw id */
		number = raw_id ? raw_id : id->number;
		break;
	case 'A':
		number = is_task || !raw_id ? id->number : raw_id;
		break;
	case 'a':
	case 'b':
		number = is_task ? id->part : NO_TASK;
		number = letter == 'b' ? number % 10 : number;
		break;
	case 'I':
		number = is_task ? id->part : 0;
		break;
	case 'n':
	case 't':
		break;
	default:
		buf_printf(out, "%%%c", letter);
		return true;
	}
	buf_printf(out, "%0*" PRIu64, width, number);
	return true;
}

bool output_path_expand(const struct output_fields *job, enum job_text which, struct buf *out)
{
	enum { WIDEST = 10 };
	const struct job_facts *facts = job->facts;
	struct slice pattern = facts->texts[which];
	/* A backslash anywhere turns the fields off. */
	bool is_literal = slice_has(pattern, '\\');

	out->len = 0;
	if (!pattern.len || job->id.kind == PART_RANGE)
		return false;
	if (*pattern.ptr != '/' && facts->texts[JOB_WORK_DIR].len)
		buf_printf(out, "%.*s/", FMT(facts->texts[JOB_WORK_DIR]));
	for (bool more = true; more;) {
		struct slice plain;
		uint64_t width = 0;

		more = slice_cut(&pattern, is_literal ? '\\' : '%', &plain);
		buf_add(out, plain);
		if (!more || is_literal || slice_starts(pattern, S("%"))) {
			buf_add(out, slice_take(&pattern, MIN(pattern.len, 1)));
			continue;
		}
		slice_take_u64(&pattern, &width);
		if (!pattern.len || !add_field(out, *pattern.ptr, (int)MIN(width, WIDEST), job))
			return false;
		pattern = slice_from(pattern, 1);
	}
	return true;
}

/* Takes the last name off the path, passing over `.` and over what `..` takes back. */
static bool chop_name(struct slice *path, struct slice *name)
{
	for (size_t ups = 0; path->len;) {
		*name = base_name(*path);
		path->len -= name->len;
		slice_chop(path, S("/"));
		if (slice_eq(*name, S("..")))
			ups++;
		else if (name->len && !slice_eq(*name, S(".")) && !ups--)
			return true;
	}
	return false;
}

void sluid_key(struct buf *key, enum path_side side, int64_t sluid)
{
	key->len = 0;
	buf_addc(key, (char)side);
	put_fixed(key, (uint64_t)sluid, sizeof(sluid));
}

void path_hashes(struct buf *out, struct slice path)
{
	enum { MOST_NAMES = 16 };
	struct slice name;

	for (int i = 0; i < MOST_NAMES && chop_name(&path, &name); i++)
		put_fixed(out, (uint32_t)slice_hash(name, 0) | 1, PATH_HASH_BYTES);
}

/*
 * A mount point is taken to be what comes before the user's own directory, or else the first name:
 * /home/ann/a.log may be /nfs/users/ann/a.log. A last name alone says too little.
 */
static struct slice tail_of(struct slice path, struct slice user)
{
	struct slice rest = path;
	const char *starts[2] = { 0 }; /* of the first two names */
	const char *home = NULL;
	size_t names = 0;

	for (struct slice name; chop_name(&rest, &name); names++) {
		starts[1] = starts[0];
		starts[0] = name.ptr;
		home = names && slice_eq(name, user) ? name.ptr : home;
	}
	if (names < 2)
		return S("");
	return slice_between(home ? home : starts[names > 2 && *path.ptr == '/'], slice_end(path));
}

static bool has_begun(const struct job_facts *facts)
{
	if (facts->state == STATE_CANCELLED)
		return job_facts_began(facts) != JOB_UNKNOWN || facts->texts[JOB_NODES].len;
	return facts->state != STATE_PENDING;
}

bool named_output_of(const struct claim *record, enum job_text which, struct named_output *out)
{
	const struct job_facts *facts = record->facts;
	int64_t began = job_facts_began(facts);
	struct name_ids ids;

	if (!has_begun(facts) ||
	    (which == JOB_STDERR && slice_eq(facts->texts[which], facts->texts[JOB_STDOUT])) ||
	    !output_path_expand(&(struct output_fields){ facts, record->id, record->raw_id }, which,
				&out->path) ||
	    slice_starts(buf_slice(&out->path), S("/dev/")))
		return false;
	name_ids_find(base_name(buf_slice(&out->path)), &ids);
	for (size_t i = 0; i < ids.count; i++)
		if (name_id_means(&ids.at[i], &record->id, record->raw_id))
			return false;
	out->tail = tail_of(buf_slice(&out->path), facts->texts[JOB_USER]);
	out->start = MAX(began != JOB_UNKNOWN ? began : facts->numbers[JOB_SUBMIT], 0) / MICROS;
	return out->tail.len;
}

void named_output_key(const struct named_output *named, struct buf *key)
{
	key->len = 0;
	buf_addc(key, PATH_OF_RECORD);
	path_hashes(key, named->tail);
	put_fixed(key, 0, PATH_HASH_BYTES);
	put_fixed(key, (uint64_t)named->start, PATH_START_BYTES);
}

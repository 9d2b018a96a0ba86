#include "formats/jobs/slurm/key_value_record.h"

#include "formats/jobs/accounting.h"

/* How many records a user's text is taken to imitate at most. */
enum { NESTING_LIMIT = 16, OWNER_LIMIT = 256 };

struct key_value_reader {
	const struct key_value_syntax *syntax;
	const struct file_info *file;
	bool modern;
};

/* Lines of the window, from one that starts a record up to `end`. */
struct record_extent {
	size_t first, end;
	const char *last_end;
	bool nested_in_name, ambiguous;
};

static bool skip_name(struct slice *in, const char *name)
{
	while (in->len && is_space(*in->ptr))
		*in = slice_from(*in, 1);
	return slice_skip(in, slice_of(name)) && slice_skip(in, S("="));
}

bool pair_seek(struct slice *in, const char *name)
{
	struct slice rest = slice_from(*in, 1);

	for (const char *at; (at = slice_find(rest, slice_of(name)));) {
		struct slice pair = slice_between(at, slice_end(*in));

		rest = slice_from(pair, strlen(name));
		if (is_space(at[-1]) && slice_starts(rest, S("="))) {
			*in = pair;
			return true;
		}
	}
	return false;
}

bool pair_take(struct slice *in, const char *name, struct slice *value)
{
	struct slice rest = *in;
	size_t n = 0;

	if (!skip_name(&rest, name))
		return false;
	while (n < rest.len && !is_space(rest.ptr[n]))
		n++;
	*value = slice_head(rest, n);
	*in = slice_from(rest, n);
	return true;
}

bool pair_take_owner(struct slice *in, const char *name, struct slice *value)
{
	struct slice rest = *in;

	if (!skip_name(&rest, name))
		return false;
	for (size_t n = 1; n < MIN(rest.len, OWNER_LIMIT) && !slice_has(S("=\n"), rest.ptr[n]);
	     n++) {
		if (rest.ptr[n] == ')' && is_digit(rest.ptr[n - 1])) {
			*value = slice_head(rest, n + 1);
			*in = slice_from(rest, n + 1);
			return true;
		}
	}
	return false;
}

void key_value_set(struct key_value_record *kv, const char *name, struct slice value)
{
	const struct slurm_field *field = slurm_field_named(slice_of(name));

	if (value.len)
		slurm_warn(kv->sink, field, value, slurm_record_set(&kv->record, field, value));
}

static size_t next_start(const struct key_value_reader *b, const struct window *window, size_t i)
{
	while (i < window->count && !b->syntax->starts(line_content(window->lines[i])))
		i++;
	return i;
}

/*
 * A record that lacks its end either was cut short, or goes on past lines that imitate records. In
 * that case a later one has an end too many. Returns false if more lines are needed to tell.
 */
static bool measure(const struct key_value_reader *b, const struct window *window,
		    struct record_extent *extent)
{
	struct record_extent alone = *extent;
	size_t second_end = 0;
	int open = 0;

	for (size_t n = 0, at = extent->first; n <= NESTING_LIMIT && at < window->count; n++) {
		extent->end = next_start(b, window, at + 1);
		if (extent->end == window->count && !window->last)
			return false;

		struct slice text = accounting_lines(window, at, extent->end - 1);

		open += 1 - b->syntax->count_ends(text, b->modern, &extent->last_end);
		if (n == 0) {
			alone = *extent;
			alone.nested_in_name = b->syntax->stops_in_name(text);
		} else if (n == 1) {
			second_end = extent->end;
		}
		if (open <= 0) {
			extent->nested_in_name = n && !open && alone.nested_in_name;
			extent->ambiguous = n && !extent->nested_in_name;
			return true;
		}
		at = extent->end;
	}
	/* The next record may be the rest of this one, behind a name that imitates a start. */
	*extent = alone;
	extent->ambiguous = alone.nested_in_name && second_end;
	extent->end = extent->ambiguous ? second_end : alone.end;
	extent->nested_in_name = false;
	return true;
}

static bool is_blank(const struct window *window, size_t i)
{
	return !slice_trim(line_content(window->lines[i])).len;
}

static size_t last_line(const struct key_value_reader *b, const struct window *window,
			const struct record_extent *extent)
{
	size_t last = extent->end - 1;

	while (last > extent->first &&
	       (extent->last_end ? window->lines[last].ptr > extent->last_end
				 : is_blank(window, last)))
		last--;
	for (size_t i = last + 1; b->syntax->runs_on && i < extent->end && !is_blank(window, i);
	     i++)
		if (slice_starts(window->lines[i], S(" ")))
			last = i;
	return last;
}

static void report_strays(const struct window *window, size_t first, size_t end, struct sink *sink)
{
	for (size_t i = first; i < end; i++) {
		struct slice line = slice_trim(line_content(window->lines[i]));

		sink_line(sink, i);
		if (line.len && *line.ptr != '#' && !slice_eq(line, S("No jobs in the system")))
			sink_warn(sink, "not part of a job record; it is stored only as text");
	}
}

static void read_record(const struct key_value_reader *b, const struct window *window,
			const struct record_extent *extent, struct sink *sink)
{
	size_t last = last_line(b, window, extent);
	struct key_value_record kv = { accounting_lines(window, extent->first, last),
				       extent->nested_in_name, b->modern, sink };

	sink_line(sink, extent->first);
	slurm_record_begin(&kv.record, b->syntax->rank);

	enum key_value_verdict verdict =
		extent->ambiguous ? RECORD_AMBIGUOUS : b->syntax->read(&kv);

	if (verdict == RECORD_READ && slurm_record_finish(&kv.record))
		claim_emit_rows(sink, b->file, window, extent->first, last, &kv.record.claim);
	else if (verdict == RECORD_AMBIGUOUS)
		sink_warn(
			sink,
			"the record is ambiguous, as it seems to hold another; up to line %llu it "
			"is stored only as text",
			(unsigned long long)window->first_number + last);
	else
		sink_warn(sink, "the record is damaged or cut short; it is stored only as text");
	report_strays(window, last + 1, extent->end, sink);
}

size_t key_value_read(void *state, const struct window *window, struct sink *sink)
{
	const struct key_value_reader *b = state;
	size_t done = next_start(b, window, 0);

	report_strays(window, 0, done, sink);
	while (done < window->count) {
		struct record_extent extent = { done };

		if (!measure(b, window, &extent))
			break;
		read_record(b, window, &extent, sink);
		done = extent.end;
	}
	return done;
}

void *key_value_open(const struct key_value_syntax *syntax, struct slice head,
		     const struct file_info *file)
{
	struct key_value_reader *b = NEW(struct key_value_reader);

	*b = (struct key_value_reader){ syntax, file, syntax->is_modern(head) };
	return b;
}

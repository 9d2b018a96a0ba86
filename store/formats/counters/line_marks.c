#include "formats/counters/line_marks.h"

void line_marks_release(struct line_marks *marks)
{
	vec_each(copy, &marks->copies)
		free(*copy);
	vec_release(&marks->copies);
	intern_release(&marks->hosts);
}

/* A reader may reuse the memory of a host's name before the line is stored. */
static struct slice lasting_host(struct line_marks *marks, struct slice line, struct slice host)
{
	if (!host.len || (uintptr_t)host.ptr - (uintptr_t)line.ptr < line.len)
		return host;
	if (!slice_eq(host, marks->host)) {
		uint32_t id = intern(&marks->hosts, host);

		if (id == marks->copies.len)
			vec_push(&marks->copies, slice_dup(host));
		marks->host = (struct slice){ marks->copies.at[id], host.len };
	}
	return marks->host;
}

static struct stamp stamp_of(int64_t time)
{
	if (time < MICROS || time / MICROS > UINT32_MAX)
		return (struct stamp){ .kind = STAMP_NONE };
	return (struct stamp){ time / MICROS, (uint32_t)(time % MICROS * 1000), STAMP_UTC };
}

/* A line with several samples has the latest of their times, and a host if they agree on one. */
static void add_sample(struct line_info *info, struct stamp stamp, struct slice host)
{
	if (!slice_eq(host, info->host))
		info->host = (struct slice){ 0 };
	if (stamp.seconds > info->stamp.seconds) {
		info->stamp = stamp;
		info->is_timeless = false;
	}
}

void mark_lines(struct line_marks *marks, const struct window *window, size_t last_index,
		const struct sample *sample)
{
	uint64_t last_line = window->first_number + last_index;
	struct stamp stamp = stamp_of(sample->time);

	marks->has_times |= stamp.kind != STAMP_NONE;
	if (last_line == marks->line) {
		add_sample(&window->infos[last_index], stamp, sample->host);
		return;
	}

	uint64_t first_line = MAX(sample->line, MAX(marks->line + 1, window->first_number));

	for (size_t i = MIN(first_line, last_line) - window->first_number; i <= last_index; i++)
		window->infos[i] = (struct line_info){
			.stamp = stamp,
			.host = lasting_host(marks, window->lines[i], sample->host),
			.host_is_subject = sample->host.len,
			.is_timeless = !stamp.kind && marks->has_times,
		};
	marks->line = last_line;
}

#include "db/build/merge.h"
#include "upkeep/check/verify.h"

/* Turns damage into 0 and success into 1. */
static int is_sound(int status)
{
	return status == -EIO ? 0 : status < 0 ? status : 1;
}

static const char *part_name(enum section_id id)
{
	static const char *const names[SECTION_COLUMNS] = {
		[SECTION_EXTENTS] = "the list of its sources",
		[SECTION_HOSTS] = "the index of its hosts",
		[SECTION_PAGE_HOSTS] = "the index of its hosts",
		[SECTION_BLOCK_STARTS] = "the index of its text",
		[SECTION_BLOCKS] = "its text",
		[SECTION_VARIABLES] = "its text",
		[SECTION_PAGE_TIMES] = "the index of its times",
		[SECTION_TEMPLATES] = "the list of its templates",
		[SECTION_MESSAGE_TEMPLATES] = "the list of its templates",
		[SECTION_BATCHES] = "the record of its arrival",
		[SECTION_SERIALS] = "the record of its arrival",
	};

	if (id == SECTION_REREADS)
		return names[SECTION_BATCHES];
	if (id >= SECTION_FACTS)
		return "the list of its jobs and counters";
	if (id >= SECTION_COLUMNS)
		return "a column";
	return names[id] ? names[id] : "the index of its tokens";
}

static void lose(struct segment_fault *fault, const struct scan *scan, uint32_t line)
{
	if (snapshot_is_dead(scan->snapshot, scan->segment->id, line))
		return;
	fault->lost_bits[line / 64] |= (uint64_t)1 << line % 64;
	fault->lost++;
}

static int read_section(struct scan *scan, enum section_id id, struct error *err)
{
	for (uint32_t i = 0; i < scan->segment->sections[id].chunks; i++)
		TRY(chunk_read(scan->snapshot->store, scan->segment, id, i, &scan->chunk, err));
	return 0;
}

static int read_sections(struct scan *scan, struct segment_fault *fault, struct error *err)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++) {
		int sound = is_sound(read_section(scan, id, err));

		TRY(sound);
		if (!sound && !fault->part)
			fault->part = part_name(id);
		fault->sections |= (uint32_t)!sound << id;
	}

	int whole =
		is_sound(segment_value(scan->snapshot->store, scan->segment, &scan->chunk, err));

	if (!whole && !fault->part)
		fault->part = "its size";
	return whole;
}

/* A repair measures the text if its length cannot be read. */
static int read_text(struct scan *scan, uint32_t line, struct buf *text, struct error *err)
{
	uint32_t length;

	text->len = 0;
	TRY(scan_line(scan, line, text, err));

	int known = is_sound(scan_value(scan, COLUMN_LENGTH, line, &length, err));

	if (known <= 0 || length == text->len)
		return known;
	return segment_damaged(scan->snapshot->store, scan->segment, err);
}

/* Only a line without its text is lost. A repair derives all else from it. */
static int read_lines(struct scan *scan, struct segment_fault *fault, struct error *err)
{
	AUTO_BUF text = { 0 };

	scan->salvages = fault->part;

	int has_blocks = is_sound(scan_block_list(scan, err));

	scan->salvages = false;
	TRY(has_blocks);
	for (uint32_t line = 0; line < scan->segment->lines; line++) {
		int sound = has_blocks ? is_sound(read_text(scan, line, &text, err)) : 0;

		TRY(sound);
		if (sound)
			continue;
		lose(fault, scan, line);
		if (!fault->part)
			fault->part = "the length of a line", fault->disagrees = true;
	}
	return 0;
}

/* Compares what the chunks hold, as another version of zstd may pack it differently. */
static int same_section(struct scan *scan, const struct segment *built, enum section_id id,
			struct error *err)
{
	AUTO_BUF chunk = { 0 };

	if (built->sections[id].chunks != scan->segment->sections[id].chunks)
		return 0;
	for (uint32_t i = 0; i < built->sections[id].chunks; i++) {
		TRY(chunk_read(scan->snapshot->store, scan->segment, id, i, &scan->chunk, err));
		TRY(chunk_read(scan->snapshot->store, built, id, i, &chunk, err));
		if (!slice_eq(buf_slice(&chunk), buf_slice(&scan->chunk)))
			return 0;
	}
	return 1;
}

static bool same_totals(const struct segment *stored, const struct segment *built)
{
	struct segment twin = segment_descriptor(built);
	AUTO_BUF a = { 0 };
	AUTO_BUF b = { 0 };

	twin.salt = stored->salt;
	twin.young = stored->young;
	if (stored->encoder != built->encoder) {
		twin.encoder = stored->encoder;
		twin.headers = stored->headers;
		twin.messages = stored->messages;
	}
	memcpy(twin.sections, stored->sections, sizeof(twin.sections));
	segment_encode(&a, stored);
	segment_encode(&b, &twin);
	return slice_eq(buf_slice(&a), buf_slice(&b));
}

/* Whether every revision of the encoder must write the same in this section. */
static bool is_fixed(enum section_id id)
{
	return id == SECTION_HOSTS || id == SECTION_PAGE_TIMES;
}

/* Builds the segment again from its lines, and sets *part to the first part that differs. */
static int rebuild(struct scan *scan, struct builder *builder, const char **part, struct error *err)
{
	size_t at = snapshot_find(scan->snapshot, scan->segment->id);
	struct chunk_writer *out;

	TRY(merge_segments(&(struct merge_plan){ scan->snapshot, at, at + 1 }, builder, &out, err));

	struct segment built = segment_descriptor(&out->segment);
	bool is_ours = scan->segment->encoder == ENCODER_REVISION;

	built.copy = out->value;
	for (enum section_id id = 0; id < SECTION_COUNT && !*part; id++) {
		int same = is_ours || is_fixed(id) ? same_section(scan, &built, id, err) : 1;

		TRY(same);
		*part = same ? NULL : part_name(id);
	}
	if (!*part && !same_totals(scan->segment, &built))
		*part = "its totals";
	if (*part || is_ours)
		return 0;

	enum section_id wrong;
	int agree = verify_indexes(scan, &wrong, err);

	if (agree == 0 || agree == -EIO)
		*part = part_name(wrong);
	return *part ? 0 : agree;
}

int verify_segment(struct scan *scan, struct builder *builder, struct segment_fault *fault,
		   struct error *err)
{
	TRY(read_sections(scan, fault, err));
	TRY(read_lines(scan, fault, err));
	if (fault->part)
		return 0;

	int sound = is_sound(rebuild(scan, builder, &fault->part, err));

	TRY(sound);
	if (!sound)
		fault->part = "its content";
	fault->disagrees = fault->part;
	return 0;
}

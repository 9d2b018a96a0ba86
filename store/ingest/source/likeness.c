#include "ingest/source/likeness.h"

#include <unistd.h>

#include "base/fd.h"
#include "ingest/decode/codec.h"
#include "ingest/options.h"
#include "ingest/walk/file_identity.h"
#include "ingest/walk/file_status.h"
#include "ingest/walk/safe_open.h"

enum { FIRST_LINE_BYTES = 1024 };

uint64_t first_line_hash(struct slice head)
{
	struct slice line;

	slice_cut(&head, '\n', &line);
	return slice_hash(slice_head(line, FIRST_LINE_BYTES), 0);
}

uint64_t move_key(uint32_t source, uint32_t index)
{
	return pending_key(PENDING_MOVE, S(""), (uint64_t)source << 32 | index);
}

uint64_t overwrite_key(uint32_t source, uint32_t index)
{
	return pending_key(PENDING_OVERWRITE, S(""), (uint64_t)source << 32 | index);
}

void stored_file_release(struct stored_file *file)
{
	source_release(&file->source);
	origin_release(&file->origin);
}

int stored_file_load(struct session *s, struct stored_file *file)
{
	TRY(source_file_get(s->snapshot, &file->source, file->index, &file->record, s->err));
	TRY(origin_get(s->snapshot, &file->source, file->index, &file->origin, s->err));
	file->listed_keys = file_keys_of(&file->record, &file->origin);
	return 0;
}

static uint64_t label(const char *given, struct slice from_name)
{
	struct slice text = given ? slice_of(given) : from_name;

	return text.len ? slice_hash(text, 0) | 1 : 0;
}

/* A hash of the file's labels that does not depend on their order. */
static uint64_t counter_labels(const struct file_info *file)
{
	AUTO_FREE label_list labels = { 0 };
	uint64_t sum = 0;

	file_find_labels(file, &labels);
	vec_each(one, &labels)
		sum += slice_hash(one->text, slice_hash(one->name, 0));
	return labels.len ? sum | 1 : 0;
}

struct file_labels labels_of(const struct origin *origin)
{
	AUTO_FREE struct read_options *options = options_decode(origin_options(origin));
	AUTO_FREE char *path = origin_pattern_path(origin);
	struct file_info info = { .options = options };

	name_pattern_match(options->patterns, slice_of(path), &info.name);
	file_find_job(&info);

	struct job_key job = job_key_of(&info.job);

	return (struct file_labels){ info.has_job ? label(NULL, job_key_slice(&job)) : 0,
				     label(options->host, info.name.host),
				     label(options->cluster, S("")), counter_labels(&info) };
}

/*
 * A file that comes without a label keeps its stored one. A pipe has only the label that it is
 * given.
 */
static bool label_differs(const struct incoming *a, uint64_t given, uint64_t stored, bool may_gain)
{
	if (input_is_pipe(a->in))
		return given != stored;
	return given && given != stored && (stored || !may_gain);
}

static bool labels_differ(const struct incoming *a, struct file_labels stored, bool may_gain)
{
	return label_differs(a, a->labels.job, stored.job, may_gain) ||
	       label_differs(a, a->labels.host, stored.host, may_gain) ||
	       label_differs(a, a->labels.cluster, stored.cluster, may_gain) ||
	       label_differs(a, a->labels.counters, stored.counters, may_gain);
}

bool has_same_owner(const struct origin *a, const struct origin *b)
{
	return (a->is_sites && b->is_sites) || a->uid == b->uid;
}

bool may_share_lines(const struct incoming *a, const struct origin *stored)
{
	return (has_same_owner(&a->origin, stored) || stored->uid == OWNER_UNKNOWN) &&
	       !labels_differ(a, labels_of(stored), false);
}

bool is_timed(const struct source_file *record)
{
	uint64_t lines = record->lines + !!record->tail_bytes;

	return (record->times.first != TIME_NONE || record->times.carry.seconds) &&
	       record->times.untimed < lines && record->times.untimed <= (lines + 1) / 2;
}

bool holds_log(const struct source_file *record)
{
	const struct reader *format = reader_named(record->format);

	return format && reader_is_for_logs(format);
}

static bool starts_as_stored(const char *path, const struct source_file *record)
{
	AUTO_FD fd = safe_open(path, OPEN_FLAGS);
	char line[FIRST_LINE_BYTES + 1];
	ssize_t n = fd < 0 ? 0 : pread(fd, line, sizeof(line), 0);

	return n > 0 && (!record->lines || first_line_hash((struct slice){ line, (size_t)n }) ==
						   record->first_line_hash);
}

/*
 * Whether the file is still where it was seen last. If that is inside an archive, `member` gets its
 * path in there.
 */
static bool is_in_place(const struct stored_file *file, struct slice *member)
{
	const struct source_file *record = &file->record;
	const char *place = origin_place(&file->origin);
	AUTO_FREE char *path = xstrdup(place);
	struct stat st;

	if (*place != '/')
		return false;
	while (stat(path, &st)) {
		if (errno != ENOTDIR)
			return false;
		*strrchr(path, '/') = '\0';
	}

	uint64_t inode = file_inode(AT_FDCWD, path);
	int64_t mtime = time_of_timespec(st.st_mtim);

	*member = slice_of(place + strlen(path));
	if (member->len)
		return member_inode(inode, mtime, place) == record->inode;
	if (!S_ISREG(st.st_mode) || (record->inode && record->inode != inode))
		return false;
	return (record->inode && mtime == file->origin.mtime) ||
	       ((uint64_t)st.st_size >= record->bytes && starts_as_stored(path, record));
}

bool stored_file_is_in_place(const struct stored_file *file)
{
	return is_in_place(file, &(struct slice){ 0 });
}

/* Whether the input is the stored file after it was put into an archive, or taken out of one. */
static bool is_archived_twin(const struct incoming *a, const struct stored_file *file,
			     struct slice member)
{
	struct slice theirs = slice_of(origin_place(&file->origin));
	struct slice own = slice_of(a->in->real_path);

	if (member.len)
		return !a->in->archive_path_len && slice_ends(own, member);
	return a->in->archive_path_len &&
	       slice_ends(theirs, slice_from(own, a->in->archive_path_len));
}

/* Whether the input is named as logrotate's `copy` or `gzip -k` would name a copy of the file. */
static bool is_named_as_copy(const struct incoming *a, const struct stored_file *file)
{
	struct slice own = without_compression_suffix(slice_of(a->in->real_path));
	struct slice theirs = without_compression_suffix(slice_of(origin_place(&file->origin)));
	struct slice name = base_name(own);
	struct slice their_name = base_name(theirs);

	if (slice_eq(name, their_name))
		return slice_eq(own, theirs);
	return may_be_rotation(name, their_name) && slice_starts(own, directory_part(theirs));
}

/* Whether its name was made from the file's, as in x.log.old or x.1.log. */
static bool has_derived_name(const struct incoming *a, const struct stored_file *file)
{
	struct slice name = without_compression_suffix(base_name(slice_of(a->in->real_path)));
	struct slice stem = slice_of(file->origin.file_name);

	return name.len > stem.len && (may_be_rotation(name, stem) ||
				       (slice_starts(name, stem) && !is_word(name.ptr[stem.len])));
}

struct weighing weigh(const struct session *s, const struct incoming *a,
		      const struct stored_file *file)
{
	const struct input *in = a->in;
	const struct origin *origin = &file->origin;
	struct file_labels labels = labels_of(origin);
	struct slice member = { 0 };
	bool timed = is_timed(&file->record);
	bool same_source = file->source.id == a->source;
	bool same_place = !strcmp(origin_place(origin), in->real_path);
	bool same_mtime = !input_is_pipe(in) &&
			  floor_div(origin->mtime, MICROS) == floor_div(in->status.mtime, MICROS);

	/* With other labels it is the same file only if it has not been written anew. */
	if (in->inode && in->inode == file->record.inode)
		return (struct weighing){ timed || origin->mtime == in->status.mtime ||
							  !labels_differ(a, labels, true)
						  ? SAME_INODE
						  : UNRELATED };
	if (origin->gaps && !file->record.inode && same_source && !input_is_pipe(in))
		labels = a->labels; /* format 1 did not keep them */
	/* Nobody may add to another's file, or take it over. The site may move or archive any. */
	if (labels_differ(a, labels, same_source || same_place) ||
	    !(has_same_owner(&a->origin, origin) || a->origin.is_sites || same_source))
		return (struct weighing){ UNRELATED };

	bool tells_itself =
		timed &&
		(same_source || (file->record.times.carry.host && labels.host == a->labels.host));

	if (!same_place && (session_is_pending(s, move_key(file->source.id, file->index)) ||
			    is_in_place(file, &member))) {
		bool is_copy = tells_itself || is_named_as_copy(a, file) ||
			       (same_mtime && is_archived_twin(a, file, member));

		return (struct weighing){ is_copy ? LIKE_A_COPY : UNRELATED, true };
	}
	if (input_is_pipe(in) || *origin->path != '/')
		return (struct weighing){ !(same_source || tells_itself) ? UNRELATED
					  : same_source                  ? LIKE_A_MOVE
									 : LIKE_A_COPY };

	/* A log's plain name is never given to a file that has been rotated away. */
	bool was_rotated =
		!slice_eq(base_name(slice_of(origin_place(origin))), slice_of(origin->file_name));

	if (same_mtime && (same_place || !same_source || in->is_rotation || !was_rotated))
		return (struct weighing){ LIKE_A_MOVE_WITH_MTIME };
	if (timed || same_place)
		return (struct weighing){ LIKE_A_MOVE };

	bool has_fitting_name = has_derived_name(a, file) ||
				(in->is_rotation && file->record.inode &&
				 file_inode(AT_FDCWD, in->identity) == file->record.inode) ||
				(same_source && !was_rotated);

	if (has_fitting_name)
		return (struct weighing){ LIKE_A_MOVE, .rests_on_name = was_rotated };
	/* If a file was renamed, grew and was then compressed, only its text can identify it. */
	return (struct weighing){ in->is_decoded ? LIKE_A_MOVE : UNRELATED, .rests_on_name = true,
				  .needs_growth = true };
}

#include "db/disk/store_paths.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/intern.h"

DEFINE_AUTO(DIR, closedir);
DEFINE_AUTO(FILE, fclose);

static bool has_file(const char *directory, const char *name)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, name);
	struct stat st;

	return !stat(path, &st) && !S_ISDIR(st.st_mode);
}

/* Sound or not. */
static bool looks_like_store(const char *path)
{
	return has_file(path, "data.mdb") || has_file(path, "format");
}

static bool has_list(const char *path)
{
	return has_file(path, SHARD_LIST) && !has_file(path, "data.mdb");
}

static char *path_within(const char *directory, struct slice name)
{
	struct slice head = slice_of(directory);

	while (slice_chop(&head, S("/")))
		continue;
	return xprintf("%.*s/%.*s", (int)head.len, head.ptr, (int)name.len, name.ptr);
}

/* The next subdirectory that should be a store. A link that leads nowhere counts as one. */
static char *next_candidate(DIR *dir, const char *path)
{
	for (struct dirent *e; (errno = 0, e = readdir(dir));) {
		struct stat st;

		if (*e->d_name != '.' && strcmp(e->d_name, "lost+found") != 0 &&
		    (fstatat(dirfd(dir), e->d_name, &st, 0) || S_ISDIR(st.st_mode)))
			return path_within(path, slice_of(e->d_name));
	}
	return NULL;
}

bool is_directory_of_stores(const char *path)
{
	if (has_file(path, "data.mdb"))
		return false;
	if (has_file(path, SHARD_LIST))
		return true;

	AUTO(closedir_p) DIR *dir = has_file(path, "format") ? NULL : opendir(path);
	bool found = false;

	for (char *child; dir && !found && (child = next_candidate(dir, path)); free(child))
		found = looks_like_store(child) || has_list(child);
	return found;
}

static int add_subdirectories(const char *path, struct member_paths *out, struct error *err)
{
	AUTO(closedir_p) DIR *dir = opendir(path);

	for (char *child; dir && (child = next_candidate(dir, path));)
		vec_push(&out->list, (struct member_path){ child });
	return !dir || errno ? error_at_path(err, errno, path) : 0;
}

static int add_listed(const char *path, struct member_paths *out, struct error *err)
{
	AUTO_FREE char *list = path_within(path, S(SHARD_LIST));
	AUTO(fclose_p) FILE *file = fopen(list, "re");
	AUTO_FREE char *row = NULL;
	size_t before = out->list.len;
	size_t room = 0;
	size_t number = 1;

	for (ssize_t len; file && (len = getline(&row, &room, file)) > 0; number++) {
		struct slice name = { row, (size_t)len };

		slice_skip_bom(&name);
		name = slice_trim(name);
		if (slice_has(name, '/') || slice_has(name, '\0') || name.len > NAME_MAX ||
		    slice_eq(name, S(".")) || slice_eq(name, S("..")))
			return error_set(err, EINVAL,
					 "%s:%zu: expected the name of a store in this directory",
					 list, number);
		if (name.len)
			vec_push(&out->list,
				 (struct member_path){ path_within(path, name), .listed = true });
	}
	if (!file || ferror(file))
		return error_at_path(err, errno, list);
	if (out->list.len == before)
		return error_set(err, EINVAL,
				 "%s: it names no shard; run the same `ingest --slurm` again",
				 list);
	return 0;
}

/* A second run takes whatever has a shard's name for that shard, so it has to go first. */
int member_failed(const struct member_path *member, struct error *err)
{
	const struct error cause = *err;
	struct stat st;

	if (!member->listed || (cause.code != ENOENT && cause.code != EINVAL && cause.code != EIO))
		return error_negative(cause.code);
	return error_set(err, cause.code, "%s; %s run the same `ingest --slurm` again", cause.text,
			 lstat(member->path, &st) ? "this shard is missing or unfinished, so"
						  : "remove this shard and");
}

static int refuse_repeats(const struct member_paths *members, struct error *err)
{
	AUTO(intern_release) struct interner seen = { 0 };

	vec_each(member, &members->list) {
		struct stat st;

		if (stat(member->path, &st)) {
			error_format(err, errno, "%s: cannot open the store: %s", member->path,
				     strerror(errno));
			return member_failed(member, err);
		}

		const uint64_t place[] = { st.st_dev, st.st_ino };
		const struct member_path *first =
			members->list.at +
			intern(&seen, (struct slice){ (const char *)place, sizeof(place) });

		if (first != member)
			return error_set(err, EINVAL, "%s and %s are the same store; give it once",
					 first->path, member->path);
	}
	return 0;
}

/* The last `depth` names of a path. */
static struct slice path_ending(const char *path, size_t depth)
{
	const char *start = path + strlen(path);

	for (; start > path && (start[-1] != '/' || --depth); start--)
		continue;
	return slice_of(start + (*start == '/'));
}

/* All are equally deep, so that no name is the start of another. */
static void give_names(struct member_paths *members)
{
	AUTO(intern_release) struct interner names = { 0 };
	size_t depth = 0;

	while (intern_count(&names) < members->list.len && depth++ < PATH_MAX) {
		intern_clear(&names);
		vec_each(member, &members->list)
			intern(&names, path_ending(member->path, depth));
	}
	vec_each(member, &members->list)
		member->name = slice_dup(path_ending(member->path, depth));
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct member_path *)left)->name,
		      ((const struct member_path *)right)->name);
}

/* A part is a store, or a directory of listed shards. Gives them named and in order. */
static int find_parts(const char *const *paths, size_t count, struct member_paths *parts,
		      struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		if (is_directory_of_stores(paths[i]) && !has_list(paths[i]))
			TRY(add_subdirectories(paths[i], parts, err));
		else
			vec_push(&parts->list, (struct member_path){ xstrdup(paths[i]) });
	}
	if (!parts->list.len)
		return error_set(err, ENOENT, "%s: there is no store in it", *paths);
	TRY(refuse_repeats(parts, err));
	give_names(parts);
	vec_sort(&parts->list, compare_names);
	return 0;
}

/* They stay together, so that the shards of one month come before those of the next. */
static int add_shards(const struct member_path *part, bool is_alone, struct member_paths *out,
		      struct error *err)
{
	size_t first = out->list.len;

	TRY(add_listed(part->path, out, err));
	for (size_t i = first; i < out->list.len; i++) {
		struct slice own = path_ending(out->list.at[i].path, 1);

		out->list.at[i].name = is_alone ? slice_dup(own) : path_within(part->name, own);
	}
	qsort(out->list.at + first, out->list.len - first, sizeof(*out->list.at), compare_names);
	return 0;
}

int member_paths_find(const char *const *paths, size_t count, struct member_paths *out,
		      struct error *err)
{
	AUTO(member_paths_release) struct member_paths parts = { 0 };

	TRY(find_parts(paths, count, &parts, err));
	vec_each(part, &parts.list) {
		if (has_list(part->path))
			TRY(add_shards(part, parts.list.len == 1, out, err));
		else
			vec_push(&out->list,
				 (struct member_path){ TAKE(part->path), TAKE(part->name) });
	}
	return refuse_repeats(out, err);
}

void member_paths_release(struct member_paths *members)
{
	vec_each(member, &members->list) {
		free(member->path);
		free(member->name);
	}
	vec_release(&members->list);
}

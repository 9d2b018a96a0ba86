/* Lists the files that the arguments stand for. Only one directory is open at a time. */
#include "ingest/walk/visit.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/walk/file_identity.h"
#include "ingest/walk/temp_names.h"
#include "ingest/walk/webhelp_pages.h"

struct file_lister {
	struct listing *listing;
	const struct input_visitor *visitor;
	char *store;          /* its real path with a slash, or NULL */
	struct interner seen; /* hashes of real paths */
	struct buf path;      /* within the current origin */
};

struct names {
	struct buf text;
	VEC(size_t) starts;
};

/* The real path with a slash at its end, or NULL and errno. */
static char *real_directory(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? xconcat(real, real[1] ? "/" : "") : NULL;
}

static bool is_first_sight(struct file_lister *s, const char *real)
{
	uint64_t key[2] = { slice_hash(slice_of(real), 0), slice_hash(slice_of(real), 1) };
	uint32_t count = intern_count(&s->seen);

	return intern(&s->seen, (struct slice){ (const char *)key, sizeof(key) }) == count;
}

static bool is_in_store(const struct file_lister *s, const char *real)
{
	return s->store && slice_starts(slice_of(real), slice_of(s->store));
}

static void report_errno(const struct file_lister *s, const char *path)
{
	report_skipped(s->visitor, true, "%s: %s", path, strerror(errno));
}

/* A link is judged once all files are known, so that a file keeps its own name. */
static void add_file(struct file_lister *s, uint32_t origin, const char *path,
		     const struct stat *st, bool is_link)
{
	AUTO_FREE char *real = xconcat(s->listing->origins.at[origin].real, path);

	if (!is_link && !is_first_sight(s, real))
		return;
	struct listed_file *e = listing_add(s->listing, origin, slice_of(path), st->st_mtime);

	e->size = (uint64_t)st->st_size;
	e->is_link = is_link;
	e->version = is_link ? 0 : file_version(st);
	e->inode = (uint32_t)st->st_ino;
}

/*
 * Skips a temporary file, whose lines will come again under its final name. A follower skips it
 * without a notice.
 */
static void add_found_file(struct file_lister *s, uint32_t origin, const char *shown,
			   const struct stat *st, bool is_link)
{
	if (s->listing->origins.at[origin].is_argument || !is_temp_name(shown, st))
		add_file(s, origin, buf_string(&s->path), st, is_link);
	else if (!s->visitor->enters)
		report_skipped(s->visitor, false,
			       "%s: seems temporary; name it, or let it rest for a minute", shown);
}

static void drop_repeated_links(struct file_lister *s)
{
	struct listing *l = s->listing;
	size_t count = 0;

	vec_each(e, &l->entries) {
		if (e->is_link) {
			AUTO_FREE char *path = xconcat(entry_origin(l, e)->shown, entry_path(l, e));
			AUTO_FREE char *real = realpath(path, NULL);

			if (real && (is_in_store(s, real) || !is_first_sight(s, real)))
				continue;
		}
		l->entries.at[count++] = *e;
	}
	l->entries.len = count;
}

/* The new origin is scanned after the current one. A link to an ancestor is a loop. */
static void add_directory_link(struct file_lister *s, uint32_t origin, const char *shown)
{
	const struct walk_root *from = &s->listing->origins.at[origin];
	AUTO_FREE char *real = real_directory(shown);
	AUTO_FREE char *here = xconcat(from->real, buf_string(&s->path));
	AUTO_FREE char *prefix = xprintf("%s/", shown);
	AUTO_FREE char *label = xprintf("%s%s/", from->label, buf_string(&s->path));

	if (!real)
		report_errno(s, shown);
	else if (!slice_starts(slice_of(here), slice_of(real)) &&
		 !slice_starts(slice_of(from->root), slice_of(real)))
		listing_add_origin(s->listing, prefix, real, label, from->root);
}

/* Takes what `s->path` names. Returns whether it is a directory to go into. */
static bool scan_entry(struct file_lister *s, uint32_t origin)
{
	const char *path = buf_string(&s->path);
	AUTO_FREE char *shown = xconcat(s->listing->origins.at[origin].shown, path);
	struct stat st;

	if (lstat(shown, &st)) {
		if (errno != ENOENT) /* or it was removed since it was listed */
			report_errno(s, shown);
		return false;
	}
	bool is_link = S_ISLNK(st.st_mode);

	if (is_link && stat(shown, &st))
		report_skipped(s->visitor, errno != ENOENT && errno != ELOOP && errno != ENOTDIR,
			       "%s: broken link: %s", shown, strerror(errno));
	else if (S_ISREG(st.st_mode))
		add_found_file(s, origin, shown, &st, is_link);
	else if (!S_ISDIR(st.st_mode))
		report_skipped(s->visitor, false, "%s: %s, not a regular file", shown,
			       special_file_kind(st.st_mode));
	else if (is_link)
		add_directory_link(s, origin, shown);
	else
		return true;
	return false;
}

static void names_release(struct names *names)
{
	buf_release(&names->text);
	vec_release(&names->starts);
}

static int compare_names(const void *a, const void *b, void *text)
{
	return strcmp((char *)text + *(const size_t *)a, (char *)text + *(const size_t *)b);
}

static void read_names(const struct file_lister *s, const char *shown, struct names *names)
{
	DIR *directory = opendir(shown);
	const struct dirent *found;

	if (!directory) {
		report_errno(s, shown);
		return;
	}
	while (errno = 0, (found = readdir(directory))) {
		if (!strcmp(found->d_name, ".") || !strcmp(found->d_name, ".."))
			continue;
		if (!strcmp(found->d_name,
			    ".~tmp~")) /* rsync gathers files there that it will rename. */
			continue;
		vec_push(&names->starts, names->text.len);
		buf_adds(&names->text, found->d_name);
		buf_addc(&names->text, 0);
	}
	if (errno)
		report_errno(s, shown);
	closedir(directory);
	if (names->starts.len)
		qsort_r(names->starts.at, names->starts.len, sizeof(size_t), compare_names,
			names->text.at);
}

/* Scans `s->path`, which is empty or ends in a slash. PATH_MAX bounds the recursion. */
static void scan_directory(struct file_lister *s, uint32_t origin)
{
	const struct walk_root *from = &s->listing->origins.at[origin];
	AUTO_FREE char *shown = xconcat(from->shown, buf_string(&s->path));
	AUTO_FREE char *real = xconcat(from->real, buf_string(&s->path));
	AUTO(names_release) struct names names = { 0 };
	size_t len = s->path.len;

	if (is_in_store(s, real) || !is_first_sight(s, real))
		return;
	if (s->visitor->enters)
		s->visitor->enters(s->visitor->context, from, buf_string(&s->path));
	read_names(s, shown, &names);
	vec_each(start, &names.starts) {
		s->path.len = len;
		buf_adds(&s->path, names.text.at + *start);
		if (scan_entry(s, origin)) {
			buf_addc(&s->path, '/');
			scan_directory(s, origin);
		}
	}
}

/* The real path of an argument's directory, or NULL if it has been refused. */
static char *admit_directory(const struct file_lister *s, const char *directory,
			     const char *argument)
{
	AUTO_FREE char *real = real_directory(directory);

	if (!real)
		report_errno(s, argument);
	else if (is_in_store(s, real))
		report_skipped(s->visitor, false, "%s: the store itself is not read", argument);
	else
		return TAKE(real);
	return NULL;
}

static void add_directory_argument(struct file_lister *s, const char *path)
{
	AUTO_FREE char *real = admit_directory(s, path, path);
	AUTO_FREE char *shown = xconcat(path, slice_ends(slice_of(path), S("/")) ? "" : "/");

	if (!real)
		return;
	for (uint32_t origin = listing_add_origin(s->listing, shown, real, "", real);
	     origin < s->listing->origins.len; origin++) {
		s->path.len = 0;
		scan_directory(s, origin);
	}
}

static void add_file_argument(struct file_lister *s, const char *path, const struct stat *st)
{
	AUTO_FREE char *shown = slice_dup(directory_part(slice_of(path)));
	AUTO_FREE char *real = admit_directory(s, *shown ? shown : ".", path);
	struct stat own;

	if (!real)
		return;
	uint32_t origin = listing_add_origin(s->listing, shown, real, "", real);

	vec_last(&s->listing->origins)->is_argument = true;
	add_file(s, origin, path + strlen(shown), st, !lstat(path, &own) && S_ISLNK(own.st_mode));
}

/*
 * Lists a stored log that is missing, as it may have been rotated and not yet made anew. Returns
 * false if the store has no such log.
 */
static bool add_missing(struct file_lister *s, const char *path)
{
	AUTO_FREE char *shown = slice_dup(directory_part(slice_of(path)));
	AUTO_FREE char *real = real_directory(*shown ? shown : ".");
	const char *name = s->visitor->name;
	AUTO_FREE char *identity =
		name ? xprintf("name:%s", name) : xconcat(real ? real : "", path + strlen(shown));

	if (!real || !s->visitor->known || !s->visitor->known(s->visitor->context, identity))
		return false;

	uint32_t origin = listing_add_origin(s->listing, shown, real, "", real);

	vec_last(&s->listing->origins)->is_argument = true;
	listing_add(s->listing, origin, slice_of(path + strlen(shown)), 0)->is_missing = true;
	return true;
}

static void add_pipe(struct file_lister *s, const char *path, const struct stat *st)
{
	AUTO_FREE char *key = xprintf("%ju:%ju", (uintmax_t)st->st_dev, (uintmax_t)st->st_ino);
	AUTO_FREE char *shown = slice_dup(directory_part(slice_of(path)));
	bool is_stdin = !strcmp(path, "-");

	if (!is_first_sight(s, key))
		return;
	uint32_t origin = listing_add_origin(s->listing, shown, "name:", "", "");
	struct walk_root *added = vec_last(&s->listing->origins);
	struct slice name = is_stdin ? S("stdin") : base_name(slice_of(path));

	added->is_argument = added->is_pipe = true;
	added->is_stdin = is_stdin;
	listing_add(s->listing, origin, name, 0)->size =
		S_ISREG(st->st_mode) && st->st_size ? (uint64_t)st->st_size : SIZE_UNKNOWN;
}

bool names_descriptor(struct slice path)
{
	return slice_eq(path, S("-")) || slice_eq(path, S("/dev/stdin")) ||
	       slice_starts(path, S("/dev/fd/")) || slice_starts(path, S("/proc/self/fd/"));
}

static void add_argument(struct file_lister *s, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;
	int failure = (is_stdin ? fstat(STDIN_FILENO, &st) : stat(path, &st)) ? errno : 0;

	if (failure == ENOENT && add_missing(s, path))
		return;
	if (failure)
		report_skipped(s->visitor, true, "%s: %s", is_stdin ? "stdin" : path,
			       strerror(failure));
	else if (S_ISDIR(st.st_mode) && !is_stdin)
		add_directory_argument(s, path);
	else if (names_descriptor(slice_of(path)) || S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode))
		add_pipe(s, path, &st);
	else if (S_ISREG(st.st_mode))
		add_file_argument(s, path, &st);
	else
		report_skipped(s->visitor, true, "%s: %s, not a regular file", path,
			       special_file_kind(st.st_mode));
}

/* Comes after all arguments, which may name the list of pages themselves. */
static void add_webhelp_pages(struct file_lister *s, const char *argument)
{
	AUTO_FREE char *path = webhelp_pages_of(argument);
	size_t count = s->listing->entries.len;

	if (path)
		add_argument(s, path);
	if (s->listing->entries.len > count && s->visitor->added)
		s->visitor->added(s->visitor->context, path, argument);
}

static void scan_release(struct file_lister *s)
{
	free(s->store);
	intern_release(&s->seen);
	buf_release(&s->path);
}

void list_files_below(struct listing *l, uint32_t origin, const char *path,
		      const struct input_visitor *visitor)
{
	AUTO(scan_release) struct file_lister s = { l, visitor, real_directory(visitor->store) };
	uint32_t linked = (uint32_t)l->origins.len;

	buf_adds(&s.path, path);
	if (scan_entry(&s, origin)) {
		buf_addc(&s.path, '/');
		scan_directory(&s, origin);
	}
	for (; linked < l->origins.len; linked++) {
		s.path.len = 0;
		scan_directory(&s, linked);
	}
}

void list_files(struct listing *l, char *const *paths, size_t count,
		const struct input_visitor *visitor)
{
	struct file_lister s = { l, visitor,
				 visitor->store ? real_directory(visitor->store) : NULL };

	for (size_t i = 0; i < count; i++)
		add_argument(&s, paths[i]);
	for (size_t i = 0; i < count && !visitor->name; i++)
		add_webhelp_pages(&s, paths[i]);
	drop_repeated_links(&s);
	scan_release(&s);
}

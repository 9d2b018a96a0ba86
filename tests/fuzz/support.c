#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/spool.h"
#include "formats/logs/regex.h"
#include "fuzz.h"

bool fuzz_every_way;
struct error fuzz_error;

void fuzz_fail(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: property failed: %s\n", file, line, what);
	abort();
}

char *fuzz_copy(struct slice text, size_t slack)
{
	char *copy = xcalloc(MAX(text.len + slack, 1), 1);

	return text.len ? memcpy(copy, text.ptr, text.len) : copy;
}

void fuzz_touch(struct slice text)
{
	free(slice_dup(text));
}

static int remove_entry(const char *path, UNUSED const struct stat *st, UNUSED int type,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

static char *root;

static void remove_root(void)
{
	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *fuzz_directory(const char *name)
{
	if (!root) {
		root = xprintf("%s/tallyfs-fuzz-XXXXXX", temp_directory());
		require(mkdtemp(root) && !atexit(remove_root));
	}

	char *path = xprintf("%s/%s", root, name);

	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	require(!mkdir(path, 0700));
	return path;
}

void fuzz_write(const char *path, struct slice content)
{
	const struct timespec times[2] = { { 1798200000 }, { 1798200000 } };
	FILE *out = fopen(path, "we");

	require(out && (!content.len || fwrite(content.ptr, content.len, 1, out)));
	require(!fflush(out) && !futimens(fileno(out), times) && !fclose(out));
}

static void set_option(struct fuzz_file *file, const char *name, const char *value)
{
	struct read_options *o = &file->options;
	const struct {
		const char *name, **value;
	} texts[] = {
		{ "format", &o->format },   { "regex", &o->line_regex }, { "job", &o->job },
		{ "cluster", &o->cluster }, { "columns", &o->columns },  { "name", &file->name },
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (!strcmp(name, texts[i].name))
			*texts[i].value = value;
	if (!strcmp(name, "window"))
		file->window = strtoul(value, NULL, 10) % 1024;
}

static bool is_allowed(const struct fuzz_file *file)
{
	const struct read_options *o = &file->options;
	struct slice job = slice_of(o->job ? o->job : "0");

	if (strchr(file->name, '/') || *file->name == '.' || strlen(file->name) > 200 ||
	    !job_id_take(&job, &(struct job_id){ 0 }))
		return false;
	if (o->line_regex)
		return !o->format && line_regex_check(o->line_regex, &fuzz_error) >= 0;
	return !o->format || (reader_named(o->format) && strcmp(o->format, "regex") != 0);
}

bool fuzz_file_parse(struct slice input, struct fuzz_file *file)
{
	struct slice line = { 0 };

	if (slice_skip(&input, S("#!\t")))
		slice_cut(&input, '\n', &line);
	*file = (struct fuzz_file){ input, .name = "input", .memory = slice_dup(line) };
	for (char *rest = file->memory, *value; (value = strsep(&rest, "\t"));) {
		const char *name = strsep(&value, "=");

		if (value && *value)
			set_option(file, name, value);
	}
	return is_allowed(file);
}

void fuzz_file_release(struct fuzz_file *file)
{
	free(file->memory);
}

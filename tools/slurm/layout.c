#include "tools/slurm/layout.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "db/disk/directory.h"
#include "db/disk/shard_id.h"
#include "db/disk/store_paths.h"
#include "db/store.h"
#include "tools/slurm/files.h"

int load_plan(const char *path, struct shard_plan *out, struct error *err)
{
	AUTO_BUF bytes = { 0 };

	TRY(load_file(path, &bytes, err));
	if (!shard_plan_decode(buf_slice(&bytes), out))
		return error_set(err, EBADMSG, "%s: damaged, or from another version", path);
	return 0;
}

struct label shard_name(const struct shard *shard)
{
	struct label name;

	snprintf(name.text, sizeof(name.text), "shard-%04u", shard->number);
	return name;
}

char *shard_file(const struct layout *d, const struct shard *shard, const char *suffix)
{
	return xprintf("%s/.slurm/%s%s", d->real, shard_name(shard).text, suffix);
}

static struct shard *shard_numbered(const struct layout *d, struct slice digits)
{
	uint64_t number;

	return slice_to_u64(digits, &number) && number && number <= d->shards.len
		       ? &d->shards.at[number - 1]
		       : NULL;
}

void layout_reset(struct layout *d, size_t count)
{
	d->shards.len = 0;
	for (uint32_t number = 1; number <= count; number++)
		vec_push(&d->shards, (struct shard){ .number = number });
}

/* Lists the directory, as NFS may remember for a minute that a name was missing. */
void layout_find_sealed(struct layout *d)
{
	DIR *directory = opendir(d->real);

	for (const struct dirent *found; directory && (found = readdir(directory));) {
		struct slice name = slice_of(found->d_name);
		struct shard *shard =
			slice_skip(&name, S("shard-")) ? shard_numbered(d, name) : NULL;

		if (shard && !strcmp(found->d_name, shard_name(shard).text))
			shard->stage = STAGE_SEALED;
	}
	if (directory)
		closedir(directory);
}

int shard_check_sealed(const struct layout *d, const struct shard *shard, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/%s", d->real, shard_name(shard).text);
	const struct store_options options = { .map_step = 64 << 10 };
	AUTO(store_close_p) struct store *store = NULL;

	if (store_open(path, &options, &store, err) >= 0 &&
	    shard_id_check(path, store_lineage(store), err) >= 0)
		return 0;
	return member_failed(&(struct member_path){ path, .listed = true }, err);
}

static bool has_entry(const char *path, const char *prefix)
{
	DIR *directory = opendir(path);
	bool has = false;

	for (const struct dirent *found; directory && !has && (found = readdir(directory));)
		has = slice_starts(slice_of(found->d_name), slice_of(prefix)) &&
		      strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0 &&
		      strcmp(found->d_name, "lost+found") != 0;
	if (directory)
		closedir(directory);
	return has;
}

static int make_directories(struct layout *d, struct error *err)
{
	directory_make_parents(d->shown);
	if ((mkdir(d->shown, 0777) && errno != EEXIST) || !(d->real = realpath(d->shown, NULL)))
		return error_at_path(err, errno, d->shown);

	AUTO_FREE char *own = xprintf("%s/.slurm", d->real);

	if (!access(own, F_OK))
		return 0;
	if (has_entry(d->real, ""))
		return error_set(err, ENOTEMPTY,
				 "%s: not empty, and not made by --slurm; name a new directory",
				 d->shown);
	/* As private as the shards: the plans name every input, and the logs may quote them. */
	return mkdir(own, 0700) && errno != EEXIST ? error_at_path(err, errno, d->shown) : 0;
}

/* Some shared filesystems have no locks, and must do without. */
static int lock(struct layout *d, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/.slurm/lock", d->real);

	d->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (d->lock < 0)
		return error_at_path(err, errno, path);
	if (flock(d->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(err, EBUSY, "%s: another `ingest --slurm` is at work on it",
				 d->shown);
	return 0;
}

static int load_names(struct layout *d, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" SHARD_LIST, d->real);
	AUTO_BUF text = { 0 };
	int status = load_file(path, &text, err);

	if (status == -ENOENT && !has_entry(d->real, "shard-"))
		return 0;
	TRY(status);
	for (struct slice rest = buf_slice(&text), line; slice_next(&rest, '\n', &line);) {
		struct shard shard = { .number = (uint32_t)d->shards.len + 1 };
		struct label name = shard_name(&shard);

		if (!slice_eq(line, slice_of(name.text)))
			return error_set(err, EINVAL, "%s:%u: expected %s, as --slurm wrote it",
					 path, shard.number, name.text);
		vec_push(&d->shards, shard);
	}
	return 0;
}

static int load_jobs(struct layout *d, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/.slurm/jobs", d->real);
	AUTO_BUF text = { 0 };
	int status = load_file(path, &text, err);

	for (struct slice rest = buf_slice(&text), line, number; slice_next(&rest, '\n', &line);) {
		struct shard *shard =
			slice_cut(&line, ' ', &number) ? shard_numbered(d, number) : NULL;

		if (!shard)
			continue;
		snprintf(shard->job, sizeof(shard->job), "%.*s", FMT(line));
		shard->stage = STAGE_WAITING; /* until Slurm says otherwise */
	}
	return status == -ENOENT ? 0 : status;
}

int layout_open(struct layout *d, const char *path, struct error *err)
{
	*d = (struct layout){ .shown = path, .lock = -1 };
	snprintf(d->stamp.text, sizeof(d->stamp.text), "%d-%jd", (int)getpid(),
		 (intmax_t)steady_ns());
	TRY(make_directories(d, err));
	TRY(lock(d, err));
	TRY(load_names(d, err));
	TRY(load_jobs(d, err));
	layout_find_sealed(d);
	return 0;
}

void layout_release(struct layout *d)
{
	if (d->real && d->lock >= 0)
		close(d->lock);
	free(d->real);
	vec_release(&d->shards);
}

int layout_save_names(const struct layout *d, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" SHARD_LIST, d->real);
	AUTO_BUF text = { 0 };

	vec_each(shard, &d->shards)
		buf_printf(&text, "%s\n", shard_name(shard).text);
	return save_file(path, buf_slice(&text), err);
}

int layout_save_jobs(const struct layout *d, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/.slurm/jobs", d->real);
	AUTO_BUF text = { 0 };

	vec_each(shard, &d->shards)
		if (*shard->job)
			buf_printf(&text, "%u %s\n", shard->number, shard->job);
	return save_file(path, buf_slice(&text), err);
}

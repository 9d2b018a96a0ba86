#include "db/disk/shard_id.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/slice.h"
#include "db/disk/store_paths.h"

DEFINE_AUTO(FILE, fclose);

char *shard_id_path(const char *shard)
{
	AUTO_FREE char *parent = xstrdup(shard);
	AUTO_FREE char *name = xstrdup(shard);

	return xprintf("%s/.%s.id", dirname(parent), basename(name));
}

char *shard_list_path(const char *shard)
{
	AUTO_FREE char *parent = xstrdup(shard);

	return xprintf("%s/" SHARD_LIST, dirname(parent));
}

int shard_id_note(const char *shard, uint64_t lineage, struct error *err)
{
	AUTO_FREE char *name = xstrdup(shard);
	AUTO_FREE char *list = shard_list_path(shard);
	AUTO_FREE char *path = shard_id_path(shard);

	if (!slice_starts(slice_of(basename(name)), S("shard-")) ||
	    (!access(list, F_OK) && !access(path, F_OK)))
		return 0;

	FILE *file = fopen(path, "we");
	bool written = file && fprintf(file, "%" PRIu64 "\n", lineage) > 0;

	if (!file || fclose(file) || !written)
		return error_at_path(err, errno, path);
	return 0;
}

int shard_id_check(const char *shard, uint64_t lineage, struct error *err)
{
	AUTO_FREE char *path = shard_id_path(shard);
	AUTO(fclose_p) FILE *file = fopen(path, "re");
	uint64_t planned;

	if (!file)
		return errno == ENOENT ? 0 : error_at_path(err, errno, path);
	for (char row[32]; fgets(row, sizeof(row), file);)
		if (slice_to_u64(slice_trim(slice_of(row)), &planned) && planned == lineage)
			return 0;
	return error_set(err, EINVAL,
			 "%s: this is not the store that was planned for that shard (to serve it "
			 "anyway, remove %s)",
			 shard, path);
}

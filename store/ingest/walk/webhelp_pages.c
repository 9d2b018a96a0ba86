#include "ingest/walk/webhelp_pages.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "facts/manual/entry.h"
#include "ingest/walk/listing.h"
#include "ingest/walk/safe_open.h"

enum { HEAD_BYTES = 64 << 10 };

static bool is_regular(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode);
}

/* A compressed file is known by its name alone. */
static bool is_index(const char *path, const char *name)
{
	if (!fnmatch("*index*.js.[!0-9]*", name, 0))
		return true;

	AUTO_FD fd = safe_open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return false;

	AUTO_FREE char *head = xmalloc(HEAD_BYTES);
	ssize_t n = read(fd, head, HEAD_BYTES);

	return n > 0 && webhelp_is_index((struct slice){ head, (size_t)n }, name);
}

char *webhelp_pages_of(const char *path)
{
	static const char *const lists[] = { "htmlFileInfoList.js", "htmlFileList.js" };
	const char *name = base_name(slice_of(path)).ptr;

	if (!strstr(name, ".js") || !is_regular(path))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		AUTO_FREE char *list = xprintf("%.*s%s", (int)(name - path), path, lists[i]);

		if (is_regular(list))
			return is_index(path, name) ? TAKE(list) : NULL;
	}
	return NULL;
}

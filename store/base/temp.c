#include "base/temp.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

const char *temp_directory(void)
{
	const char *path = getenv("TMPDIR");

	return path && *path ? path : "/tmp";
}

char *temp_template(void)
{
	return xprintf("%s/tallyfs-XXXXXX", temp_directory());
}

int temp_file(void)
{
	AUTO_FREE char *path = temp_template();
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

void temp_report(struct error *err)
{
	error_format(err, errno, "temporary file in %s: %s; set TMPDIR to a directory with room",
		     temp_directory(), strerror(errno));
}

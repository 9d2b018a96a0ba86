#include "tools/slurm/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int read_rest(int fd, struct buf *out)
{
	enum { PIECE = 64 << 10 };
	ssize_t got;

	while ((got = read(fd, buf_room(out, PIECE), PIECE)) > 0)
		out->len += (size_t)got;
	return got ? errno : 0;
}

int load_file(const char *path, struct buf *out, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_at_path(err, errno, path);

	int cause = read_rest(fd, out);

	close(fd);
	return cause ? error_at_path(err, cause, path) : 0;
}

int save_file(const char *path, struct slice content, struct error *err)
{
	AUTO_FREE char *draft = xprintf("%s.new", path);
	FILE *file = fopen(draft, "we");

	if (!file)
		return error_at_path(err, errno, path);

	bool written = (!content.len || fwrite(content.ptr, content.len, 1, file)) &&
		       !fflush(file) && !fsync(fileno(file));

	if (!fclose(file) && written && !rename(draft, path))
		return 0;

	int cause = errno;

	unlink(draft);
	return error_at_path(err, cause, path);
}

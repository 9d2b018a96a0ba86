#include "base/zone.h"

#include <stdio.h>

#include "base/buf.h"

/* A zone file ends with a line that gives its current rules in the form of TZ. */
static char *rules_of(const char *path)
{
	FILE *file = fopen(path, "rbe");
	char tail[128];

	if (!file)
		return NULL;
	if (fseek(file, -(long)sizeof(tail), SEEK_END))
		fseek(file, 0, SEEK_SET);

	struct slice text = { tail, fread(tail, 1, sizeof(tail), file) };

	fclose(file);
	if (!slice_chop(&text, S("\n")))
		return NULL;

	const char *newline = memrchr(text.ptr, '\n', text.len);

	return newline && newline + 1 < slice_end(text)
		       ? slice_dup(slice_between(newline + 1, slice_end(text)))
		       : NULL;
}

char *zone_local_name(void)
{
	const char *tz = getenv("TZ");

	if (tz && *tz == ':')
		tz++;
	if (tz && *tz != '/')
		return xstrdup(*tz ? tz : "UTC");

	const char *path = tz ? tz : "/etc/localtime";
	AUTO_FREE char *target = realpath(path, NULL);
	const char *name = target ? strstr(target, "/zoneinfo/") : NULL;

	if (name)
		return xstrdup(name + strlen("/zoneinfo/"));

	char *rules = rules_of(path);

	return rules ? rules : xstrdup("UTC");
}

#include "ingest/pipeline/file_keys.h"

#include "formats/reader.h"
#include "ingest/decode/codec.h"

static struct slice last_two_names(const char *path)
{
	const char *at = path + strlen(path);

	for (int slashes = 0; at > path && (slashes += at[-1] == '/') < 2;)
		at--;
	return slice_of(at);
}

uint64_t series_of(const char *path)
{
	const char *name = strrchr(path, '/');
	AUTO_BUF text = { 0 };

	for (const char *c = path; *c; c++)
		if (!is_digit(*c) || (name && c < name))
			buf_addc(&text, *c);
	return slice_hash(without_compression_suffix(buf_slice(&text)), KEY_SERIES);
}

struct file_keys file_keys_of(const struct source_file *record, const struct origin *origin)
{
	const struct reader *format = reader_named(record->format);
	bool has_records = format && format->kind == READS_RECORDS;

	return (struct file_keys){ {
		[KEY_INODE] = record->inode,
		[KEY_PLACE] = slice_hash(last_two_names(origin_place(origin)), KEY_PLACE),
		[KEY_NAME] = slice_hash(slice_of(origin->file_name), KEY_NAME),
		[KEY_FIRST_LINE] = record->first_line_hash,
		[KEY_SERIES] = has_records ? series_of(origin->path) : 0,
	} };
}

void file_keys_put(struct writer *w, const struct source *source, const struct source_file *record,
		   const struct origin *origin, struct file_keys *listed)
{
	struct file_keys keys = file_keys_of(record, origin);

	for (enum file_key_kind key = 0; key < FILE_KEYS; key++)
		if (keys.of[key] && keys.of[key] != listed->of[key])
			writer_put_file_key(w, source, keys.of[key]);
	*listed = keys;
}

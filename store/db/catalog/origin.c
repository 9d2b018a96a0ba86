#include "db/catalog/origin.h"

#include "db/catalog/record_pages.h"

void origin_release(struct origin *origin)
{
	free(origin->path);
	free(origin->file_name);
	free(origin->moved_to);
	buf_release(&origin->options);
	buf_release(&origin->header);
	buf_release(&origin->new_options);
	buf_release(&origin->cursor);
	*origin = (struct origin){ 0 };
}

void origin_copy(struct origin *to, const struct origin *from)
{
	origin_release(to);
	*to = *from;
	to->path = xstrdup(from->path);
	to->file_name = xstrdup(from->file_name);
	to->moved_to = from->moved_to ? xstrdup(from->moved_to) : NULL;
	to->options = to->header = to->new_options = to->cursor = (struct buf){ 0 };
	buf_add(&to->options, buf_slice(&from->options));
	buf_add(&to->header, buf_slice(&from->header));
	buf_add(&to->new_options, buf_slice(&from->new_options));
	buf_add(&to->cursor, buf_slice(&from->cursor));
}

void origin_encode(struct buf *out, const struct origin *origin)
{
	put_text(out, slice_of(origin->path));
	put_text(out, slice_of(origin->file_name));
	put_uint(out, origin->uid);
	put_uint(out, origin->gid);
	put_uint(out, origin->mode);
	put_text(out, buf_slice(&origin->options));
	put_uint(out, origin->overwrites);
	put_uint(out, origin->gaps);
	put_uint(out, origin->is_sites);
	put_uint(out, origin->is_public);
	put_text(out, slice_of(origin->moved_to ? origin->moved_to : ""));
	put_text(out, buf_slice(&origin->header));
	put_text(out, buf_slice(&origin->new_options));
	put_text(out, buf_slice(&origin->cursor));
	put_int(out, origin->mtime);
}

int origin_get(const struct snapshot *snapshot, const struct source *source, uint32_t index,
	       struct origin *out, struct error *err)
{
	AUTO(record_release) struct record record = { 0 };
	struct wire *in = &record.in;

	snapshot = source->home ? source->home : snapshot;
	TRY(record_get(snapshot, RECORD_ORIGINS, source->files.at[index], &record, err));
	origin_release(out);
	out->path = slice_dup(get_text(in));
	out->file_name = slice_dup(get_text(in));
	out->uid = (uint32_t)get_uint(in);
	out->gid = (uint32_t)get_uint(in);
	out->mode = (uint32_t)get_uint(in);
	buf_add(&out->options, get_text(in));
	out->overwrites = (uint32_t)get_uint(in);
	out->gaps = (enum origin_gaps)(get_uint(in) % (ORIGIN_NO_OPTIONS + 1));
	out->is_sites = get_uint(in);
	out->is_public = get_uint(in);

	struct slice moved_to = get_text(in);

	out->moved_to = moved_to.len ? slice_dup(moved_to) : NULL;
	buf_add(&out->header, get_text(in));
	buf_add(&out->new_options, get_text(in));
	buf_add(&out->cursor, get_text(in));
	out->mtime = get_int(in);
	return record_check(snapshot, RECORD_ORIGINS, &record, err);
}

/* Warnings about what a repeated ingest cannot put right. */
#include "ingest/decode/codec.h"
#include "ingest/session.h"
#include "ingest/source/options_digest.h"
#include "ingest/walk/listing.h"

void advise_on_options(struct session *s, const struct input *in, const struct source_file *record,
		       bool has_grown)
{
	if (s->has_told_of_options || !(record->bytes || record->tail_bytes))
		return;

	AUTO_FREE char *path = input_pattern_path(in);
	struct name_parts name;

	name_pattern_match(s->options->read.patterns, slice_of(path), &name);

	uint64_t now = options_digest(s->options, &name);

	if (!(now || has_grown) || !options_differ(record->options, now))
		return;
	s->has_told_of_options = true;
	report_say(s->report, SEVERITY_WARNING,
		   "%s: it was stored with other options, and these apply only to new lines, also "
		   "in any other such file; to read it anew, `tallyfs forget` the source \"%s\"",
		   in->path, s->target->source.name);
}

void advise_on_rotation(struct session *s, const struct input *in)
{
	struct slice identity = slice_of(in->identity);
	struct slice own = without_compression_suffix(base_name(slice_of(in->path)));
	AUTO_FREE char *alone = xprintf(
		"%.*s%.*s", FMT(slice_between(identity.ptr, base_name(identity).ptr)), FMT(own));
	AUTO_SOURCE source = { 0 };
	struct error ignored;

	if (*identity.ptr == '/' && !slice_eq(own, base_name(identity)) &&
	    !source_identified(s->snapshot, alone, &source, &ignored))
		report_say(s->report, SEVERITY_WARNING,
			   "%s: it is now a rotation of \"%s\", so its lines may be stored twice; "
			   "`tallyfs forget` the source \"%s\"",
			   in->path, s->target->source.name, source.name);
}

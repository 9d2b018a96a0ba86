#include "fuzz.h"

const struct fuzz_target fuzz_targets[] = {
	{ "path", fuzz_path, "paths" },
	{ "reader", fuzz_reader, "files" },
	{ "ingest", fuzz_ingest, "files" },
	{ "archive", fuzz_archive, "archives" },
	{ "templates", fuzz_templates, "files" },
	{ "vocabulary", fuzz_vocabulary, "vocabularies" },
	{ "segment", fuzz_segment, "edits" },
	{ "fields", fuzz_fields, "files" },
	{ "output", fuzz_output, "outputs" },
	{ "index", fuzz_index, "index" },
	{ 0 },
};

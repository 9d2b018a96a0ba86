core_sources += files(
  'lineset.c',
  'listed_lines.c',
  'phrase.c',
  'query.c',
  'selection.c',
  'source_query.c',
  'tally.c',
  'token_query.c',
  'words.c',
)

core_sources += files(
  'ballot.c',
  'field_names.c',
  'gist.c',
  'json_scan.c',
  'match.c',
  'miner.c',
  'outline.c',
  'regex.c',
  'regex_literals.c',
  'stem.c',
  'shape.c',
  'template_index.c',
  'token.c',
  'trigrams.c',
  'unicode.c',
)
subdir('wordpiece')

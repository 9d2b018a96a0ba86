core_sources += files(
  'ballot.c',
  'match.c',
  'miner.c',
  'outline.c',
  'regex.c',
  'regex_literals.c',
  'stem.c',
  'shape.c',
  'template_index.c',
  'token.c',
  'unicode.c',
)
subdir('wordpiece')

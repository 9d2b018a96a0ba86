core_sources += files(
  'match.c',
  'miner.c',
  'regex.c',
  'regex_literals.c',
  'stem.c',
  'shape.c',
  'token.c',
  'unicode.c',
)
subdir('wordpiece')

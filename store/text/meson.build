core_sources += files(
  'match.c',
  'regex.c',
  'regex_literals.c',
  'stem.c',
  'token.c',
  'unicode.c',
)

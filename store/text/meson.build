core_sources += files(
  'match.c',
  'token.c',
  'unicode.c',
)

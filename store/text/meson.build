core_sources += files(
  'match.c',
  'regex.c',
  'regex_literals.c',
  'token.c',
  'unicode.c',
)

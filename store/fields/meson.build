core_sources += files(
  'builtin_keys.c',
  'candidates.c',
  'column.c',
  'field_query.c',
  'file_layout.c',
  'file_tables.c',
  'per.c',
)

core_sources += files(
  'distribution.c',
  'grouped_stats.c',
  'number_pile.c',
  'select.c',
  'sort_key.c',
  'tally.c',
)

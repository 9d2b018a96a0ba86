core_sources += files(
  'attempts.c',
  'attempts_count.c',
  'chance.c',
  'faults.c',
  'history.c',
  'sightings.c',
  'survey.c',
  'suspect.c',
)

core_sources += files(
  'events.c',
  'find.c',
  'incarnations.c',
  'job.c',
  'lines.c',
  'load.c',
  'names.c',
  'nodes.c',
  'ranges.c',
  'vote.c',
)

core_sources += files(
  'views/metrics/metrics.c',
  'views/metrics/stats.c',
  'views/metrics/values.c',
  'content.c',
  'tree.c',
  'views/count.c',
  'views/keys/job.c',
  'views/keys/source.c',
  'views/keys/token.c',
  'views/lines.c',
  'views/readme.c',
  'views/root.c',
  'views/selection.c',
  'views/status.c',
)
subdir('fuse')

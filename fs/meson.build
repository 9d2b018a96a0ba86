core_sources += files(
  'views/metrics/metrics.c',
  'views/metrics/stats.c',
  'views/metrics/values.c',
)

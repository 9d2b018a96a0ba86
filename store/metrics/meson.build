core_sources += files(
  'catalogue.c',
  'catalogue_names.c',
  'catalogue_units.c',
  'run.c',
  'values.c',
)

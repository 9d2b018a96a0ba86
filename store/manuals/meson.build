core_sources += files(
  'manuals.c',
  'pages.c',
  'postings.c',
)

core_sources += files(
  'number.c',
  'number_read.c',
  'table_layout.c',
  'table_row.c',
  'counters/value.c',
  'counters/stamp.c',
  'counters/columns.c',
  'counters/table.c',
  'counters/writer.c',
  'jobs/mention.c',
  'logs/slurm.c',
  'readers.c',
)

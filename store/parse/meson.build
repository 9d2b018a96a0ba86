core_sources += files(
  'csv_row.c',
  'level.c',
  'number_read.c',
  'rank_label.c',
  'table_sniff.c',
  'time/iso.c',
  'time/month_names.c',
  'time/name_date.c',
  'time/stamp.c',
  'time/stamp_date.c',
  'time/stamp_zone.c',
)

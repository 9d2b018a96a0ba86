core_sources += files(
  'change_details.c',
  'changes.c',
  'language.c',
  'learn.c',
  'line_pieces.c',
  'normal.c',
  'normal_scores.c',
  'normal_train.c',
  'normal_wording.c',
  'novelty.c',
  'piece_query.c',
)

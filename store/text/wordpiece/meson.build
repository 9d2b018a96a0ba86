core_sources += files(
  'characters.c',
  'normalise.c',
  'tokenizer.c',
  'trainer.c',
  'trie.c',
  'vocabulary.c',
  'words.c',
)

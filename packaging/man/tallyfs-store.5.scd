tallyfs-store(5)

# NAME

tallyfs-store - the format of a store

# DESCRIPTION

@docs/store.md

@store/FORMAT.md

# SEE ALSO

*tallyfs*(1), *tallyfs*(7)

The pages that end in .md are in share/doc/tallyfs/docs, under /usr or the prefix
of the installation.

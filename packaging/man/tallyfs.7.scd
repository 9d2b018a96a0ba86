tallyfs(7)

# NAME

tallyfs - the tree of files that a store is served as

# DESCRIPTION

@docs/tree.md

# CAUSES

@docs/causes.md

# METRICS

@docs/metrics.md

# SEE ALSO

*tallyfs*(1), *tallyfs-store*(5)

The pages that end in .md are in share/doc/tallyfs/docs, under /usr or the prefix
of the installation.

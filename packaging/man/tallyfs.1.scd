tallyfs(1)

# NAME

tallyfs - a cluster's logs, job records and counters as a read-only filesystem

# SYNOPSIS

@synopsis

*tallyfs* _STORE_ _DIR_ *-o* _OPTS_++
*tallyfs* [_COMMAND_] *--help*++
*tallyfs --version*

# DESCRIPTION

*tallyfs ingest* reads logs, scheduler records and hardware counters into a
store. *tallyfs mount* serves that as a tree of files in which a path is a
query, so that *cat*, *ls*, *awk* and *rsync* are the whole query language.
*tallyfs*(7) describes the tree.

The store keeps each file's text and options, so *tallyfs rebuild* can read it
again without the file. A live store of an earlier format is upgraded by the
first command that opens it; for a sealed one, run *tallyfs rebuild* _OLD NEW_.

*--version* prints the program's version and the store format that it writes.

# COMMANDS

@commands

# AT BOOT

The systemd units *tallyfs-follow@*_NAME_ and *tallyfs-mount@*_NAME_ keep a store
up to date and mounted. They read _STORE_, _PATHS_, _INGEST\_OPTIONS_, _DIR_ and
_MOUNT\_OPTIONS_ from /etc/tallyfs/_NAME_.conf.

A line in *fstab*(5) also mounts a store:

```
/var/lib/tallyfs/site  /srv/logs  fuse.tallyfs  nofail  0 0
```

*mount*(8) then calls the form without a command, in which _STORE_ has to hold
a slash.

# EXIT STATUS

*0*
	Done, perhaps with warnings.

*1*
	Something failed or was not stored.

*2*
	The call was wrong.

# ENVIRONMENT

*TMPDIR*
	Where large views, sorts and pipes spill.

*SLURM\_TMPDIR*
	Where a task of *ingest --slurm* builds its shard; without it, in *TMPDIR*
	or /tmp.

*TZ*, *TZDIR*
	The local zone, and where zones are kept. A store shows times in the zone
	that was local when it was created.

*TALLYFS\_FILESYSTEM*
	With *local*, a live store is allowed on a network filesystem. That is safe
	only if its locks work and one host alone ever opens the store.

# FILES

/etc/tallyfs/_NAME_.conf
	The units' settings. site.conf, beside the manual, is an example.

/var/lib/tallyfs/_NAME_, /srv/tallyfs/_NAME_
	The units' default store and mount point.

# EXAMPLES

```
tallyfs ingest store /var/log/slurm /var/log/messages*
mkdir mnt && tallyfs mount store mnt
cat mnt/by-job/21/why
cat mnt/jobs/by-time/last-1w/summary mnt/nodes/summary
cat mnt/by-token/ecc/by-host/cn04/timeline
tallyfs unmount mnt
```

# SEE ALSO

*tallyfs-store*(5), *tallyfs*(7), *mount.fuse3*(8)

The manual is in share/doc/tallyfs, under /usr or the prefix of the installation.

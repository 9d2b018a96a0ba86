/* What the handlers of FUSE requests share. */
#pragma once

#include <fuse_lowlevel.h>
#include <pthread.h>

#include "base/memory_limit.h"
#include "fs/fuse/inodes.h"
#include "fs/fuse/server.h"

/* An open file or directory. */
struct handle {
	pthread_mutex_t lock; /* threads can share a descriptor */
	const struct content *content;
	struct cursor *cursor; /* NULL until the first read */
	int64_t next_look_ns;  /* for growth, at the end of a file */
	struct handle *previous, *next;
};

/* The session's user data. */
struct adapter {
	struct fuse_session *session;
	struct tree *tree;
	struct inodes *inodes;
	struct stat common; /* owner and times of every directory */
	const struct server_options *options;
	int64_t mounted_at; /* in seconds, from just before the store was opened */
	dev_t device;
	atomic_bool readahead_raised;
	/* Listed because an unmount may come before their release. */
	struct handle *handles;
	pthread_mutex_t handles_lock;
};

extern const struct fuse_lowlevel_ops adapter_operations;

/* A request while it is handled. Until its scope ends, cancel_check() asks about it. */
struct request {
	fuse_req_t req;
	struct adapter *adapter;
	struct inode *inode;
	struct slice name;    /* of the child that a lookup asks about; otherwise empty */
	int64_t next_look_ns; /* at the signals of a caller that has been interrupted */
	bool given_up;
	pthread_t thread; /* that serves it; a spare one may help */
	struct memory_use memory;
	atomic_bool lacks_memory;
	bool fills_cache; /* if it fails, the kernel asks again for whoever needs the pages */
	struct error err;
};

void request_begin(struct request *r, fuse_req_t req, fuse_ino_t id);
void request_end(struct request *r);
#define REQUEST(r, req, id) \
	AUTO(request_end) struct request r; \
	request_begin(&(r), req, id)

/*
 * For a step that may need much memory. If it failed because that was short, waits for its turn
 * and gives true: then do the step again.
 */
bool request_retries(struct request *r, int result);
/* If `result` is a failure, replies with it, logs what is not the caller's doing and gives true. */
bool request_failed(struct request *r, int result);

struct inode *inode_of(struct adapter *adapter, fuse_ino_t id);

/* Resolves the request's path in the newest snapshot. */
int request_resolve(struct request *r, struct node **out);
/* The newest content under the inode's path, held for the caller. */
int request_newest(struct request *r, const struct content **out);
/* The content that the inode of a file or link stands for now, held for the caller, or -ESTALE. */
int request_content(struct request *r, const struct content **out);

/*
 * Who may read the node that the request resolved to. -ESTALE if the request's inode was given to
 * a user whose path it no longer is: descriptors and working directories outlast the kernel's
 * check.
 */
int request_reader(struct request *r, const struct node *node, uint32_t *out);

mode_t mode_of(enum node_kind kind);
/* Sets the mode, and the owner and group where they are not the mounting user's. */
void set_permissions(const struct adapter *adapter, const struct inode *inode, struct stat *st);
bool needs_acls(const struct adapter *adapter);
void on_getxattr(fuse_req_t req, fuse_ino_t id, const char *name, size_t size);

/* For st_blksize. */
size_t block_size(const struct content *content);
/* `content` is NULL for a directory. */
struct fuse_entry_param entry_of(const struct adapter *adapter, const struct inode *inode,
				 const struct content *content);

/* Also notes the handle in `fi`. */
struct handle *handle_new(struct adapter *adapter, struct fuse_file_info *fi);
struct handle *handle_of(const struct fuse_file_info *fi);
void handle_free(struct adapter *adapter, struct handle *handle);
/* Makes the handle read this content from now on. */
void handle_show(struct handle *handle, const struct content *content);

void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi);
void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *fi);
void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi);
void on_readlink(fuse_req_t req, fuse_ino_t id);

void on_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi);
void on_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		struct fuse_file_info *fi);
void on_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *fi);
void on_releasedir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi);

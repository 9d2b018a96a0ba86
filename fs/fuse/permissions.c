/* Owners, modes and ACLs. The kernel enforces them, since its caches serve all users alike. */
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "fs/fuse/adapter.h"

/* The mount is read-only, but copies without the owner's write bit would be hard to remove. */
mode_t mode_of(enum node_kind kind)
{
	static const mode_t modes[] = {
		[NODE_DIR] = S_IFDIR | 0755,
		[NODE_FILE] = S_IFREG | 0644,
		[NODE_LINK] = S_IFLNK | 0777,
	};

	return modes[kind];
}

bool needs_acls(const struct adapter *adapter)
{
	return adapter->options->allow_other && adapter->common.st_uid != 0;
}

static uint32_t reader_of(const struct inode *inode)
{
	return inode_parent(inode) == inode ? READER_PASSING : inode_reader(inode);
}

/* The owner's bits go to the job's owner there, so only an ACL can let the mounting user in. */
static bool has_acl(const struct adapter *adapter, const struct inode *inode)
{
	uint32_t reader = reader_of(inode);

	return needs_acls(adapter) && inode_kind(inode) != NODE_LINK && reader != READER_ADMIN &&
	       reader != READER_PASSING;
}

void set_permissions(const struct adapter *adapter, const struct inode *inode, struct stat *st)
{
	const struct server_options *options = adapter->options;
	uint32_t reader = reader_of(inode);

	st->st_mode = mode_of(inode_kind(inode));
	if (!options->allow_other || inode_kind(inode) == NODE_LINK)
		return;
	st->st_mode &= ~(mode_t)S_IRWXO;
	if (options->has_admin_group)
		st->st_gid = options->admin_group;
	else if (!has_acl(adapter, inode)) /* with one, the group's bits are its mask */
		st->st_mode &= ~(mode_t)S_IRWXG;
	if (reader == READER_PASSING)
		st->st_mode |= S_IXGRP | S_IXOTH;
	else if (reader != READER_ADMIN)
		st->st_uid = reader;
}

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t rights, uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(rights), htole32(id) };
}

void on_getxattr(fuse_req_t req, fuse_ino_t id, const char *name, size_t size)
{
	struct adapter *adapter = fuse_req_userdata(req);
	const struct inode *inode = inode_of(adapter, id);
	uint16_t reads = ACL_READ | (inode_kind(inode) == NODE_DIR ? ACL_EXECUTE : 0);
	uint32_t none = (uint32_t)ACL_UNDEFINED_ID;
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { acl_entry(ACL_USER_OBJ, reads | ACL_WRITE, none),
		    acl_entry(ACL_USER, reads, adapter->common.st_uid),
		    acl_entry(ACL_GROUP_OBJ, adapter->options->has_admin_group ? reads : 0, none),
		    acl_entry(ACL_MASK, reads, none), acl_entry(ACL_OTHER, 0, none) } };

	if (!needs_acls(adapter))
		fuse_reply_err(req, ENOSYS); /* and the kernel never asks again */
	else if (strcmp(name, "system.posix_acl_access") != 0 || !has_acl(adapter, inode))
		fuse_reply_err(req, ENODATA);
	else if (!size)
		fuse_reply_xattr(req, sizeof(acl));
	else if (size < sizeof(acl))
		fuse_reply_err(req, ERANGE);
	else
		fuse_reply_buf(req, (const char *)&acl, sizeof(acl));
}

int request_reader(struct request *r, const struct node *node, uint32_t *out)
{
	uint32_t had = reader_of(r->inode);
	uint32_t has = READER_ADMIN;

	*out = READER_ADMIN;
	if (!r->adapter->options->allow_other)
		return 0;
	TRY(node_reader(node, out, &r->err));
	if (had == READER_ADMIN || had == READER_PASSING || had == *out)
		return 0;
	if (r->name.len)
		TRY(node_reader(node_parent(node), &has, &r->err));
	return had == has ? 0 : error_set(&r->err, ESTALE, "has another owner now");
}

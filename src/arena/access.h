/* Who may use a file, and carrying that over to the file that replaces it. */
#ifndef ARENA_ACCESS_H
#define ARENA_ACCESS_H

#include <linux/posix_acl_xattr.h>

#include "arena/owner.h"

#define ACL_ENTRIES_MAX 128

/* A POSIX access control list, as the kernel stores it in an extended attribute. */
struct acl {
    size_t bytes; /* The length of `value`, or 0 if the file has only a mode. */
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[ACL_ENTRIES_MAX];
    } value;
};

struct file_access {
    struct owner owner; /* An id that is NO_ID is left as the system chose it. */
    mode_t mode;
    struct acl acl;
};

/*
 * Reads what this process can give to a new file so that the same users may use it. An owner who is
 * not in the file's group cannot give that group, so an ACL entry grants that group's rights
 * instead. Returns false if the owner would change, or if the group would lose its rights.
 */
bool access_inherit(struct file_access *access, int fd);

enum larder_status access_grant(const struct file_access *access, int fd, const char *path);

#endif

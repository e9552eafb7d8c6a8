#include "arena/access.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"

/* Returns false if the file system has no ACLs, or this one is too long. */
static bool read_acl(struct acl *acl, int fd)
{
    ssize_t got = fgetxattr(fd, XATTR_NAME_POSIX_ACL_ACCESS, &acl->value, sizeof acl->value);

    acl->bytes = got < 0 ? 0 : (size_t)got;
    return got >= 0 || errno == ENODATA;
}

static struct posix_acl_xattr_entry entry(uint16_t tag, mode_t rights, id_t id)
{
    return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights & 7), htole32(id)};
}

/*
 * The mask carries the group's rights, so that a later chmod changes them. The new file's own group
 * gets none.
 */
static void name_group_in_acl(struct acl *acl, const struct stat *file)
{
    const struct posix_acl_xattr_entry entries[] = {
        entry(ACL_USER_OBJ, file->st_mode >> 6, NO_ID),
        entry(ACL_GROUP_OBJ, 0, NO_ID),
        entry(ACL_GROUP, 7, file->st_gid),
        entry(ACL_MASK, file->st_mode >> 3, NO_ID),
        entry(ACL_OTHER, file->st_mode, NO_ID),
    };

    acl->value.header.a_version = htole32(POSIX_ACL_XATTR_VERSION);
    memcpy(acl->value.entries, entries, sizeof entries);
    acl->bytes = sizeof acl->value.header + sizeof entries;
}

static bool in_supplementary_group(gid_t group)
{
    int count = getgroups(0, NULL);
    gid_t *groups = count > 0 ? calloc(count, sizeof *groups) : NULL;
    bool found = false;

    for (int left = groups ? getgroups(count, groups) : 0; left > 0 && !found; left--)
        found = groups[left - 1] == group;
    free(groups);
    return found;
}

/* Returns false if the rights of the file's group cannot be kept. */
static bool inherit_group(struct file_access *access, int fd, const struct stat *file)
{
    bool acls_work = read_acl(&access->acl, fd);
    bool has_acl = access->acl.bytes || (!acls_work && errno == ERANGE);

    if (geteuid() == 0 || file->st_gid == getegid() || in_supplementary_group(file->st_gid)) {
        access->owner.group = file->st_gid;
        return acls_work || !has_acl;
    }
    /* A group with fewer rights than others would gain theirs. */
    if (has_acl || file->st_mode & ~(file->st_mode >> 3) & 7)
        return false;
    if ((file->st_mode >> 3 & 7) == (file->st_mode & 7))
        return true;
    if (acls_work)
        name_group_in_acl(&access->acl, file);
    return acls_work;
}

bool access_inherit(struct file_access *access, int fd)
{
    struct stat file;

    if (fstat(fd, &file))
        return false;

    bool user = geteuid() == 0 || file.st_uid == geteuid();
    bool group = inherit_group(access, fd, &file);

    if (user)
        access->owner.user = file.st_uid;
    access->mode = file.st_mode & 0777;
    /* What was allowed to one group must not pass to another. */
    if (!group) {
        access->mode &= ~(mode_t)S_IRWXG;
        access->acl.bytes = 0;
    }
    return user && group;
}

/* Sandboxes kill a process for calling fchown() at all, so it is called only to change an id. */
enum larder_status access_grant(const struct file_access *access, int fd, const char *path)
{
    const struct acl *acl = &access->acl;
    struct owner owner = access->owner;
    struct stat file;

    if (fstat(fd, &file))
        return fail_errno("cannot examine %s: %m", path);

    bool changes = (owner.user != NO_ID && owner.user != file.st_uid) ||
                   (owner.group != NO_ID && owner.group != file.st_gid);
    if ((acl->bytes && fsetxattr(fd, XATTR_NAME_POSIX_ACL_ACCESS, &acl->value, acl->bytes, 0)) ||
        fchmod(fd, access->mode) || (changes && fchown(fd, owner.user, owner.group)))
        return fail_errno("cannot give %s to the owner asked for: %m; create it as that user, or "
                          "as root",
                          path);
    return LARDER_OK;
}

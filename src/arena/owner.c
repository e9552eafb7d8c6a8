#include "arena/owner.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

/* What an id with no mapping in our user namespace reads as, unless a sysctl has changed that. */
#define DEFAULT_OVERFLOW_ID 65534

/* Holds the strings of a user's or group's entry. They have no limit: a group lists its members. */
struct strings {
    char *bytes;
    size_t size;
};

/* Returns false if there is no memory. */
static bool enlarge(struct strings *strings)
{
    free(strings->bytes);
    strings->size = strings->size ? 4 * strings->size : 4096;
    strings->bytes = malloc(strings->size);
    return strings->bytes;
}

static id_t number(const char *text)
{
    char *end;
    unsigned long id = strtoul(text, &end, 10);

    return *end || id >= NO_ID ? NO_ID : (id_t)id;
}

static uid_t user_id(const char *text)
{
    struct passwd entry, *found = NULL;
    struct strings strings = {0};

    while (enlarge(&strings) &&
           getpwnam_r(text, &entry, strings.bytes, strings.size, &found) == ERANGE)
        continue;
    free(strings.bytes);
    return found ? entry.pw_uid : number(text);
}

static gid_t group_id(const char *text)
{
    struct group entry, *found = NULL;
    struct strings strings = {0};

    while (enlarge(&strings) &&
           getgrnam_r(text, &entry, strings.bytes, strings.size, &found) == ERANGE)
        continue;
    free(strings.bytes);
    return found ? entry.gr_gid : number(text);
}

struct user_name {
    char text[64];
};

static struct user_name user_name(uid_t user)
{
    struct passwd entry, *found = NULL;
    struct strings strings = {0};
    struct user_name name;

    while (enlarge(&strings) &&
           getpwuid_r(user, &entry, strings.bytes, strings.size, &found) == ERANGE)
        continue;
    if (found)
        snprintf(name.text, sizeof name.text, "%s", found->pw_name);
    else
        snprintf(name.text, sizeof name.text, "%u", user);
    free(strings.bytes);
    return name;
}

enum larder_status owner_parse(struct owner *owner, const char *text)
{
    *owner = (struct owner){NO_ID, NO_ID, text && strcmp(text, "*") == 0};
    if (!text || owner->anyone)
        return LARDER_OK;

    const char *colon = strchrnul(text, ':');
    char user[256];

    snprintf(user, sizeof user, "%.*s", (int)(colon - text), text);
    if (user[0])
        owner->user = user_id(user);
    if (user[0] && owner->user == NO_ID)
        return fail(LARDER_INVALID, "there is no user \"%s\"; give the owner as USER[:GROUP]",
                    user);
    if (!colon[0] || !colon[1])
        return LARDER_OK;
    owner->group = group_id(colon + 1);
    if (owner->group == NO_ID)
        return fail(LARDER_INVALID, "there is no group \"%.64s\"; give the owner as USER[:GROUP]",
                    colon + 1);
    return LARDER_OK;
}

/* Could this id, as stat gave it, stand for any id that our user namespace does not map? */
static bool ambiguous(id_t id, const char *overflow_path, const char *map_path)
{
    char text[64];

    if (id != (*text_read(overflow_path, text, sizeof text) ? strtoul(text, NULL, 10)
                                                            : DEFAULT_OVERFLOW_ID))
        return false;
    /* A kernel without user namespaces has no maps. With no /proc, there is no telling. */
    if (access(map_path, F_OK))
        return access("/proc/self/stat", F_OK) != 0;
    /* The initial namespace maps every id, in one range of this length. */
    return !strstr(text_read(map_path, text, sizeof text), " 4294967295\n");
}

/*
 * The kernel allows O_NOATIME only to the file's real owner, and to a privileged process in whose
 * namespace that owner is mapped. Either way, st_uid means what it says.
 */
static bool may_act_as_owner(int fd)
{
    int flags = fcntl(fd, F_GETFL);

    if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NOATIME))
        return false;
    fcntl(fd, F_SETFL, flags);
    return true;
}

static bool user_is_known(int fd, const struct stat *file)
{
    return may_act_as_owner(fd) ||
           !ambiguous(file->st_uid, "/proc/sys/kernel/overflowuid", "/proc/self/uid_map");
}

static bool group_is_known(const struct stat *file)
{
    return !ambiguous(file->st_gid, "/proc/sys/kernel/overflowgid", "/proc/self/gid_map");
}

enum larder_status owner_accept(const struct owner *owner, int fd, const struct stat *file,
                                const char *path)
{
    if (owner->anyone ||
        (owner->user == NO_ID && file->st_gid == owner->group && group_is_known(file)))
        return LARDER_OK;
    if (!user_is_known(fd, file))
        return fail(LARDER_DENIED,
                    "%s may belong to anyone: its owner reads as %u, as does every user that a "
                    "user namespace does not map; map its owner into this namespace (and mount "
                    "/proc), or, if you trust all who can write in its folder, ask for the owner "
                    "\"*\"",
                    path, file->st_uid);
    if (file->st_uid == geteuid() || file->st_uid == 0 || file->st_uid == owner->user)
        return LARDER_OK;

    struct user_name user = user_name(file->st_uid);
    return fail(LARDER_DENIED,
                "%s belongs to user %s, who could put anything in it; if you trust them, ask for "
                "the owner \"%s\"; if not, remove it or choose another name",
                path, user.text, user.text);
}

enum larder_status owner_refuse(const struct stat *file, const char *path)
{
    struct user_name caller = user_name(geteuid());

    return fail(LARDER_DENIED,
                "permission denied: %s belongs to user %s and has mode %04o; give it to %s with "
                "`chown`, make it anew with `larder create --replace --owner %s`, or choose "
                "another name",
                path, user_name(file->st_uid).text, file->st_mode & 07777, caller.text,
                caller.text);
}

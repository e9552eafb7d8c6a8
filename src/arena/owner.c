#include "arena/owner.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arena/error.h"

#define ENTRY_BYTES 16384 /* A group's entry lists its members. */

static id_t number(const char *text)
{
    char *end;
    unsigned long id = strtoul(text, &end, 10);

    return *end || id >= NO_ID ? NO_ID : (id_t)id;
}

static uid_t user_id(const char *text)
{
    struct passwd entry, *found;
    char strings[ENTRY_BYTES];

    getpwnam_r(text, &entry, strings, sizeof strings, &found);
    return found ? found->pw_uid : number(text);
}

static gid_t group_id(const char *text)
{
    struct group entry, *found;
    char strings[ENTRY_BYTES];

    getgrnam_r(text, &entry, strings, sizeof strings, &found);
    return found ? found->gr_gid : number(text);
}

struct user_name {
    char text[64];
};

static struct user_name user_name(uid_t user)
{
    struct passwd entry, *found;
    char strings[ENTRY_BYTES];
    struct user_name name;

    getpwuid_r(user, &entry, strings, sizeof strings, &found);
    if (found)
        snprintf(name.text, sizeof name.text, "%s", found->pw_name);
    else
        snprintf(name.text, sizeof name.text, "%u", user);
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

enum larder_status owner_accept(const struct owner *owner, int fd, const struct stat *file,
                                const char *path)
{
    (void)fd;
    if (owner->anyone || file->st_uid == geteuid() || file->st_uid == 0 ||
        (owner->user != NO_ID ? file->st_uid == owner->user : file->st_gid == owner->group))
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

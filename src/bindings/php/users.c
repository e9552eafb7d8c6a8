/*
 * The users of the default cache, in a table that the master maps and every pool inherits.
 *
 * Rows are claimed in order and never freed, so the cache has several users if row 1 is claimed.
 * Each row has a baseline, so that one user's clear resets the counters for that user alone.
 */
#include "extension.h"

#include <sys/mman.h>
#include <urcu/uatomic.h>

#define USERS_MAX 16384 /* Only the rows in use take memory. Further users share the last. */

struct user {
    uint64_t claim; /* The user's id plus one, or 0. */
    struct activity baseline;
};

static struct user *users;

bool users_startup(void)
{
    void *table = mmap(NULL, USERS_MAX * sizeof *users, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    users = table == MAP_FAILED ? NULL : table;
    return users != NULL;
}

void users_shutdown(void)
{
    if (users)
        munmap(users, USERS_MAX * sizeof *users);
    users = NULL;
}

static bool claims(struct user *user, uint64_t claim)
{
    uint64_t found = uatomic_read(&user->claim);

    if (!found)
        found = uatomic_cmpxchg(&user->claim, 0, claim);
    return !found || found == claim;
}

struct user *user_find(uid_t uid, struct user *likely)
{
    struct user *user = users;

    if (likely && claims(likely, (uint64_t)uid + 1))
        return likely;
    while (user < users + USERS_MAX - 1 && !claims(user, (uint64_t)uid + 1))
        user++;
    return user;
}

bool users_are_several(void)
{
    return uatomic_read(&users[1].claim) != 0;
}

/* The stores are not atomic as a group, so a reader may see a mix of two clears' baselines. */
void user_restart(struct user *user, const struct activity *total)
{
    for (enum activity_count i = 0; i < ACTIVITY_COUNTS; i++)
        uatomic_set(&user->baseline.count[i], total->count[i]);
    uatomic_set(&user->baseline.since, (uint64_t)time(NULL));
}

void user_deduct(const struct user *user, struct activity *activity)
{
    uint64_t since = uatomic_read(&user->baseline.since);

    for (enum activity_count i = 0; i < ACTIVITY_COUNTS; i++) {
        uint64_t before = uatomic_read(&user->baseline.count[i]);

        activity->count[i] -= MIN(before, activity->count[i]);
    }
    activity->since = MAX(since, activity->since);
}

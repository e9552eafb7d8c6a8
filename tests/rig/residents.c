#include "rig/residents.h"

/* The first few have the hash of the keys under test, so a scan must tell those apart by rank. */
#define COLLIDERS 3

static unsigned residents;

struct name {
    char prefix[2];
    uint16_t number;
};

static struct name name_of(unsigned number)
{
    struct name name = {{'r', ':'}, (uint16_t)number};

    if (number < COLLIDERS)
        memcpy(name.prefix, COLLIDING, sizeof name.prefix);
    return name;
}

void residents_start(struct larder *cache, unsigned count)
{
    REQUIRE(count <= RESIDENTS_MAX);
    for (residents = 0; residents < count; residents++) {
        struct name name = name_of(residents);

        OK(larder_set(cache, &name, sizeof name, &name, sizeof name, 0));
    }
}

static bool is_there(struct larder *cache, unsigned number)
{
    struct name name = name_of(number), value;
    enum larder_status status = larder_peek(cache, &name, sizeof name, &value, sizeof value, NULL);

    if (status == LARDER_MISS)
        return false;
    OK(status);
    REQUIRE(memcmp(&name, &value, sizeof name) == 0);
    return true;
}

void residents_verify(struct larder *cache, bool kept)
{
    for (unsigned number = 0; number < residents; number++)
        if (!is_there(cache, number) && kept)
            ck_abort_msg("resident %u is lost", number);
}

OPERATION(settle_few, CHORE)
{
    residents_start(act->cache, 40);
    return LARDER_OK;
}

/* Enough that a table of three pages has buckets that overflow. */
OPERATION(settle_many, CHORE)
{
    residents_start(act->cache, 1900);
    return LARDER_OK;
}

OPERATION(scan, CHORE)
{
    unsigned char times[RESIDENTS_MAX] = {0}, key[LARDER_KEY_MAX];
    enum larder_status status;
    uint64_t cursor = 0;
    struct name name;
    size_t length;

    while ((status = larder_scan(act->cache, &cursor, key, &length, NULL)) == LARDER_OK) {
        memcpy(&name, key, sizeof name);
        if (length == sizeof name && name.number < residents)
            times[name.number]++;
    }
    EXPECT(LARDER_MISS, status);
    for (unsigned number = 0; number < residents; number++)
        if (times[number] != 1 && is_there(act->cache, number))
            ck_abort_msg("a scan gave resident %u %u times", number, times[number]);
    return LARDER_OK;
}

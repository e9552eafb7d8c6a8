/* A damaged collection gives an error or wrong members, but never a crash or a hang. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collections/members.h"

#define K cache, "key", 3
#define SIZE MIB
#define ROUNDS 250

static struct larder_members got;

static unsigned char *map_file(void)
{
    int fd = open(cache_path("test"), O_RDWR | O_CLOEXEC);
    unsigned char *file = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    REQUIRE(file != MAP_FAILED && close(fd) == 0);
    return file;
}

/* Returns whether the status reports damage. */
static bool judge(enum larder_status status)
{
    REQUIRE(status == LARDER_OK || status == LARDER_MISS || status == LARDER_CORRUPT ||
            status == LARDER_WRONG_TYPE || status == LARDER_TOO_BIG || status == LARDER_INVALID);
    return status == LARDER_CORRUPT;
}

static bool use(struct larder *cache, enum larder_type type, uint64_t n)
{
    bool reported = judge(members_read(cache, "key", type, &got));
    uint64_t cursor = 0;

    do
        if (members_scan(cache, "key", type, &cursor, 100, &got) != LARDER_OK)
            break;
    while (cursor);
    reported |= judge(members_add(cache, "key", type, n, n + 30, 40));
    reported |= judge(members_remove(cache, "key", type, n / 2, n / 2 + 20, MEMBER_LEN));
    reported |= judge(larder_linsert(K, true, S("0000000150"), S("new"), NULL));
    reported |= judge(larder_lrem(K, 0, S("0000000100"), NULL));
    reported |= judge(larder_rpop(K, 40, &got));
    reported |= judge(larder_srandmember(K, 20, &got));
    reported |= judge(larder_spop(K, 40, &got));
    reported |= judge(larder_zrank(K, S("0000000100"), NULL));
    reported |= judge(larder_zpopmax(K, 40, &got));
    return reported;
}

/* The key's own record is the last that was written, and its chunks are the run before that. */
static void damage(unsigned char *file, size_t footprint, uint64_t *seed)
{
    unsigned char *body = (unsigned char *)memmem(file, SIZE, "key", 3) + 3;

    for (uint64_t left = 1 + draw(seed) % 3; left > 0; left--) {
        unsigned char *at = footprint < KIB || draw(seed) % 4 == 0
                                ? body + draw(seed) % 100
                                : body - 16 - draw(seed) % (draw(seed) % 2 ? 600 : footprint / 2);

        *at = (unsigned char)(draw(seed) % 2 ? draw(seed) : *at ^ 1U << draw(seed) % 8);
    }
}

TEST_EACH(damage_is_reported_or_harmless, TYPES)
{
    const struct larder_options anew = {
        .size = SIZE, .policy = "noeviction", .creation = LARDER_CREATE_REPLACE};
    unsigned by_check = 0, by_calls = 0;
    uint64_t seed = (uint64_t)_i + 1;

    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t count = (uint64_t[]){12, 1500, 60}[round % 3];
        struct larder *cache;

        OK(larder_open("test", &anew, &cache));
        OK(members_add(cache, "key", TYPE, 0, count, count == 60 ? 400 : MEMBER_LEN));

        unsigned char *file = map_file();
        damage(file, item_of(cache, "key").footprint, &seed);

        bool found = larder_check(cache, NULL, NULL) == LARDER_CORRUPT;
        bool reported = use(cache, TYPE, count);
        REQUIRE(found || !reported);
        by_check += found;
        by_calls += reported;

        /* Run the cleaner too, which checks whether each chunk is live. */
        if (round % 5 == 0)
            for (uint64_t n = 0; item_set(cache, n, 1000, 0) == LARDER_OK; n++)
                larder_del(cache, KEY(n / 2 * 2));
        judge(larder_del(K));
        munmap(file, SIZE);
        larder_close(cache);
    }
    ck_assert_uint_gt(by_check, ROUNDS / 10);
    ck_assert_uint_gt(by_calls, ROUNDS / 20);
}

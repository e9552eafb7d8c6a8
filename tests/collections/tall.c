/* Trees of more levels than the cleaner keeps on its stack. */
#include <stdio.h>

#include "support/cache.h"

#define MEMBERS 1100
#define NAME_LEN 126 /* The longest that stays in a node, so that an inner node has six rows. */
#define LENGTH 200

static void add_tall_set(struct larder *cache)
{
    char name[NAME_LEN + 1];

    for (unsigned n = 0; n < MEMBERS; n++) {
        snprintf(name, sizeof name, "%0*u", NAME_LEN, n * 7 % MEMBERS);
        OK(larder_zadd(cache, S("tall"), &(struct larder_member){.bytes = name, .length = NAME_LEN},
                       1, 0, NULL));
    }
}

TEST(a_tall_tree_outlives_the_cleaning_of_all_its_nodes)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    uint64_t length;

    add_tall_set(cache);
    items_set(cache, 0, 60000, LENGTH, 3600000);
    OK(larder_zcard(cache, S("tall"), &length));
    ck_assert_uint_eq(length, MEMBERS);
    assert_sound(cache);
}

/* The tree is small enough to be marked dead at once, but too tall for that. */
TEST(a_tall_tree_gives_its_space_back)
{
    struct larder *cache = cache_new(4 * MIB, "noeviction");
    uint64_t fits = items_fill(cache, 0, LENGTH, 0);

    OK(larder_clear(cache));
    add_tall_set(cache);
    OK(larder_del(cache, S("tall")));
    ck_assert_uint_ge(items_fill(cache, 0, LENGTH, 0), fits * 99 / 100);
    assert_sound(cache);
}

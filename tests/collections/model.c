#include "collections/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define STEPS 12000

struct larder *cache;
struct larder_members got;
struct larder_member names[NAMES];
bool growing;

static const struct variant {
    unsigned long_one_in;
    size_t long_least, long_most;
    uint64_t peak, size;
} variants[MODELS] = {
    {NAMES, 0, 1, 2000, 2 * MIB},   {40, 100, 9000, 1200, 8 * MIB}, {1, 90, 400, 1500, 8 * MIB},
    {2, 1000, 1100, 500, 16 * MIB}, {30, 100, 400, 40, 1 * MIB},
};

static uint64_t seed;
static unsigned names_used;

uint64_t below(uint64_t bound)
{
    return draw(&seed) % bound;
}

unsigned some_name(void)
{
    return (unsigned)below(names_used);
}

size_t some_count(void)
{
    return below(6) ? 1 : below(MIN(GIVEN_MAX, names_used / 8) + 1);
}

int64_t some_index(uint64_t length)
{
    static const int64_t edges[] = {0, -1, 1, -2, INT64_MAX, INT64_MIN};

    return below(4) ? (int64_t)below(2 * length + 6) - (int64_t)length - 3
                    : edges[below(COUNT(edges))];
}

uint64_t span(uint64_t length, int64_t start, int64_t stop, uint64_t *first)
{
    uint64_t count = 0;

    *first = 0;
    for (int64_t i = (int64_t)length - 1; i >= 0; i--)
        if ((start < 0 ? i - (int64_t)length : i) >= start &&
            (stop < 0 ? i - (int64_t)length : i) <= stop) {
            *first = (uint64_t)i;
            count++;
        }
    return count;
}

static int by_bytes(const void *one, const void *other)
{
    return strcmp(((const struct larder_member *)one)->bytes,
                  ((const struct larder_member *)other)->bytes);
}

unsigned name_of(const struct larder_member *member)
{
    const struct larder_member *name = bsearch(member, names, names_used, sizeof *names, by_bytes);

    REQUIRE(name && name->length == member->length);
    return (unsigned)(name - names);
}

void assert_bytes(const void *bytes, size_t length, unsigned name)
{
    REQUIRE(length == names[name].length && memcmp(bytes, names[name].bytes, length) == 0);
}

/* Long names differ only at their ends. One name is empty. */
static void make_names(const struct variant *variant)
{
    for (unsigned i = 0; i < names_used; i++) {
        size_t filling =
            below(variant->long_one_in)
                ? below(12)
                : variant->long_least + below(variant->long_most - variant->long_least);
        char *bytes = calloc(1, filling + 12);

        REQUIRE(bytes);
        if (i > 0)
            sprintf((char *)memset(bytes, 0xe9, filling) + filling, "%u", i);
        names[i] = (struct larder_member){.bytes = bytes, .length = strlen(bytes)};
    }
    qsort(names, names_used, sizeof *names, by_bytes);
}

void model_run(const struct model *model, int variant)
{
    uint64_t peak = variants[variant].peak, emptied = 0;

    seed = (uint64_t)variant + 1;
    names_used = (unsigned)(peak + peak / 4);
    make_names(&variants[variant]);
    cache = cache_new(variants[variant].size, "noeviction");
    for (unsigned step = 0; step < STEPS || emptied < 3; step++) {
        if (growing ? model->length() >= peak : model->length() == 0) {
            emptied += !growing;
            growing = !growing;
        }
        model->step();
        REQUIRE(item_of(cache, "key").length == model->length());
        EXPECT(model->length() ? LARDER_OK : LARDER_MISS, larder_exists(K));
        /* Live strings among the collection's chunks make the cleaner move the chunks too. */
        OK(item_set(cache, below(200), 300, 0));
        if (step % 250 == 0)
            model->compare();
        if (step % 1000 == 0)
            assert_sound(cache);
    }
    model->compare();
    assert_sound(cache);
    ck_assert_uint_gt(stats_of(cache).cleanings, 0);
}

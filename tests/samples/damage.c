/* Whatever bytes the samples come to hold, they hurt nothing else. */
#include <fcntl.h>
#include <unistd.h>

#include "traffic.h"

/* Sampling that is turned on again wipes its own memory, and no other: that tells where it is. */
static void find_samples(struct larder *cache, int fd, size_t *first, size_t *end)
{
    unsigned char *before = shared_memory(MIB), *after = shared_memory(MIB);

    OK(larder_set_sampling(cache, false));
    REQUIRE(pread(fd, before, MIB, 0) == (ssize_t)MIB);
    OK(larder_set_sampling(cache, true));
    REQUIRE(pread(fd, after, MIB, 0) == (ssize_t)MIB);
    for (*first = 4 * KIB; *first < MIB && before[*first] == after[*first];)
        ++*first;
    for (*end = MIB; *end > *first && before[*end - 1] == after[*end - 1];)
        --*end;
    REQUIRE(*end - *first > 8 * KIB && *end - *first <= 16 * KIB);
}

TEST_EACH(damaged_samples_give_figures_in_range, 10)
{
    static struct larder_hot_key hot[5];
    static uint64_t noise[2 * KIB];
    struct larder *cache = cache_new(MIB, NULL);
    int fd = open(cache_path("test"), O_RDWR);
    uint64_t seed = (uint64_t)_i;
    size_t first, end, count;
    struct larder_advice advice;

    for (int i = 0; i < 20000; i++)
        serve(cache, draw_skewed(&seed, 14), 200);
    find_samples(cache, fd, &first, &end);
    for (int round = 0; round < 20; round++) {
        size_t start = first + 8 + draw(&seed) % (end - first - 8);
        size_t length = draw(&seed) % (end - start);

        for (size_t i = 0; i < COUNT(noise); i++)
            noise[i] = _i == 0 ? UINT64_MAX : draw(&seed) >> draw(&seed) % 64;
        REQUIRE(pwrite(fd, noise, length, (off_t)start) == (ssize_t)length);
        for (int i = 0; i < 1000; i++)
            serve(cache, draw_skewed(&seed, 14), 200);

        OK(larder_hot_keys(cache, hot, COUNT(hot), &count));
        for (size_t i = 0; i < count; i++)
            REQUIRE(hot[i].share <= 1 && hot[i].key_len == ITEM_KEY_LEN);
        if (larder_advise(cache, &advice) == LARDER_OK)
            REQUIRE(advice.points[0].hit_ratio >= 0 &&
                    advice.points[LARDER_ADVICE_POINTS - 1].hit_ratio <= 1);
    }
    assert_sound(cache);
}

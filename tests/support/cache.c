#include "support/cache.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps the handles reachable, so that the leak checker does not report them. */
static void *volatile handles[256];

struct larder *cache_open(const char *name, const struct larder_options *options)
{
    static unsigned count;
    struct larder *cache;

    OK(larder_open(name, options, &cache));
    handles[count++ % COUNT(handles)] = cache;
    return cache;
}

struct larder *cache_new(uint64_t size, const char *policy)
{
    return cache_open("test", &(struct larder_options){.size = size, .policy = policy});
}

const char *cache_path(const char *name)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/" LARDER_FILE_PREFIX "%s", larder_folder(), name);
    return path;
}

unsigned files_in_folder(void)
{
    DIR *folder = opendir(larder_folder());
    unsigned count = 0;

    REQUIRE(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_type != DT_DIR;
    closedir(folder);
    return count;
}

struct larder_stats stats_of(struct larder *cache)
{
    struct larder_stats stats;

    OK(larder_stats(cache, &stats));
    return stats;
}

struct larder_info info_of(struct larder *cache)
{
    struct larder_info info;

    OK(larder_info(cache, &info));
    return info;
}

const char *text_of(struct larder *cache, const char *key)
{
    static __thread char text[256];
    size_t length;
    enum larder_status status = larder_get(cache, S(key), text, sizeof text - 1, &length);

    if (status == LARDER_MISS)
        return "(miss)";
    OK(status);
    text[length] = '\0';
    return text;
}

static void fail_on_problem(void *arg, const char *problem)
{
    (void)arg;
    ck_abort_msg("larder_check: %s", problem);
}

void assert_sound(struct larder *cache)
{
    OK(larder_check(cache, fail_on_problem, NULL));

    struct larder_stats stats = stats_of(cache);
    ck_assert_uint_eq(stats.payload_bytes + stats.overhead_bytes + stats.dead_bytes +
                          stats.free_bytes,
                      stats.size_bytes);
}

/* A Weyl sequence, scrambled by two rounds of multiplying and folding. */
uint64_t draw(uint64_t *seed)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);

    for (int round = 0; round < 2; round++)
        mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ mixed >> 32;
}

void pattern_fill(void *bytes, size_t length, uint64_t seed)
{
    uint64_t word;
    size_t at = 0;

    for (seed = draw(&seed); word = draw(&seed), at + sizeof word <= length; at += sizeof word)
        memcpy((char *)bytes + at, &word, sizeof word);
    memcpy((char *)bytes + at, &word, length - at);
}

bool pattern_matches(const void *bytes, size_t length, uint64_t seed)
{
    uint64_t word;
    size_t at = 0;

    for (seed = draw(&seed); word = draw(&seed), at + sizeof word <= length; at += sizeof word)
        if (memcmp((const char *)bytes + at, &word, sizeof word) != 0)
            return false;
    return at == length || memcmp((const char *)bytes + at, &word, length - at) == 0;
}

struct item_key item_key(uint64_t n)
{
    struct item_key key = {"item:000000000000000"};

    for (char *digit = key.text + ITEM_KEY_LEN - 1; n > 0; n /= 10)
        *digit-- = (char)('0' + n % 10);
    return key;
}

/* Returns a shared buffer, so only one thread of a process may use this. */
static void *scratch(size_t length)
{
    static void *bytes;
    static size_t size;

    if (length >= size) {
        free(bytes);
        size = 2 * length + 1;
        bytes = malloc(size);
        REQUIRE(bytes);
    }
    return bytes;
}

enum larder_status item_set(struct larder *cache, uint64_t n, size_t length, uint64_t ttl_ms)
{
    pattern_fill(scratch(length), length, n);
    return larder_set(cache, KEY(n), scratch(length), length, ttl_ms);
}

bool item_get(struct larder *cache, uint64_t n)
{
    enum larder_status status;
    size_t length = KIB;

    do
        status = larder_get(cache, KEY(n), scratch(length), length, &length);
    while (status == LARDER_SHORT_BUFFER);
    if (status == LARDER_MISS)
        return false;
    OK(status);
    if (!pattern_matches(scratch(length), length, n))
        ck_abort_msg("item %" PRIu64 " has wrong bytes", n);
    return true;
}

void items_set(struct larder *cache, uint64_t first, uint64_t end, size_t length, uint64_t ttl_ms)
{
    for (uint64_t n = first; n < end; n++)
        OK(item_set(cache, n, length, ttl_ms));
}

uint64_t items_get(struct larder *cache, uint64_t first, uint64_t end)
{
    uint64_t count = 0;

    for (uint64_t n = first; n < end; n++)
        count += item_get(cache, n);
    return count;
}

uint64_t items_count(struct larder *cache, uint64_t first, uint64_t end)
{
    uint64_t count = 0;

    for (uint64_t n = first; n < end; n++)
        count += larder_peek(cache, KEY(n), NULL, 0, NULL) == LARDER_OK;
    return count;
}

uint64_t items_fill(struct larder *cache, uint64_t first, size_t length, uint64_t ttl_ms)
{
    uint64_t evictions = stats_of(cache).evictions, stride = 4 * KIB / (length + 64) + 1;

    for (uint64_t count = 0;; count++) {
        if (count % stride == 0 && stats_of(cache).evictions > evictions)
            return count;

        enum larder_status status = item_set(cache, first + count, length, ttl_ms);
        if (status == LARDER_FULL)
            return count;
        OK(status);
    }
}

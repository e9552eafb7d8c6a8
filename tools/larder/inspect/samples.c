#include "inspect/samples.h"

#include <stdlib.h>
#include <sys/param.h>

/* The library tracks at most HOT_KEYS_MAX keys. Advised sizes are rounded up to SIZE_GRAIN. */
enum { HOT_KEYS_MAX = 4096, SIZE_GRAIN = 128 << 10 };

struct table hot_keys_table(struct larder *cache, size_t most)
{
    static const struct column columns[] = {
        {"rate", "READS/s"}, {"share", "SHARE"}, {"stored", "STORED"}, {"key", "KEY"}};
    struct table table = TABLE("hot_keys", NULL, columns);
    struct larder_hot_key *keys = allocated(calloc(MIN(most, HOT_KEYS_MAX), sizeof *keys));
    size_t count;

    if (larder_hot_keys(cache, keys, MIN(most, HOT_KEYS_MAX), &count) == LARDER_NO_MEMORY)
        must(LARDER_NO_MEMORY);
    for (const struct larder_hot_key *key = keys; key < keys + count; key++) {
        const char *stored = "no";

        if (key->truncated)
            stored = "no; key cut";
        else if (larder_peek(cache, key->key, key->key_len, NULL, 0, NULL) == LARDER_OK)
            stored = "yes";
        table_add(&table, (struct cell[]){RATE_CELL(key->rate), SHARE_CELL(key->share),
                                          text_cell(stored), BYTES_CELL(key->key, key->key_len)});
    }
    free(keys);
    return table;
}

struct table advice_table(const struct larder_advice *advice, unsigned stride)
{
    static const struct column columns[] = {
        {"size_bytes", "SIZE"}, {"of_present", "OF PRESENT"}, {"hit_ratio", "HIT%"}};
    struct table table = TABLE("sizes", NULL, columns);
    double present = (double)advice->points[LARDER_ADVICE_PRESENT].size;

    for (unsigned at = 0; at < LARDER_ADVICE_POINTS; at += stride) {
        const struct larder_advice_point *point = &advice->points[at];

        if (point->size >= LARDER_SIZE_MIN)
            table_add(&table, (struct cell[]){SIZE_CELL(point->size),
                                              SHARE_CELL((double)point->size / present),
                                              SHARE_CELL(point->hit_ratio)});
    }
    return table;
}

uint64_t advice_size_for(const struct larder_advice *advice, double hit_ratio)
{
    const struct larder_advice_point *point = advice->points;

    while (point->hit_ratio < hit_ratio)
        if (++point == advice->points + LARDER_ADVICE_POINTS)
            return 0;

    uint64_t size = point->size;
    if (point > advice->points) {
        double spare = (point->hit_ratio - hit_ratio) / (point->hit_ratio - point[-1].hit_ratio);

        size -= (uint64_t)(spare * (double)(size - point[-1].size));
    }
    return MAX(roundup(size, SIZE_GRAIN), LARDER_SIZE_MIN);
}

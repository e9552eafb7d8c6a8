#include "survey/ranking.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/fail.h"

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    int order = memcmp(a->key.bytes, b->key.bytes, MIN(a->key.length, b->key.length));
    return order ? order : (int)a->key.length - (int)b->key.length;
}

static void keep_first(struct ranking *ranking, size_t count)
{
    while (ranking->count > count)
        free((void *)ranking->keys[--ranking->count].key.bytes);
}

void ranking_settle(struct ranking *ranking)
{
    if (ranking->count == 0)
        return;
    qsort(ranking->keys, ranking->count, sizeof *ranking->keys, heaviest_first);
    keep_first(ranking, ranking->limit);
    if (ranking->count == ranking->limit)
        ranking->min_weight = ranking->keys[ranking->count - 1].weight + 1;
}

void ranking_add(struct ranking *ranking, uint64_t weight, struct dump_bytes key,
                 const struct larder_item *item, uint64_t database)
{
    if (weight < ranking->min_weight)
        return;
    if (ranking->count == ranking->capacity) {
        ranking->capacity = 2 * ranking->capacity + 16;
        ranking->keys =
            allocated(reallocarray(ranking->keys, ranking->capacity, sizeof *ranking->keys));
    }
    key.bytes = memcpy(allocated(malloc(key.length + 1)), key.bytes, key.length);
    ranking->keys[ranking->count++] = (struct ranked){weight, key, *item, database};
    if (ranking->count / 2 >= ranking->limit)
        ranking_settle(ranking);
}

void ranking_free(struct ranking *ranking)
{
    keep_first(ranking, 0);
    free(ranking->keys);
}

/* The calls of larder/samples.h. */
#include <stdlib.h>
#include <sys/param.h>

#include "api/handle.h"
#include "sampling/curve.h"
#include "sampling/hot.h"
#include "store/read.h"

static enum larder_status refuse_unsampled(void)
{
    return fail(LARDER_INVALID,
                "the cache's sampling is off; turn it on with `larder config NAME sampling on`");
}

static enum larder_status list_hot(struct arena *arena, struct larder_hot_key *keys,
                                   size_t capacity, size_t *count)
{
    if (!samples_on(arena))
        return refuse_unsampled();

    size_t ranked;
    struct hot_counter *ranking = hot_ranking(arena, &ranked);
    if (!ranking)
        return fail(LARDER_NO_MEMORY, "cannot rank the hot keys: the heap is exhausted");

    uint64_t all = hot_reads(arena), time = hot_time(arena);
    *count = 0;
    for (size_t rank = 0; rank < ranked && *count < capacity; rank++) {
        struct larder_hot_key *key = &keys[*count];
        uint64_t hash = ranking[rank].hash, reads = ranking[rank].reads;

        *key = (struct larder_hot_key){.rate = (double)reads * SECOND / (double)MAX(time, 1),
                                       .share = (double)reads / (double)MAX(all, reads)};
        *count += store_key_of(arena, hash, key->key, &key->key_len) || hot_name(arena, hash, key);
    }
    free(ranking);
    return LARDER_OK;
}

enum larder_status larder_hot_keys(struct larder *cache, struct larder_hot_key *keys,
                                   size_t capacity, size_t *count)
{
    *count = 0;
    return IN_ARENA(cache, list_hot(arena, keys, capacity, count));
}

static enum larder_status advise(const struct arena *arena, struct larder_advice *advice)
{
    if (!samples_on(arena))
        return refuse_unsampled();
    *advice = (struct larder_advice){.sampling = samples_key_weight(arena)};
    return curve_advise(arena, advice) ? LARDER_OK : LARDER_MISS;
}

enum larder_status larder_advise(struct larder *cache, struct larder_advice *advice)
{
    return IN_ARENA(cache, advise(arena, advice));
}

static enum larder_status advise_disk(const struct arena *arena, uint64_t disk_size,
                                      struct larder_disk_advice *advice)
{
    if (!samples_on(arena))
        return refuse_unsampled();
    return curve_advise_disk(arena, disk_size, advice) ? LARDER_OK : LARDER_MISS;
}

enum larder_status larder_advise_disk(struct larder *cache, uint64_t disk_size,
                                      struct larder_disk_advice *advice)
{
    return IN_ARENA(cache, advise_disk(arena, disk_size, advice));
}

enum larder_status larder_set_sampling(struct larder *cache, bool on)
{
    enum larder_status status = handle_writable(cache);

    return status == LARDER_OK ? WRITE_ARENA(cache, (samples_switch(arena, on), LARDER_OK))
                               : status;
}

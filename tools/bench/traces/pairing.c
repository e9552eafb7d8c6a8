#include "pairing.h"

#include "harness/report.h"
#include "replay.h"

void compare_with_redis(const struct pairing *pairings, size_t count, uint32_t value_size)
{
    enum { OURS, THEIR_LRU, THEIR_LFU, EACH };
    struct replay *replays = allocate_shared(count * EACH, sizeof *replays);
    for (size_t i = 0; i < count * EACH; i++)
        replays[i] = (struct replay){
            pairings[i / EACH].trace, i % EACH == OURS ? &larder_peer : &redis_peer,
            (const char *[EACH]){options.policy, "allkeys-lru", "allkeys-lfu"}[i % EACH],
            pairings[i / EACH].size, .value_size = value_size};
    replay_all(replays, count * EACH);

    report_note("Hit ratios in the same memory, with values of %u bytes. Exact LRU holds as many "
                "items as larder.",
                value_size);
    report_columns("Trace          \tMemory   \tlarder \tExact LRU\tRedis LRU\tRedis LFU\t"
                   "larder's items\tRedis's items");
    for (const struct pairing *p = pairings; p < pairings + count; p++, replays += EACH)
        report_row("%s\t%.1f MiB\t%.2f %%\t%.2f %%\t%.2f %%\t%.2f %%\t%.0f\t%.0f", p->name,
                   (double)p->size / MIB, 100 * (1 - replays[OURS].miss_ratio),
                   100 * (1 - trace_lru(p->trace, replays[OURS].items)),
                   100 * (1 - replays[THEIR_LRU].miss_ratio),
                   100 * (1 - replays[THEIR_LFU].miss_ratio), replays[OURS].items,
                   replays[THEIR_LRU].items);
}

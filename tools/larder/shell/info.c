/* INFO: what has a counterpart in Redis under its name there, and then larder's own statistics. */
#include <inttypes.h>
#include <time.h>

#include "inspect/statistics.h"
#include "shell/verbs.h"

/* Begins a section if it was asked for. */
static bool section(struct request *r, const char *title)
{
    bool wanted = r->words.count == 1;

    for (size_t n = 1; n < r->words.count; n++)
        wanted |= word_is(r, n, title) || word_is(r, n, "all") || word_is(r, n, "default") ||
                  word_is(r, n, "everything");
    if (wanted)
        reply_format(&r->reply, REPLY_PAGE, "%s# %s\r\n", r->reply.count ? "\r\n" : "", title);
    return wanted;
}

static void text(struct request *r, const char *name, const char *value)
{
    reply_format(&r->reply, REPLY_PAGE, "%s:%s\r\n", name, value);
}

static void number(struct request *r, const char *name, uint64_t value)
{
    text(r, name, label("%" PRIu64, value).text);
}

static void size(struct request *r, const char *name, uint64_t bytes)
{
    number(r, name, bytes);
    text(r, label("%s_human", name).text, size_label(bytes).text);
}

void run_info(struct request *r)
{
    uint64_t now = (uint64_t)time(NULL);
    struct larder_stats stats = {0};
    struct larder_info info = {0};
    size_t others = 0;

    done(r, larder_info(r->cache, &info));
    done(r, larder_stats(r->cache, &stats));
    if (section(r, "Server")) {
        text(r, "larder_version", larder_version());
        number(r, "uptime_in_seconds", now > info.created ? now - info.created : 0);
    }
    if (section(r, "Clients")) {
        done(r, larder_attached(r->cache, NULL, 0, &others));
        number(r, "connected_clients", others + 1);
    }
    if (section(r, "Memory")) {
        size(r, "used_memory", stats.payload_bytes + stats.overhead_bytes);
        number(r, "used_memory_dataset", stats.payload_bytes);
        number(r, "used_memory_overhead", stats.overhead_bytes);
        size(r, "maxmemory", info.size);
        text(r, "maxmemory_policy", info.policy);
    }
    if (section(r, "Stats")) {
        number(r, "expired_keys", stats.expirations);
        number(r, "evicted_keys", stats.evictions);
        number(r, "keyspace_hits", stats.hits);
        number(r, "keyspace_misses", stats.misses);
    }
    if (section(r, "Larder"))
        for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
            number(r, statistics[i].name, statistic_value(&stats, i));
    if (section(r, "Keyspace") && stats.items)
        text(r, "db0", label("keys=%" PRIu64, stats.items).text);
}

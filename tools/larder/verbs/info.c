#include "verbs/info.h"

#include <inttypes.h>
#include <sys/param.h>

#include "cli/command.h"
#include "inspect/statistics.h"
#include "verbs/session.h"

/* How many keys are looked at, to tell how many expire and when. */
enum { KEYSPACE_SAMPLE = 512 };

/* The statistics of all the caches together. */
struct totals {
    uint64_t of[LARDER_STAT_COUNT];
    const char *policy; /* The selected cache's. */
};

void info_text(struct request *r, const char *name, const char *value)
{
    reply_printf(r->reply, "%s:%s\r\n", name, value);
}

void info_number(struct request *r, const char *name, uint64_t value)
{
    reply_printf(r->reply, "%s:%" PRIu64 "\r\n", name, value);
}

static void info_size(struct request *r, const char *name, uint64_t bytes)
{
    info_number(r, name, bytes);
    info_text(r, label("%s_human", name).text, size_label(bytes).text);
}

static void server(struct request *r, const struct totals *totals)
{
    (void)totals;
    info_text(r, "redis_version", REDIS_VERSION);
    info_text(r, "redis_mode", "standalone");
    info_text(r, "larder_version", larder_version());
}

static void memory(struct request *r, const struct totals *totals)
{
    uint64_t payload = totals->of[LARDER_STAT_payload_bytes],
             overhead = totals->of[LARDER_STAT_overhead_bytes];

    info_size(r, "used_memory", payload + overhead);
    info_size(r, "used_memory_rss", totals->of[LARDER_STAT_size_bytes]);
    info_number(r, "used_memory_dataset", payload);
    info_number(r, "used_memory_overhead", overhead);
    info_size(r, "maxmemory", totals->of[LARDER_STAT_size_bytes]);
    info_text(r, "maxmemory_policy", totals->policy);
}

/* Clients wait until a server is not loading, and write only to a master. */
static void persistence(struct request *r, const struct totals *totals)
{
    (void)totals;
    info_number(r, "loading", 0);
    info_number(r, "aof_enabled", 0);
}

static void replication(struct request *r, const struct totals *totals)
{
    (void)totals;
    info_text(r, "role", "master");
    info_number(r, "connected_slaves", 0);
}

static void traffic(struct request *r, const struct totals *totals)
{
    info_number(r, "expired_keys", totals->of[LARDER_STAT_expirations]);
    info_number(r, "evicted_keys", totals->of[LARDER_STAT_evictions]);
    info_number(r, "keyspace_hits", totals->of[LARDER_STAT_hits]);
    info_number(r, "keyspace_misses", totals->of[LARDER_STAT_misses]);
}

static void own(struct request *r, const struct totals *totals)
{
    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
        info_number(r, statistics[i].name, totals->of[i]);
}

/* A scan goes in the order of hashes, so its first keys are a fair sample. */
static void describe_keys(struct request *r, unsigned number, struct larder *cache)
{
    uint64_t cursor = 0, seen = 0, timed = 0;
    struct larder_stats stats = {0};
    struct larder_item item = {0};
    char key[LARDER_KEY_MAX];
    double ttl_sum = 0;

    for (; seen < KEYSPACE_SAMPLE && done(r, larder_scan(cache, &cursor, key, &(size_t){0}, &item));
         seen++) {
        timed += item.ttl_ms != 0;
        ttl_sum += (double)item.ttl_ms;
    }
    if (!seen)
        return;
    done(r, larder_stats(cache, &stats));

    uint64_t keys = seen < KEYSPACE_SAMPLE ? seen : MAX(seen, stats.items);
    reply_printf(r->reply, "db%u:keys=%" PRIu64 ",expires=%" PRIu64 ",avg_ttl=%.0f\r\n", number,
                 keys, keys * timed / seen, timed ? ttl_sum / (double)timed : 0);
}

static void keyspace(struct request *r, const struct totals *totals)
{
    (void)totals;
    for (unsigned n = 0; n < r->session->host->count; n++)
        describe_keys(r, n, r->session->host->databases[n].cache);
}

/* A section with no describe() is all the host's. */
static const struct section {
    const char *title;
    void (*describe)(struct request *r, const struct totals *totals);
    bool on_request; /* It is left out of the default. */
} sections[] = {
    {"Server", server},
    {"Clients"},
    {"Memory", memory},
    {"Persistence", persistence},
    {"Stats", traffic},
    {"Replication", replication},
    {"CPU"},
    {"Commandstats", .on_request = true},
    {"Larder", own},
    {"Keyspace", keyspace},
};

static bool is_wanted(const struct request *r, const struct section *section)
{
    bool wanted = r->words.count == 1 && !section->on_request;

    for (size_t n = 1; n < r->words.count; n++)
        wanted |= word_is(r, n, section->title) || word_is(r, n, "all") ||
                  word_is(r, n, "everything") || (word_is(r, n, "default") && !section->on_request);
    return wanted;
}

static struct totals add_up(struct request *r)
{
    struct larder_stats stats = {0};
    struct larder_info info = {0};

    done(r, larder_info(r->cache, &info));

    struct totals totals = {.policy = info.policy};
    for (unsigned n = 0; n < r->session->host->count; n++) {
        done(r, larder_stats(r->session->host->databases[n].cache, &stats));
        for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++)
            totals.of[i] += statistic_value(&stats, i);
    }
    return totals;
}

void run_info(struct request *r)
{
    const struct totals totals = add_up(r);
    size_t start = r->reply->length;

    for (const struct section *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        size_t before = r->reply->length;

        if (!is_wanted(r, section))
            continue;
        reply_printf(r->reply, "%s# %s\r\n", before > start ? "\r\n" : "", section->title);

        size_t titled = r->reply->length;
        if (section->describe)
            section->describe(r, &totals);
        if (r->session->host->describe)
            r->session->host->describe(r, section->title);
        if (!section->describe && r->reply->length == titled)
            reply_cut(r->reply, before);
    }
    reply_enclose_page(r->reply, start);
}

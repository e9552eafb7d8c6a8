#include "dump/restore.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/fail.h"
#include "cli/open.h"
#include "cli/outfile.h"
#include "cli/progress.h"
#include "cli/thread.h"
#include "dump/load.h"
#include "rdb/explain.h"

enum { REFUSALS_NAMED = 5, SHARES_MAX = 4, BATCH_ITEMS = 32, BATCHED_BYTES_MAX = 1024 };

/*
 * Use several threads only for this many items, and only if no value needs more memory than this,
 * since each thread holds one at a time.
 */
enum { SHARED_ITEMS_MIN = 10000, SHARED_VALUE_MAX = 4 << 20 };

/* A footprint counts the key's slot of the index, but not its share of the empty ones. */
enum { SPARE_INDEX_BYTES = 5 };

/* What a cache must have room for. */
struct demand {
    uint64_t total, largest;
};

/* Half as much again leaves the cleaner room. A value may take a quarter of the cache. */
static uint64_t size_for(struct demand demand)
{
    uint64_t size = MAX(demand.total + demand.total / 2, 5 * demand.largest);

    return MIN(roundup(MAX(size, LARDER_SIZE_DEFAULT), LARDER_SIZE_MIN), LARDER_SIZE_MAX);
}

static struct demand verify_items(struct archive *archive, struct verified *dump)
{
    struct gathering value = {0};
    struct demand demand = {0};
    struct dump_item item;

    for (; archive_next(archive, &item); dump->items++) {
        if (archive_value(archive, &item, &value) == VALUE_STORABLE) {
            uint64_t bytes = item.type == LARDER_STRING
                                 ? item.length
                                 : value.bytes + value.count * sizeof(struct larder_member);

            dump->longest = MAX(dump->longest, bytes);
            if (!item.deadline_ms || item.deadline_ms > dump->options.now_ms) {
                demand.total += item.footprint + SPARE_INDEX_BYTES;
                demand.largest = MAX(demand.largest, item.footprint);
            }
        }
        progress_step(item.footprint);
    }
    return demand;
}

struct verified restore_verify(const char *path, struct rdb_options options)
{
    struct verified dump = {.options = options};
    FILE *file = archive_file_open(path, &dump.name);
    struct stat status;

    bool seekable = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
    dump.start = seekable ? ftello(file) : 0;
    dump.file = seekable ? file : spool_open();
    dump.options.now_ms = options.now_ms = clock_ms(CLOCK_REALTIME);
    options.thorough = true;

    struct archive archive = archive_open(file, seekable ? NULL : dump.file, &options);
    dump.origin = archive_origin(&archive);
    progress_start("verifying", dump.origin.stats.items);
    struct demand demand = verify_items(&archive, &dump);
    progress_end();
    if (archive_problem(&archive))
        fail("nothing was restored: %s %s", dump.name, archive_problem(&archive));
    if (archive.snapshot) {
        dump.snapshot = archive.snapshot->contents;
        dump.origin.stats.size_bytes = size_for(demand);
    }
    archive_close(&archive);
    if (!seekable)
        fclose(file);

    if (dump.snapshot.database_count > 1 && !options.one_database)
        fail("nothing was restored: %s has several databases, and a cache is one; choose with --db "
             "among %s",
             dump.name, rdb_databases_text(&dump.snapshot));
    return dump;
}

/*
 * Storing an item costs several times as much as reading one. So each of a few threads
 * reads the whole file, and stores its share of the keys. A key's items stay in their order.
 */
struct share {
    const struct verified *dump;
    struct loader loader;
    uint64_t number, shares;
    off_t offset;
    pthread_t thread;
    struct outcome outcome;
};

static ssize_t read_for_share(void *cookie, char *bytes, size_t size)
{
    struct share *share = cookie;
    ssize_t got = pread(fileno(share->dump->file), bytes, size, share->offset);

    share->offset += MAX(got, 0);
    return got;
}

static bool is_ours(const struct share *share, struct dump_bytes key)
{
    return (XXH3_64bits(key.bytes, key.length) >> 32) * share->shares >> 32 == share->number;
}

static void store_item(struct loader *loader, const struct dump_item *item, struct outcome *outcome)
{
    enum larder_status status = dump_load(loader, item);

    if (status == LARDER_OK)
        outcome->stored++;
    else if (status == LARDER_EXISTS)
        outcome->kept++;
    else if (status == LARDER_MISS)
        outcome->expired++;
    else if (status != LARDER_TOO_BIG && status != LARDER_FULL)
        fail("%s", loader->why);
    else if (outcome->refused++ < REFUSALS_NAMED)
        notice_about(item->key.bytes, item->key.length, loader->why);
}

/* Short strings wait in a batch while their index buckets are prefetched. */
struct batch {
    size_t count;
    struct dump_item items[BATCH_ITEMS];
    char bytes[BATCH_ITEMS][BATCHED_BYTES_MAX];
};

static void store_batch(struct loader *loader, struct batch *batch, struct outcome *outcome)
{
    for (size_t i = 0; i < batch->count; i++)
        store_item(loader, &batch->items[i], outcome);
    batch->count = 0;
}

static bool add_to_batch(struct batch *batch, struct larder *cache, const struct dump_item *item)
{
    if (batch->count == BATCH_ITEMS || item->type != LARDER_STRING ||
        item->key.length + item->length > BATCHED_BYTES_MAX)
        return false;

    struct dump_item *copy = &batch->items[batch->count];
    char *key = batch->bytes[batch->count++];

    larder_prefetch(cache, item->key.bytes, item->key.length);
    *copy = *item;
    copy->key.bytes = memcpy(key, item->key.bytes, item->key.length);
    copy->value = memcpy(key + item->key.length, item->value, item->length);
    return true;
}

static void take_item(struct archive *archive, struct dump_item *item, struct loader *loader,
                      struct batch *batch, struct outcome *outcome)
{
    if (item->type != LARDER_STRING) /* Its bucket loads while its members are read. */
        larder_prefetch(loader->cache, item->key.bytes, item->key.length);

    enum value_kind kind = archive_value(archive, item, &loader->value);
    if (kind == VALUE_NONE) {
        outcome->expired += dump_item_expired(item);
    } else if (kind == VALUE_STORABLE && !add_to_batch(batch, loader->cache, item)) {
        store_batch(loader, batch, outcome);
        store_item(loader, item, outcome);
    }
}

static void *store_share(void *arg)
{
    struct share *share = arg;
    FILE *file = allocated(fopencookie(share, "r", (cookie_io_functions_t){read_for_share}));
    char buffer[DUMP_BLOCK_MAX]; /* A fopencookie() stream reads only through its buffer. */

    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    struct archive archive = archive_open(file, NULL, &share->dump->options);
    struct outcome outcome = {0};
    struct loader loader = share->loader;
    struct batch batch = {0};
    struct dump_item item;

    while (archive_next(&archive, &item)) {
        if (is_ours(share, item.key))
            take_item(&archive, &item, &loader, &batch, &outcome);
        if (share->number == 0)
            progress_step(item.footprint);
    }
    store_batch(&loader, &batch, &outcome);
    if (archive_problem(&archive))
        fail("%s changed while it was being restored, and only a part was; try again",
             share->dump->name);
    gathering_free(&loader.value);
    archive_close(&archive);
    fclose(file);
    share->outcome = outcome;
    return NULL;
}

static size_t shares_for(const struct verified *dump)
{
    cpu_set_t cpus;

    if (dump->items < SHARED_ITEMS_MIN || dump->longest > SHARED_VALUE_MAX)
        return 1;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? MIN(CPU_COUNT(&cpus), SHARES_MAX) : 1;
}

struct outcome restore_store(struct larder *cache, const struct verified *dump,
                             enum larder_when when)
{
    struct share shares[SHARES_MAX];
    size_t count = shares_for(dump);
    struct outcome sum = {0};
    struct larder_info info = {0};

    must(larder_info(cache, &info));

    /* The dump of a larger cache may well not fit, and would then use up the reserve in vain. */
    const struct loader loader = {.cache = cache,
                                  .when = when,
                                  .overdraw =
                                      dump->origin.stats.size_bytes <= stats_of(cache).size_bytes,
                                  .value.limit = import_limit(info.value_max)};

    progress_start("restoring", dump->items);
    for (size_t i = 0; i < count; i++) {
        shares[i] = (struct share){dump, loader, i, count, dump->start};
        shares[i].thread = thread_start(store_share, &shares[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(shares[i].thread, NULL);
        sum.stored += shares[i].outcome.stored;
        sum.expired += shares[i].outcome.expired;
        sum.kept += shares[i].outcome.kept;
        sum.refused += shares[i].outcome.refused;
    }
    progress_end();
    return sum;
}

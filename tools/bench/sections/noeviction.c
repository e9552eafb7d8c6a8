/* How full a cache that may evict nothing gets before it first refuses a set. */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/keys.h"
#include "harness/report.h"
#include "peers/peer.h"
#include "sections.h"

enum { VALUE_SIZE = 200 };

static void fill(const struct peer *peer, struct target target)
{
    struct store *store = store_start(peer, options.size, "noeviction");
    void *client = store_connect(store);
    char *key = keys_allocate(1);
    uint64_t items = 0;
    for (;; items++) {
        key_encode(key, items);
        if (!peer->set(client, key, options.key_size, request_value, VALUE_SIZE))
            break;
    }
    uint64_t payload = items * (options.key_size + VALUE_SIZE);
    report(peer->name, 100.0 * (double)payload / (double)options.size, "%", target,
           "%" PRIu64 " items with values of %d bytes", items, VALUE_SIZE);
    free(key);
    store_disconnect(store, client);
    store_stop(store);
}

void bench_noeviction(void)
{
    fill(&larder_peer, AT_LEAST(72));
    fill(&redis_peer, NO_TARGET);
}

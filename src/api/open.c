/* The calls that open, close and remove a cache. */
#include <stdlib.h>

#include "admin/remove.h"
#include "api/handle.h"
#include "api/options.h"
#include "base/cancel.h"

enum larder_status larder_open(const char *name, const struct larder_options *options,
                               struct larder **opened)
{
    DEFER_CANCELLATION();
    struct larder *cache = aligned_alloc(alignof(struct larder), sizeof *cache);

    *opened = NULL;
    if (!cache)
        return fail(LARDER_NO_MEMORY, "cannot open the cache: the heap is exhausted");
    memset(cache, 0, sizeof *cache);

    enum larder_status status = options_check(&cache->request, name, options);
    if (status == LARDER_OK)
        status = handle_start(cache);
    if (status == LARDER_OK)
        *opened = cache;
    else
        free(cache);
    return status;
}

void larder_close(struct larder *cache)
{
    DEFER_CANCELLATION();

    if (cache && cache->is_view) {
        view_close(cache);
    } else if (cache) {
        handle_end(cache);
        free(cache);
    }
}

enum larder_status larder_remove(const char *text)
{
    DEFER_CANCELLATION();
    struct name name;
    enum larder_status status = name_parse(&name, text);

    return status == LARDER_OK ? cache_remove(&name) : status;
}

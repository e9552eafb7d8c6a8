#include "top/watchlist.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cli/open.h"
#include "inspect/caches.h"

static StringList *names_to_watch(const struct watchlist *list)
{
    if (!list->only)
        return cache_names();

    StringList *names = allocated(sl_init());
    sl_add(names, allocated(strdup(list->only)));
    return names;
}

/* Each reading opens the caches afresh, so that one that has gone or broken just drops out. */
void watchlist_read(struct watchlist *list)
{
    StringList *names = names_to_watch(list);
    struct watchlist old = *list;

    list->caches = allocated(calloc(names->sl_cur + 1, sizeof *list->caches));
    list->count = list->selected = 0;
    for (size_t i = 0; i < names->sl_cur; i++) {
        struct watched *watched = &list->caches[list->count];

        if (try_to_look(names->sl_str[i], &watched->cache) != LARDER_OK)
            continue;
        watched->name = allocated(strdup(names->sl_str[i]));
        for (size_t j = 0; j < old.count; j++) {
            if (strcmp(old.caches[j].name, watched->name) != 0)
                continue;
            watched->meter = old.caches[j].meter;
            if (j == old.selected)
                list->selected = list->count;
        }
        meter_read(&watched->meter, watched->cache);
        list->count++;
    }
    watchlist_free(&old);
    sl_free(names, true);
}

void watchlist_draw(const struct watchlist *list, size_t lines)
{
    static const struct column columns[] = {{"name", "NAME"},       {"size", "SIZE"},
                                            {"items", "ITEMS"},     {"hit_ratio", "HIT%"},
                                            {"hits", "HITS/s"},     {"misses", "MISSES/s"},
                                            {"writes", "WRITES/s"}, {"evictions", "EVICTIONS/s"}};
    struct table table = TABLE("caches", NULL, columns);
    size_t first = list->selected - list->selected % lines;

    for (size_t i = first; i < MIN(list->count, first + lines); i++) {
        const struct meter *meter = &list->caches[i].meter;

        table_add(&table,
                  (struct cell[]){
                      text_cell(list->caches[i].name), meter_cell(meter, LARDER_STAT_size_bytes),
                      meter_cell(meter, LARDER_STAT_items), SHARE_CELL(hit_ratio(&meter->change)),
                      meter_cell(meter, LARDER_STAT_hits), meter_cell(meter, LARDER_STAT_misses),
                      meter_cell(meter, LARDER_STAT_writes),
                      meter_cell(meter, LARDER_STAT_evictions)});
    }
    screen_table(&table, list->selected - first);
    table_free(&table);
}

void watchlist_free(struct watchlist *list)
{
    for (size_t i = 0; i < list->count; i++) {
        larder_close(list->caches[i].cache);
        free(list->caches[i].name);
    }
    free(list->caches);
}

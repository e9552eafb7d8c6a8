#include "inspect/link.h"

struct larder_link link_of(struct larder *cache)
{
    struct larder_link link = {0};

    must(larder_link(cache, &link));
    return link;
}

struct cell link_cell(const struct larder_link *link)
{
    if (link->state == LARDER_LINK_NONE)
        return NO_CELL;
    return text_cell(link->state == LARDER_LINK_UP ? "up" : "down");
}

static struct cell follower_cell(const struct larder_link *link)
{
    return link->follower ? COUNT_CELL((uint64_t)link->follower) : ABSENT_CELL("none");
}

static void add_row(struct table *table, const char *name, struct cell value, const char *meaning)
{
    table_add(table, (struct cell[]){text_cell(name), value, text_cell(meaning)});
}

/* The long texts go in the last column, where they widen no other row. */
void link_add_rows(struct table *statistics, const struct larder_link *link)
{
    const struct larder_upstream *upstream = &link->upstream;

    if (link->state == LARDER_LINK_NONE)
        return;
    add_row(statistics, "link", link_cell(link), upstream->name);
    add_row(statistics, "follower", follower_cell(link), "The process that keeps the link up.");
    add_row(statistics, "max_stale", MS_CELL(upstream->bound_ms), "How stale a value can be.");
    for (uint32_t i = 0; i < upstream->prefix_count; i++)
        add_row(statistics, "prefix", COUNT_CELL(i + 1), upstream->prefixes[i]);
}

json_t *link_json(const struct larder_link *link)
{
    const struct larder_upstream *upstream = &link->upstream;

    if (link->state == LARDER_LINK_NONE)
        return json_null();

    json_t *object = json_object(), *prefixes = json_array();
    cell_put_json(object, "state", link_cell(link));
    cell_put_json(object, "upstream", text_cell(upstream->name));
    cell_put_json(object, "follower", follower_cell(link));
    cell_put_json(object, "max_stale_ms", MS_CELL(upstream->bound_ms));
    for (uint32_t i = 0; i < upstream->prefix_count; i++) {
        json_t *entry = json_object();

        cell_put_json(entry, "prefix", text_cell(upstream->prefixes[i]));
        json_array_append_new(prefixes, entry);
    }
    json_put(object, "prefixes", prefixes);
    return object;
}

/*
 * Descriptions of the cache and its items, in APCu's shape and types. The cache keeps no per-item
 * hit count or access time, so hits are 0 and every time is the creation time.
 */
#include "extension.h"

PHP_FUNCTION(apcu_enabled)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(cache_get() != NULL);
}

PHP_FUNCTION(apcu_key_info)
{
    struct larder_item item;
    zend_string *name;
    struct key key;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) == FAILURE)
        RETURN_THROWS();
    if (!key_make(&key, name) ||
        !succeeded(larder_peek(key.cache, key.bytes, key.len, NULL, 0, &item)))
        RETURN_NULL();

    struct lifetime lifetime = lifetime_of(&item);
    array_init(return_value);
    add_assoc_long(return_value, "hits", 0);
    add_assoc_long(return_value, "access_time", lifetime.created);
    add_assoc_long(return_value, "mtime", lifetime.created);
    add_assoc_long(return_value, "creation_time", lifetime.created);
    add_assoc_long(return_value, "deletion_time", 0);
    add_assoc_long(return_value, "ttl", lifetime.ttl);
    add_assoc_long(return_value, "refs", 0);
}

/* Gives NULL, and a warning, if there is nothing to describe. */
static struct larder *cache_to_describe(void)
{
    if (!settings_enabled())
        php_error_docref(NULL, E_WARNING, "The cache is off: see apc.enabled and apc.enable_cli");
    return cache_get();
}

static void list_item(zval *list, const struct key *key, const struct larder_item *item)
{
    struct lifetime lifetime = lifetime_of(item);
    size_t len;
    const char *name = key_name(key, &len);
    zval row;

    array_init(&row);
    add_assoc_stringl(&row, "info", name, len);
    add_assoc_long(&row, "ttl", lifetime.ttl);
    add_assoc_double(&row, "num_hits", 0);
    add_assoc_long(&row, "mtime", lifetime.created);
    add_assoc_long(&row, "creation_time", lifetime.created);
    add_assoc_long(&row, "deletion_time", 0);
    add_assoc_long(&row, "access_time", lifetime.created);
    add_assoc_long(&row, "ref_count", 0);
    add_assoc_long(&row, "mem_size", (zend_long)item->footprint);
    add_next_index_zval(list, &row);
}

static struct contents list_items(zval *list)
{
    struct contents listed = {0};
    struct larder_item item;
    uint64_t cursor = 0;
    struct key key;

    array_init(list);
    while (key_next(&cursor, KEYS_AND_LEASES, &key, &item)) {
        if (!key_list_or_cancel(&key, &item))
            continue;
        listed.entries++;
        listed.bytes += item.footprint;
        list_item(list, &key, &item);
    }
    return listed;
}

PHP_FUNCTION(apcu_cache_info)
{
    struct activity activity;
    struct contents contents;
    bool limited = false;
    zval list, none;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|b", &limited) == FAILURE)
        RETURN_THROWS();
    struct larder *cache = cache_to_describe();
    if (!cache || !figures_read(cache, &activity, &contents))
        RETURN_FALSE;
    if (!limited)
        contents = list_items(&list);

    array_init(return_value);
    /* The index has no fixed number of chains. Dashboards divide by this, so it is never 0. */
    add_assoc_long(return_value, "num_slots", (zend_long)MAX(contents.entries, 1));
    add_assoc_long(return_value, "ttl", APCU_G(idle_ttl));
    add_assoc_double(return_value, "num_hits", (double)activity.count[ACTIVITY_HITS]);
    add_assoc_double(return_value, "num_misses", (double)activity.count[ACTIVITY_MISSES]);
    add_assoc_double(return_value, "num_inserts", (double)activity.count[ACTIVITY_INSERTS]);
    add_assoc_long(return_value, "num_entries", (zend_long)contents.entries);
    add_assoc_double(return_value, "expunges", (double)activity.count[ACTIVITY_EXPUNGES]);
    add_assoc_long(return_value, "start_time", (zend_long)activity.since);
    add_assoc_double(return_value, "mem_size", (double)contents.bytes);
    add_assoc_string(return_value, "memory_type", "mmap");
    if (limited)
        return;
    ZVAL_EMPTY_ARRAY(&none);
    add_assoc_zval(return_value, "cache_list", &list);
    add_assoc_zval(return_value, "deleted_list", &none);
    add_assoc_zval(return_value, "slot_distribution", &none);
}

PHP_FUNCTION(apcu_sma_info)
{
    struct larder_stats stats;
    zval block, blocks, segments;
    bool limited = false;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|b", &limited) == FAILURE)
        RETURN_THROWS();
    struct larder *cache = cache_to_describe();
    if (!cache || !succeeded(larder_stats(cache, &stats)))
        RETURN_FALSE;

    uint64_t available = stats.free_bytes + stats.dead_bytes;
    array_init(return_value);
    add_assoc_long(return_value, "num_seg", 1);
    add_assoc_double(return_value, "seg_size", (double)stats.size_bytes);
    add_assoc_double(return_value, "avail_mem", (double)available);
    if (limited)
        return;

    /* Free space does not fragment, so report it as a single block. */
    array_init(&block);
    add_assoc_long(&block, "size", (zend_long)available);
    add_assoc_long(&block, "offset", (zend_long)(stats.size_bytes - available));
    array_init(&blocks);
    add_next_index_zval(&blocks, &block);
    array_init(&segments);
    add_next_index_zval(&segments, &blocks);
    add_assoc_zval(return_value, "block_lists", &segments);
}

/* The extension as PHP sees it: its name, its functions' signatures and its lifecycle. */
#include "extension.h"

#include <ext/standard/info.h>

/* The release of APCu whose behaviour this has. Libraries compare it with version_compare(). */
#define APCU_VERSION "5.1.22"

ZEND_DECLARE_MODULE_GLOBALS(apcu)

/* clang-format off */
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(store_args, 0, 1, MAY_BE_ARRAY | MAY_BE_BOOL)
    ZEND_ARG_INFO(0, key)
    ZEND_ARG_TYPE_INFO(0, value, IS_MIXED, 0)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(fetch_args, 0, 1, IS_MIXED, 0)
    ZEND_ARG_INFO(0, key)
    ZEND_ARG_INFO_WITH_DEFAULT_VALUE(1, success, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(keys_args, 0, 1, MAY_BE_ARRAY | MAY_BE_BOOL)
    ZEND_ARG_INFO(0, key)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(step_args, 0, 1, MAY_BE_LONG | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, step, IS_LONG, 0, "1")
    ZEND_ARG_INFO_WITH_DEFAULT_VALUE(1, success, "null")
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(cas_args, 0, 3, _IS_BOOL, 0)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, old, IS_LONG, 0)
    ZEND_ARG_TYPE_INFO(0, new, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(entry_args, 0, 2, IS_MIXED, 0)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, callback, IS_CALLABLE, 0)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(info_args, 0, 0, MAY_BE_ARRAY | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, limited, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(key_info_args, 0, 1, IS_ARRAY, 1)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(no_args, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(lock_args, 0, 1, MAY_BE_LONG | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, timeout, IS_DOUBLE, 0, "0")
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_DOUBLE, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(unlock_args, 0, 2, _IS_BOOL, 0)
    ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, fence, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(extend_args, 0, 3, _IS_BOOL, 0)
    ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, fence, IS_LONG, 0)
    ZEND_ARG_TYPE_INFO(0, ttl, IS_DOUBLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(rate_args, 0, 3, MAY_BE_ARRAY | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, limit, IS_LONG, 0)
    ZEND_ARG_TYPE_INFO(0, period, IS_DOUBLE, 0)
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(push_args, 0, 1, MAY_BE_LONG | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_VARIADIC_TYPE_INFO(0, elements, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(zadd_args, 0, 3, MAY_BE_LONG | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
    ZEND_ARG_TYPE_INFO(0, score, IS_DOUBLE, 0)
    ZEND_ARG_TYPE_INFO(0, member, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(length_args, 0, 1, MAY_BE_LONG | MAY_BE_FALSE)
    ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(pop_args, 0, 2, MAY_BE_ARRAY | MAY_BE_NULL | MAY_BE_FALSE)
    ZEND_ARG_TYPE_MASK(0, keys, MAY_BE_ARRAY | MAY_BE_STRING, NULL)
    ZEND_ARG_TYPE_INFO(0, timeout, IS_DOUBLE, 0)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
    PHP_FE(apcu_clear_cache, no_args)
    PHP_FE(apcu_cache_info, info_args)
    PHP_FE(apcu_key_info, key_info_args)
    PHP_FE(apcu_sma_info, info_args)
    PHP_FE(apcu_enabled, no_args)
    PHP_FE(apcu_store, store_args)
    PHP_FE(apcu_add, store_args)
    PHP_FE(apcu_inc, step_args)
    PHP_FE(apcu_dec, step_args)
    PHP_FE(apcu_cas, cas_args)
    PHP_FE(apcu_fetch, fetch_args)
    PHP_FE(apcu_exists, keys_args)
    PHP_FE(apcu_delete, keys_args)
    PHP_FE(apcu_entry, entry_args)
    PHP_FE(larder_lock, lock_args)
    PHP_FE(larder_unlock, unlock_args)
    PHP_FE(larder_extend_lock, extend_args)
    PHP_FE(larder_rate_limit, rate_args)
    PHP_FE(larder_lpush, push_args)
    PHP_FE(larder_rpush, push_args)
    PHP_FE(larder_zadd, zadd_args)
    PHP_FE(larder_llen, length_args)
    PHP_FE(larder_zcard, length_args)
    PHP_FE(larder_blpop, pop_args)
    PHP_FE(larder_brpop, pop_args)
    PHP_FE(larder_bzpopmin, pop_args)
    PHP_FE(larder_bzpopmax, pop_args)
    PHP_FE_END
};
/* clang-format on */

static void close_named(zval *cache)
{
    larder_close(Z_PTR_P(cache));
}

static void make_globals(void *memory)
{
    zend_apcu_globals *globals = memset(memory, 0, sizeof *globals);

    zend_hash_init(&globals->named, 0, NULL, close_named, true);
    zend_hash_init(&globals->locks, 0, NULL, NULL, true);
}

static void free_globals(void *memory)
{
    zend_apcu_globals *globals = memory;

    zend_hash_destroy(&globals->locks);
    zend_hash_destroy(&globals->named);
}

static PHP_MINIT_FUNCTION(apcu)
{
    settings_register(type, module_number);
    serializers_startup(module_number);
    iterator_startup(module_number);
    cache_startup();
    return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(apcu)
{
    cache_shutdown();
    UNREGISTER_INI_ENTRIES();
    return SUCCESS;
}

/* Not RSHUTDOWN: another extension's may still run a script, such as a session handler. */
static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(apcu)
{
    entry_end_request();
    locks_end_request();
    queues_end_request();
    cache_end_request();
    return SUCCESS;
}

static PHP_MINFO_FUNCTION(apcu)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "APCu Support", settings_enabled() ? "Enabled" : "Disabled");
    php_info_print_table_row(2, "Version", APCU_VERSION);
    php_info_print_table_row(2, "larder Version", larder_version());
    php_info_print_table_end();
    DISPLAY_INI_ENTRIES();
}

static zend_module_entry apcu_module_entry = {
    STANDARD_MODULE_HEADER,
    "apcu",
    functions,
    PHP_MINIT(apcu),
    PHP_MSHUTDOWN(apcu),
    NULL,
    NULL,
    PHP_MINFO(apcu),
    APCU_VERSION,
    PHP_MODULE_GLOBALS(apcu),
    make_globals,
    free_globals,
    ZEND_MODULE_POST_ZEND_DEACTIVATE_N(apcu),
    STANDARD_MODULE_PROPERTIES_EX,
};

ZEND_DLEXPORT zend_module_entry *get_module(void);
ZEND_GET_MODULE(apcu)

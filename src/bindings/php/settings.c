/* The apc.* and larder.* settings. */
#include "extension.h"

#include <SAPI.h>
#include <php_ini.h>

static bool consists_of(const zend_string *text, const char *characters)
{
    return strspn(ZSTR_VAL(text), characters) == ZSTR_LEN(text);
}

static PHP_INI_MH(on_size)
{
    uint64_t size = 0;

    /*
     * Do not declare the default size, or a script run without the pool's settings would resize the
     * cache.
     */
    if (stage == ZEND_INI_STAGE_STARTUP && !cfg_get_entry_ex(entry->name))
        return SUCCESS;
    if (ZSTR_LEN(new_value) && larder_parse_size(ZSTR_VAL(new_value), &size) != LARDER_OK) {
        zend_error(E_WARNING, "apc.shm_size is ignored: %s", larder_last_error());
        return FAILURE;
    }
    if (size && size < LARDER_SIZE_MIN && consists_of(new_value, "0123456789")) {
        zend_error(E_WARNING, "apc.shm_size has no unit, and is taken as %sM", ZSTR_VAL(new_value));
        size <<= 20;
    }
    APCU_G(size) = size;
    return SUCCESS;
}

/* The size of something optional. php.ini turns off, no and none into the empty string. */
static PHP_INI_MH(on_size_or_off)
{
    uint64_t *setting = (uint64_t *)ZEND_INI_GET_ADDR(), size = 0;

    if (!new_value) {
        *setting = 0;
        return SUCCESS;
    }
    if (ZSTR_LEN(new_value) && !zend_string_equals_literal_ci(new_value, "off") &&
        larder_parse_size(ZSTR_VAL(new_value), &size) != LARDER_OK) {
        zend_error(E_WARNING, "%s is ignored: %s", ZSTR_VAL(entry->name), larder_last_error());
        return FAILURE;
    }
    if (size == 1) { /* What php.ini makes of on, yes and true. */
        zend_error(E_WARNING, "%s is ignored: give a size, such as 64K, or off",
                   ZSTR_VAL(entry->name));
        return FAILURE;
    }
    *setting = size ? size : UINT64_MAX;
    return SUCCESS;
}

/* A worker's folder is its script's, from which a web server could serve the file. */
static PHP_INI_MH(on_disk)
{
    if (!new_value || !ZSTR_LEN(new_value) || ZSTR_VAL(new_value)[0] == '/')
        return OnUpdateString(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);
    if (zend_string_equals_literal_ci(new_value, "off"))
        return OnUpdateString(entry, ZSTR_EMPTY_ALLOC(), mh_arg1, mh_arg2, mh_arg3, stage);
    zend_error(E_WARNING, "larder.disk is ignored: give a file's absolute path, or off");
    return FAILURE;
}

static PHP_INI_MH(on_mode)
{
    unsigned long mode = strtoul(ZSTR_VAL(new_value), NULL, 8);

    if (!consists_of(new_value, "01234567") || mode > 0777) {
        zend_error(E_WARNING, "larder.mode is ignored: give permissions in octal, such as 0660");
        return FAILURE;
    }
    APCU_G(mode) = (uint32_t)mode;
    return SUCCESS;
}

static PHP_INI_MH(on_lease_time)
{
    if (!consists_of(new_value, "0123456789") || ZEND_ATOL(ZSTR_VAL(new_value)) < 1) {
        zend_error(E_WARNING, "larder.lease_time is ignored: give whole seconds, such as 30");
        return FAILURE;
    }
    APCU_G(lease_time) = ZEND_ATOL(ZSTR_VAL(new_value));
    return SUCCESS;
}

static PHP_INI_MH(on_preload_path)
{
    if (new_value && ZSTR_LEN(new_value))
        zend_error(E_WARNING, "apc.preload_path is not supported: set larder.name, and fill that "
                              "cache from a script");
    return SUCCESS;
}

#define SETTING(name, value, handler, field)                                                       \
    STD_PHP_INI_ENTRY(name, value, PHP_INI_SYSTEM, handler, field, zend_apcu_globals, apcu_globals)
#define SWITCH(name, value, field)                                                                 \
    STD_PHP_INI_BOOLEAN(name, value, PHP_INI_SYSTEM, OnUpdateBool, field, zend_apcu_globals,       \
                        apcu_globals)

/* clang-format off */
PHP_INI_BEGIN()
    SWITCH("apc.enabled", "1", enabled)
    SWITCH("apc.enable_cli", "0", enable_cli)
    PHP_INI_ENTRY("apc.shm_size", "32M", PHP_INI_SYSTEM, on_size)
    SETTING("apc.ttl", "0", OnUpdateLong, idle_ttl)
    SETTING("apc.serializer", "php", OnUpdateString, serializer)

    SETTING("larder.name", "", OnUpdateString, name)
    SETTING("larder.owner", "", OnUpdateString, owner)
    SETTING("larder.policy", "", OnUpdateString, policy)
    SETTING("larder.compress_above", NULL, on_size_or_off, compress_above)
    SETTING("larder.events_size", NULL, on_size_or_off, events_size)
    SETTING("larder.disk", NULL, on_disk, disk)
    SETTING("larder.disk_size", NULL, on_size_or_off, disk_size)
    PHP_INI_ENTRY("larder.mode", "", PHP_INI_SYSTEM, on_mode)
    PHP_INI_ENTRY("larder.lease_time", "30", PHP_INI_ALL, on_lease_time)

    /* These tune APCu's own machinery. They are here for the applications that read them. */
    PHP_INI_ENTRY("apc.shm_segments", "1", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.entries_hint", "4096", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.gc_ttl", "3600", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.smart", "0", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.mmap_file_mask", NULL, PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.slam_defense", "0", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.coredump_unmap", "0", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("apc.use_request_time", "0", PHP_INI_ALL, NULL)
    PHP_INI_ENTRY("apc.preload_path", NULL, PHP_INI_SYSTEM, on_preload_path)
PHP_INI_END()
/* clang-format on */

void settings_register(int type, int module_number)
{
    REGISTER_INI_ENTRIES();
}

bool settings_of_script(void)
{
    return strcmp(sapi_module.name, "cli") == 0 || strcmp(sapi_module.name, "phpdbg") == 0;
}

bool settings_enabled(void)
{
    return APCU_G(enabled) && (APCU_G(enable_cli) || strcmp(sapi_module.name, "cli") != 0);
}

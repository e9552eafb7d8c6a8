/*
 * Which cache a request uses, and which of its keys.
 *
 * The anonymous cache is made in the master, and every pool inherits it. There each key begins
 * with the worker's user id and a colon, which a script can neither see nor leave out.
 *
 * A named cache is opened by the worker, once it has the pool's user and settings, so that the
 * file's permissions decide who shares it. Its keys are the script's own.
 */
#include "extension.h"

static struct larder *anonymous;

static const char *unless_empty(const char *setting)
{
    return *setting ? setting : NULL;
}

static struct larder_options declared(void)
{
    return (struct larder_options){
        .size = APCU_G(size),
        .policy = unless_empty(APCU_G(policy)),
        .events_size = APCU_G(events_size),
        .compress_above = APCU_G(compress_above),
    };
}

static struct larder_options with_disk(struct larder_options options)
{
    const char *disk = APCU_G(disk);

    if (APCU_G(disk_size) == UINT64_MAX || (disk && !*disk)) {
        options.disk_size = UINT64_MAX;
    } else if (disk) {
        options.disk = disk;
        options.disk_size = APCU_G(disk_size);
    }
    return options;
}

/*
 * Only one anonymous cache can have the file. A script must leave it for the server, and a second
 * master, as of `php-fpm -t`, must start without it.
 */
static enum larder_status open_anonymous(const struct larder_options *options)
{
    struct larder_options tiered = with_disk(*options);

    if (tiered.disk && !settings_of_script()) {
        if (larder_open(NULL, &tiered, &anonymous) == LARDER_OK)
            return LARDER_OK;
        zend_error(E_CORE_WARNING, "apcu: larder.disk is ignored: %s", larder_last_error());
    }
    return larder_open(NULL, options, &anonymous);
}

void cache_startup(void)
{
    struct larder_options options = declared();

    if (!settings_enabled() || *APCU_G(name))
        return;
    /*
     * Most command-line scripts never store, so they reserve the memory at the first write. A
     * server reserves it now, so that a shortage shows at startup.
     */
    if (settings_of_script())
        options.creation = LARDER_CREATE_ON_WRITE;
    if (open_anonymous(&options) != LARDER_OK)
        zend_error(E_CORE_ERROR, "apcu: cannot make the cache of apc.shm_size=%s: %s",
                   INI_STR("apc.shm_size"), larder_last_error());
    if (!users_startup())
        zend_error(E_CORE_ERROR, "apcu: cannot map the table of users: %s", strerror(errno));
}

void cache_shutdown(void)
{
    users_shutdown();
    larder_close(anonymous);
    anonymous = NULL;
}

/* One warning a request is enough: every later call is likely to fail in the same way. */
static void warn_of_fault(enum larder_status status)
{
    if (APCU_G(warned))
        return;
    APCU_G(warned) = true;
    php_error_docref(NULL, E_WARNING, "Cannot use the cache%s: %s%s",
                     *APCU_G(name) ? " that larder.name names" : "", larder_last_error(),
                     status == LARDER_DENIED ? " (see larder.owner and larder.mode)" : "");
}

static struct larder *open_named(const char *name)
{
    struct larder *cache = zend_hash_str_find_ptr(&APCU_G(named), name, strlen(name));

    if (cache)
        return cache;

    struct larder_options options = with_disk(declared());
    options.owner = unless_empty(APCU_G(owner));
    options.mode = APCU_G(mode);
    options.creation = LARDER_CREATE_ON_WRITE;
    options.flags = settings_of_script() ? LARDER_OPEN_NEVER_SHRINK : 0;

    enum larder_status status = larder_open(name, &options, &cache);
    if (status == LARDER_OK)
        return zend_hash_str_add_new_ptr(&APCU_G(named), name, strlen(name), cache);
    warn_of_fault(status);
    return NULL;
}

struct larder *cache_choose(void)
{
    if (APCU_G(looked) || !settings_enabled())
        return NULL;
    APCU_G(looked) = true;
    if (*APCU_G(name))
        return APCU_G(cache) = open_named(APCU_G(name));
    if (!anonymous) {
        php_error_docref(NULL, E_WARNING,
                         "PHP started without a cache of its own: set larder.name for this pool");
        return NULL;
    }

    uid_t uid = geteuid();
    APCU_G(user) = user_find(uid, APCU_G(user));
    APCU_G(prefix_len) = snprintf(APCU_G(prefix), sizeof APCU_G(prefix), "%u:", uid);
    return APCU_G(cache) = anonymous;
}

void cache_end_request(void)
{
    APCU_G(cache) = NULL;
    APCU_G(looked) = false;
    APCU_G(warned) = false;
    APCU_G(prefix_len) = 0;
}

bool succeeded(enum larder_status status)
{
    switch (status) {
    case LARDER_OK:
        return true;
    case LARDER_MISS:
    case LARDER_EXISTS:
    case LARDER_CHANGED:
    case LARDER_WRONG_TYPE:
    case LARDER_NOT_INTEGER:
    case LARDER_SHORT_BUFFER:
    /* APCu is silent when it is full, and frameworks turn a warning into an exception. */
    case LARDER_TOO_BIG:
    case LARDER_FULL:
    case LARDER_BUSY:
        return false;
    default:
        warn_of_fault(status);
        return false;
    }
}

bool succeeded_or_warn(enum larder_status status)
{
    if (status != LARDER_OK)
        php_error_docref(NULL, E_WARNING, "Failed: %s", larder_last_error());
    return status == LARDER_OK;
}

bool key_make_to_write(struct key *key, const zend_string *name)
{
    if (key_make(key, name))
        return true;
    if (key->cache)
        php_error_docref(NULL, E_WARNING, "The key has %zu bytes, and the limit is %zu: hash it",
                         ZSTR_LEN(name), sizeof key->bytes - APCU_G(prefix_len));
    return false;
}

bool key_make_or_warn(struct key *key, const zend_string *name)
{
    if (key_make_to_write(key, name))
        return true;
    if (!settings_enabled())
        php_error_docref(NULL, E_WARNING, "The cache is disabled: set %s=1",
                         APCU_G(enabled) ? "apc.enable_cli" : "apc.enabled");
    return false;
}

bool key_next(uint64_t *cursor, enum key_scope scope, struct key *key, struct larder_item *item)
{
    bool leased;

    key->cache = cache_get();
    while (key->cache && succeeded(larder_scan_with_leases(key->cache, cursor, key->bytes,
                                                           &key->len, item, &leased)))
        if ((leased ? scope == KEYS_AND_LEASES : item->type == LARDER_STRING) && key_is_own(key))
            return true;
    return false;
}

bool key_list_or_cancel(const struct key *key, struct larder_item *item)
{
    if (item->footprint)
        return true;
    /* The result may have been stored since the scan, and is then listed. */
    return !entry_is_computing(key) &&
           larder_break_lease(key->cache, key->bytes, key->len) == LARDER_EXISTS &&
           succeeded(larder_peek(key->cache, key->bytes, key->len, NULL, 0, item)) &&
           item->type == LARDER_STRING;
}

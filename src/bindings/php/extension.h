/* What the files of the PHP extension share. */
#ifndef LARDER_PHP_EXTENSION_H
#define LARDER_PHP_EXTENSION_H

#include <php.h>

#include <larder.h>
#include <zend_smart_str.h>

/* PHP 8.1, which Ubuntu 22.04 has, keeps the engine's interrupt flags in plain bools. */
#if PHP_VERSION_ID < 80200
#define zend_atomic_bool_load(flag) __atomic_load_n(flag, __ATOMIC_SEQ_CST)
#define zend_atomic_bool_exchange(flag, value) __atomic_exchange_n(flag, value, __ATOMIC_SEQ_CST)
#endif

/* clang-format off */
ZEND_BEGIN_MODULE_GLOBALS(apcu)
    /* Settings. */
    bool enabled, enable_cli;
    uint64_t size; /* 0 unless apc.shm_size was given. */
    uint64_t compress_above, events_size, disk_size; /* As in struct larder_options. */
    zend_long idle_ttl, lease_time;
    char *serializer, *name, *owner, *policy;
    char *disk; /* NULL unless it was given, and empty for off. */
    uint32_t mode;

    HashTable named; /* Open caches by name: a worker may serve hosts with different settings. */
    struct user *user; /* Who last used the default cache here. */

    /* Reset for each request. */
    struct larder *cache;
    bool looked; /* The cache has been chosen, even if it is NULL. */
    bool warned; /* This request has already warned of a failure. */
    char prefix[sizeof "4294967295:"];
    size_t prefix_len;
    struct fetch *fetches; /* The computations of apcu_entry() under way. */
    HashTable locks;       /* The fence of each lock taken and not released, by the cache's name. */
    uint32_t locks_after_sweep;
    struct larder_members popped; /* Not on the stack, where a fatal error would leak it. */
ZEND_END_MODULE_GLOBALS(apcu)
/* clang-format on */

ZEND_EXTERN_MODULE_GLOBALS(apcu)
#define APCU_G(field) ZEND_MODULE_GLOBALS_ACCESSOR(apcu, field)

/* ---- settings.c ---------------------------------------------------------------------------- */

void settings_register(int type, int module_number);

/* Whether the settings ask for a cache. */
bool settings_enabled(void);

/* Whether this is command-line PHP, whose php.ini is seldom the server's. */
bool settings_of_script(void);

/* ---- cache.c: which cache a request uses, and which of its keys ---------------------------- */

void cache_startup(void);
void cache_shutdown(void);
void cache_end_request(void);
struct larder *cache_choose(void);

/* The request's cache, or NULL if it is disabled or cannot be opened. */
static inline struct larder *cache_get(void)
{
    return EXPECTED(APCU_G(cache)) ? APCU_G(cache) : cache_choose();
}

/* Returns whether a status is LARDER_OK. Warns of an unexpected failure, once per request. */
bool succeeded(enum larder_status status);

/* For the larder_* functions, where a failure is more than a miss: warns of every one. */
bool succeeded_or_warn(enum larder_status status);

/* A script's key as the cache knows it. */
struct key {
    struct larder *cache;
    size_t len;
    char bytes[LARDER_KEY_MAX];
};

/* Returns false if there is no cache, or if name is too long for any item to have it. */
static inline bool key_make(struct key *key, const zend_string *name)
{
    key->cache = cache_get();
    key->len = APCU_G(prefix_len) + ZSTR_LEN(name);
    if (!key->cache || key->len > sizeof key->bytes)
        return false;
    memcpy(key->bytes, APCU_G(prefix), sizeof APCU_G(prefix)); /* A constant size is inlined. */
    memcpy(key->bytes + APCU_G(prefix_len), ZSTR_VAL(name), ZSTR_LEN(name));
    return true;
}

/* As key_make(), and warns of a name that is too long, since the write will be lost. */
bool key_make_to_write(struct key *key, const zend_string *name);

/* As key_make_to_write(), and warns also if the cache is disabled. */
bool key_make_or_warn(struct key *key, const zend_string *name);

/* Whether a key of the cache is one that the script could name. */
static inline bool key_is_own(const struct key *key)
{
    return key->len >= APCU_G(prefix_len) &&
           memcmp(key->bytes, APCU_G(prefix), APCU_G(prefix_len)) == 0;
}

/* A deletion must also find the keys that apcu_entry() is computing, and cancel their leases. */
enum key_scope { KEYS_STORED, KEYS_AND_LEASES };

/* Steps to the next key that the script may see. The cursor starts at 0. */
bool key_next(uint64_t *cursor, enum key_scope scope, struct key *key, struct larder_item *item);

/*
 * Tells whether a key from KEYS_AND_LEASES has a value to show in a listing. If another request is
 * computing it, cancels that lease: the script may be listing keys in order to delete them, and
 * cannot delete one that it is not shown.
 */
bool key_list_or_cancel(const struct key *key, struct larder_item *item);

/* The script's name for a key, within key->bytes. */
static inline const char *key_name(const struct key *key, size_t *len)
{
    *len = key->len - APCU_G(prefix_len);
    return key->bytes + APCU_G(prefix_len);
}

/* ---- figures.c: what apcu_cache_info() counts ---------------------------------------------- */

enum activity_count {
    ACTIVITY_HITS,
    ACTIVITY_MISSES,
    ACTIVITY_INSERTS,
    ACTIVITY_EXPUNGES,
    ACTIVITY_COUNTS,
};

struct activity {
    uint64_t count[ACTIVITY_COUNTS];
    uint64_t since; /* The last clear, or the cache's creation, in seconds since 1970. */
};

struct contents {
    uint64_t entries, bytes;
};

bool figures_read(struct larder *cache, struct activity *activity, struct contents *contents);

/* Resets this user's counters in the default cache. */
void figures_restart(struct larder *cache);

/* ---- users.c: who shares the default cache ------------------------------------------------- */

bool users_startup(void);
void users_shutdown(void);
bool users_are_several(void);

/* Finds a user's row, adding it if need be. `likely` is a row to try first, or NULL. */
struct user *user_find(uid_t uid, struct user *likely);

/* user_restart() sets the user's baseline. user_deduct() subtracts it from the cache's totals. */
void user_restart(struct user *user, const struct activity *total);
void user_deduct(const struct user *user, struct activity *activity);

/* ---- lifetime.c: APCu's seconds and the cache's milliseconds ------------------------------- */

struct lifetime {
    zend_long created; /* In seconds since 1970. */
    zend_long ttl;     /* In seconds from then, or 0. */
};

uint64_t lifetime_ms(zend_long seconds);

/* Converts the argument of that number. INF gives UINT64_MAX. Throws if it is negative or NAN. */
bool duration_ms(uint32_t argument, double seconds, uint64_t *ms);

/* The note for an item that is created now. */
uint64_t lifetime_note(zend_long ttl);

struct lifetime lifetime_of(const struct larder_item *item);

/* ---- waits.c: sleeping between calls of the library ---------------------------------------- */

#define WAIT_FOREVER UINT64_MAX

uint64_t wait_deadline(uint64_t timeout_ms);

/* Runs signal handlers, and returns false if one threw or exited. A time limit jumps out. */
bool serve_interrupts(void);

/*
 * Sleeps until the call that filled in `wait` is worth repeating, and serves interrupts. Returns
 * false if the deadline had passed already, or as serve_interrupts() does.
 */
bool wait_to_retry(struct larder *cache, const struct larder_wait *wait, uint64_t deadline);

/* ---- value.c: PHP values as bytes and flags ------------------------------------------------ */

/*
 * Reads a key with larder_read_into(), and sets value on LARDER_OK. Gives LARDER_WRONG_TYPE also
 * if PHP cannot decode the item.
 */
enum larder_status value_read(const struct key *key, const struct larder_read_options *options,
                              struct larder_item *item, zval *value);

/* apcu_fetch() of one key. Returns whether it found the key and set value. */
bool value_fetch(const zend_string *name, zval *value);

/* Stores a value's bytes. The options hold its flags, TTL and note. */
typedef bool store_fn(const struct key *key, const char *bytes, size_t len,
                      struct larder_put_options *options, void *arg);

/* Encodes a value, which may run the script's code, and passes it and arg to store. */
bool value_write(const struct key *key, zval *value, zend_long ttl, store_fn *store, void *arg);

/* ---- packed.c: arrays of plain data -------------------------------------------------------- */

/* Returns false, with part of the array in out, if it needs a serializer. */
bool array_pack(smart_str *out, HashTable *array);
bool array_unpack(const char *bytes, size_t len, zval *value);

/* ---- serializer.c: objects and references -------------------------------------------------- */

struct serializer;

void serializers_startup(int module_number);

/* The one that apc.serializer names, or NULL for PHP's own. */
const struct serializer *serializer_chosen(void);

bool serializer_encode(const struct serializer *serializer, smart_str *out, zval *value);
bool serializer_decode(char *bytes, size_t len, zval *value);

/* ---- What scripts call --------------------------------------------------------------------- */

/* items.c */
PHP_FUNCTION(apcu_store);
PHP_FUNCTION(apcu_add);
PHP_FUNCTION(apcu_fetch);
PHP_FUNCTION(apcu_exists);
PHP_FUNCTION(apcu_delete);
PHP_FUNCTION(apcu_clear_cache);

/* counters.c */
PHP_FUNCTION(apcu_inc);
PHP_FUNCTION(apcu_dec);
PHP_FUNCTION(apcu_cas);

/* entry.c */
PHP_FUNCTION(apcu_entry);
bool entry_is_computing(const struct key *key); /* In this request. */
void entry_end_request(void);

/* locks.c */
PHP_FUNCTION(larder_lock);
PHP_FUNCTION(larder_unlock);
PHP_FUNCTION(larder_extend_lock);
void locks_end_request(void);

/* rate.c */
PHP_FUNCTION(larder_rate_limit);

/* queues.c */
PHP_FUNCTION(larder_lpush);
PHP_FUNCTION(larder_rpush);
PHP_FUNCTION(larder_zadd);
PHP_FUNCTION(larder_llen);
PHP_FUNCTION(larder_zcard);
PHP_FUNCTION(larder_blpop);
PHP_FUNCTION(larder_brpop);
PHP_FUNCTION(larder_bzpopmin);
PHP_FUNCTION(larder_bzpopmax);
void queues_end_request(void);

/* info.c */
PHP_FUNCTION(apcu_enabled);
PHP_FUNCTION(apcu_cache_info);
PHP_FUNCTION(apcu_sma_info);
PHP_FUNCTION(apcu_key_info);

/* iterator.c */
extern zend_class_entry *iterator_class;
void iterator_startup(int module_number);

/* Removes every key that an APCUIterator matches. */
bool iterator_delete(zend_object *object);

#endif

/* Storing, fetching and deleting, of one key or of an array of them. */
#include "extension.h"

static void warn_of_key(const zval *given, const char *wanted)
{
    php_error_docref(NULL, E_WARNING, "The key must be %s, %s given", wanted,
                     zend_zval_type_name(given));
}

/* ---- Storing ------------------------------------------------------------------------------- */

static bool put(const struct key *key, const char *bytes, size_t len,
                struct larder_put_options *options, void *when)
{
    options->when = *(enum larder_when *)when;
    if (succeeded(larder_put(key->cache, key->bytes, key->len, bytes, len, options)))
        return true;

    /* Delete the old value: it is out of date, and few scripts check apcu_store()'s result. */
    if (options->when == LARDER_ALWAYS)
        larder_del(key->cache, key->bytes, key->len);
    return false;
}

/* Stores with a negative TTL, which means that the item has already expired. */
static bool put_expired(const struct key *key, const char *bytes, size_t len,
                        struct larder_put_options *options, void *when)
{
    if (*(enum larder_when *)when == LARDER_IF_ABSENT)
        return larder_exists(key->cache, key->bytes, key->len) == LARDER_MISS;
    succeeded(larder_del(key->cache, key->bytes, key->len));
    return true;
}

static bool store_one(const zend_string *name, zval *value, zend_long ttl, enum larder_when when)
{
    struct key key;

    return key_make_to_write(&key, name) &&
           value_write(&key, value, ttl, ttl < 0 ? put_expired : put, &when);
}

static void store_many(HashTable *values, zend_long ttl, enum larder_when when, zval *failed)
{
    zend_string *key;
    zend_ulong index;
    zval *value;

    array_init(failed);
    ZEND_HASH_FOREACH_KEY_VAL(values, index, key, value)
    {
        zend_string *name = key ? zend_string_copy(key) : zend_long_to_str((zend_long)index);

        if (!store_one(name, value, ttl, when))
            add_assoc_long_ex(failed, ZSTR_VAL(name), ZSTR_LEN(name), -1);
        zend_string_release(name);
    }
    ZEND_HASH_FOREACH_END();
}

static void store(INTERNAL_FUNCTION_PARAMETERS, enum larder_when when)
{
    zval *keys, *value = NULL;
    zend_long ttl = 0;

    ZEND_PARSE_PARAMETERS_START(1, 3)
    Z_PARAM_ZVAL(keys)
    Z_PARAM_OPTIONAL
    Z_PARAM_ZVAL(value)
    Z_PARAM_LONG(ttl)
    ZEND_PARSE_PARAMETERS_END();

    if (Z_TYPE_P(keys) == IS_STRING)
        RETURN_BOOL(value && store_one(Z_STR_P(keys), value, ttl, when));
    if (Z_TYPE_P(keys) == IS_ARRAY) {
        store_many(Z_ARRVAL_P(keys), ttl, when, return_value);
        return;
    }
    warn_of_key(keys, "a string or an array of values by key");
    RETURN_FALSE;
}

PHP_FUNCTION(apcu_store)
{
    store(INTERNAL_FUNCTION_PARAM_PASSTHRU, LARDER_ALWAYS);
}

PHP_FUNCTION(apcu_add)
{
    store(INTERNAL_FUNCTION_PARAM_PASSTHRU, LARDER_IF_ABSENT);
}

/* ---- Looking up ---------------------------------------------------------------------------- */

/* Sets answer if it finds the key. */
typedef bool look_fn(const zend_string *name, zval *answer);

static bool exists_one(const zend_string *name, zval *answer)
{
    struct key key;

    ZVAL_TRUE(answer);
    return key_make(&key, name) && succeeded(larder_exists(key.cache, key.bytes, key.len));
}

static void look_up_many(HashTable *names, look_fn *look, zval *answers)
{
    zval *given, answer;

    array_init(answers);
    ZEND_HASH_FOREACH_VAL(names, given)
    {
        ZVAL_DEREF(given);
        if (Z_TYPE_P(given) != IS_STRING) {
            warn_of_key(given, "a string");
            continue;
        }
        zend_string *name = zend_string_copy(Z_STR_P(given)); /* __wakeup() may change given. */
        if (look(name, &answer))
            zend_symtable_update(Z_ARRVAL_P(answers), name, &answer);
        zend_string_release(name);
    }
    ZEND_HASH_FOREACH_END();
}

/* Answers for one key with its value or false, and for several with those that were found. */
static inline bool look_up(zval *keys, look_fn *look, zval *answer)
{
    if (Z_TYPE_P(keys) == IS_ARRAY) {
        look_up_many(Z_ARRVAL_P(keys), look, answer);
        return true;
    }
    if (try_convert_to_string(keys) && look(Z_STR_P(keys), answer))
        return true;
    ZVAL_FALSE(answer);
    return false;
}

PHP_FUNCTION(apcu_fetch)
{
    zval *keys, *success = NULL;

    ZEND_PARSE_PARAMETERS_START(1, 2)
    Z_PARAM_ZVAL(keys)
    Z_PARAM_OPTIONAL
    Z_PARAM_ZVAL(success)
    ZEND_PARSE_PARAMETERS_END();

    bool found = look_up(keys, value_fetch, return_value);
    if (success)
        ZEND_TRY_ASSIGN_REF_BOOL(success, found);
}

PHP_FUNCTION(apcu_exists)
{
    zval *keys;

    ZEND_PARSE_PARAMETERS_START(1, 1)
    Z_PARAM_ZVAL(keys)
    ZEND_PARSE_PARAMETERS_END();

    look_up(keys, exists_one, return_value);
}

/* ---- Deleting ------------------------------------------------------------------------------ */

static bool delete_one(const zval *name, const char *wanted)
{
    struct key key;

    if (Z_TYPE_P(name) != IS_STRING) {
        warn_of_key(name, wanted);
        return false;
    }
    return key_make(&key, Z_STR_P(name)) && succeeded(larder_del(key.cache, key.bytes, key.len));
}

static void delete_many(HashTable *names, zval *failed)
{
    zval *given, name;

    array_init(failed);
    ZEND_HASH_FOREACH_VAL(names, given)
    {
        ZVAL_COPY_DEREF(&name, given);
        if (delete_one(&name, "a string"))
            zval_ptr_dtor(&name);
        else
            add_next_index_zval(failed, &name);
    }
    ZEND_HASH_FOREACH_END();
}

PHP_FUNCTION(apcu_delete)
{
    zval *keys;

    ZEND_PARSE_PARAMETERS_START(1, 1)
    Z_PARAM_ZVAL(keys)
    ZEND_PARSE_PARAMETERS_END();

    if (Z_TYPE_P(keys) == IS_ARRAY)
        delete_many(Z_ARRVAL_P(keys), return_value);
    else if (Z_TYPE_P(keys) == IS_OBJECT && instanceof_function(Z_OBJCE_P(keys), iterator_class))
        RETURN_BOOL(iterator_delete(Z_OBJ_P(keys)));
    else
        RETURN_BOOL(delete_one(keys, "a string, an array of strings or an APCUIterator"));
}

PHP_FUNCTION(apcu_clear_cache)
{
    ZEND_PARSE_PARAMETERS_NONE();

    struct larder *cache = cache_get();
    if (!cache)
        RETURN_BOOL(!settings_enabled());
    if (!APCU_G(prefix_len))
        RETURN_BOOL(succeeded(larder_clear(cache)));
    if (!succeeded(larder_del_prefix(cache, APCU_G(prefix), APCU_G(prefix_len), NULL)))
        RETURN_FALSE;
    figures_restart(cache);
    RETURN_TRUE;
}

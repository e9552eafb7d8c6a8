/* APCUIterator. It holds a cursor and one row, so it may pause or end anywhere. */
#include "extension.h"

#include <ext/pcre/php_pcre.h>
#include <zend_interfaces.h>

/* The APC_ITER_* bits, from the lowest. */
/* clang-format off */
#define FIELDS(X) \
    X(TYPE) X(KEY) X(VALUE) X(NUM_HITS) X(MTIME) X(CTIME) X(DTIME) X(ATIME) X(REFCOUNT) \
    X(MEM_SIZE) X(TTL)
/* clang-format on */
#define AS_ENUM(name) FIELD_##name,
enum field { FIELDS(AS_ENUM) };
#define ALL_FIELDS 0xffffffff

enum list { LIST_ACTIVE = 1, LIST_DELETED = 2 };

struct iterator {
    bool constructed;
    zend_long format, list;
    zval search; /* A regular expression, an array whose keys are names, or undefined for all. */

    bool started;
    uint64_t cursor;
    zend_string *name; /* NULL past the end. */
    zval row;

    bool totalled; /* As in APCu, the totals are those of the first time they are asked for. */
    zend_long total_count, total_size;

    zend_object object;
};

zend_class_entry *iterator_class;
static zend_object_handlers handlers;

static struct iterator *iterator_of(zend_object *object)
{
    return (struct iterator *)((char *)object - offsetof(struct iterator, object));
}

/* ---- Walking ------------------------------------------------------------------------------- */

static bool matches_pattern(zend_string *pattern, const char *name, size_t len)
{
    uint32_t captures;
    pcre2_code *code = pcre_get_compiled_regex(pattern, &captures); /* PHP caches it. */
    pcre2_match_data *data = code ? php_pcre_create_match_data(captures, code) : NULL;

    if (!data)
        return false;
    int result = pcre2_match(code, (PCRE2_SPTR)name, len, 0, 0, data, php_pcre_mctx());
    php_pcre_free_match_data(data);
    return result >= 0;
}

static bool next_match(struct iterator *iterator, uint64_t *cursor, enum key_scope scope,
                       struct key *key, struct larder_item *item)
{
    zval *search = &iterator->search;

    /* Readers never keep a deleted item alive here, so APC_LIST_DELETED is always empty. */
    while (iterator->list == LIST_ACTIVE && key_next(cursor, scope, key, item)) {
        size_t len;
        const char *name = key_name(key, &len);

        if (Z_ISUNDEF_P(search) ||
            (Z_TYPE_P(search) == IS_ARRAY ? zend_hash_str_exists(Z_ARRVAL_P(search), name, len)
                                          : matches_pattern(Z_STR_P(search), name, len)))
            return true;
    }
    return false;
}

static bool wants(const struct iterator *iterator, enum field field)
{
    return iterator->format >> field & 1;
}

/* Takes over value, if it is wanted. */
static void make_row(struct iterator *iterator, const struct larder_item *item, zval *value)
{
    struct lifetime lifetime = lifetime_of(item);
    const struct {
        enum field field;
        const char *label;
        zend_long number;
    } numbers[] = {
        {FIELD_NUM_HITS, "num_hits", 0},
        {FIELD_MTIME, "mtime", lifetime.created},
        {FIELD_CTIME, "creation_time", lifetime.created},
        {FIELD_DTIME, "deletion_time", 0},
        {FIELD_ATIME, "access_time", lifetime.created},
        {FIELD_REFCOUNT, "ref_count", 0},
        {FIELD_MEM_SIZE, "mem_size", (zend_long)item->footprint},
        {FIELD_TTL, "ttl", lifetime.ttl},
    };
    zval *row = &iterator->row;

    array_init(row);
    if (wants(iterator, FIELD_TYPE))
        add_assoc_string(row, "type", "user");
    if (wants(iterator, FIELD_KEY))
        add_assoc_str(row, "key", zend_string_copy(iterator->name));
    if (wants(iterator, FIELD_VALUE))
        add_assoc_zval(row, "value", value);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (wants(iterator, numbers[i].field))
            add_assoc_long(row, numbers[i].label, numbers[i].number);
}

/* A destructor or __wakeup() may use the iterator, so it is never left half changed. */
static void drop_row(struct iterator *iterator)
{
    while (iterator->name) {
        zval row = iterator->row;

        zend_string_release(iterator->name);
        iterator->name = NULL;
        ZVAL_UNDEF(&iterator->row);
        zval_ptr_dtor(&row);
    }
}

static void advance(struct iterator *iterator)
{
    static const struct larder_read_options uncounted = {.mode = LARDER_AS_READ_UNCOUNTED};
    struct larder_item item;
    struct key key;
    zval value;

    iterator->started = true;
    drop_row(iterator);
    ZVAL_NULL(&value);
    do { /* A key may go between the scan and the read. */
        if (EG(exception) || !next_match(iterator, &iterator->cursor, KEYS_AND_LEASES, &key, &item))
            return;
    } while (
        !key_list_or_cancel(&key, &item) ||
        (wants(iterator, FIELD_VALUE) && !succeeded(value_read(&key, &uncounted, &item, &value))));

    size_t len;
    const char *name = key_name(&key, &len);
    drop_row(iterator);
    iterator->name = zend_string_init(name, len, false);
    make_row(iterator, &item, &value);
}

static struct iterator *constructed(zend_object *object)
{
    if (iterator_of(object)->constructed)
        return iterator_of(object);
    zend_throw_error(NULL, "APCUIterator::__construct() has not been called");
    return NULL;
}

bool iterator_delete(zend_object *object)
{
    struct iterator *iterator = constructed(object);
    struct larder_item item;
    uint64_t cursor = 0;
    bool deleted = iterator != NULL;
    struct key key;

    while (deleted && next_match(iterator, &cursor, KEYS_AND_LEASES, &key, &item)) {
        enum larder_status status = larder_del(key.cache, key.bytes, key.len);
        deleted = status == LARDER_MISS || succeeded(status);
    }
    return deleted;
}

/* ---- Methods ------------------------------------------------------------------------------- */

static void set_search(struct iterator *iterator, zval *search)
{
    zval *name;

    if (Z_TYPE_P(search) == IS_STRING && Z_STRLEN_P(search)) {
        ZVAL_COPY(&iterator->search, search);
    } else if (Z_TYPE_P(search) == IS_ARRAY) {
        array_init(&iterator->search);
        ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(search), name)
        {
            ZVAL_DEREF(name);
            if (Z_TYPE_P(name) == IS_STRING)
                zend_hash_add_empty_element(Z_ARRVAL(iterator->search), Z_STR_P(name));
        }
        ZEND_HASH_FOREACH_END();
    }
}

static PHP_METHOD(APCUIterator, __construct)
{
    struct iterator *iterator = iterator_of(Z_OBJ_P(ZEND_THIS));
    zend_long format = ALL_FIELDS, chunk_size = 0, list = LIST_ACTIVE;
    zval *search = &EG(uninitialized_zval);

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|zlll", &search, &format, &chunk_size, &list) ==
        FAILURE)
        RETURN_THROWS();

    if (!cache_get())
        zend_throw_error(NULL, "APCUIterator needs a cache: see apc.enabled and apc.enable_cli");
    else if (Z_TYPE_P(search) == IS_STRING && Z_STRLEN_P(search) &&
             !pcre_get_compiled_regex_cache(Z_STR_P(search)))
        zend_argument_value_error(1, "must be a valid regular expression");
    else if (format > ALL_FIELDS)
        zend_argument_value_error(2, "must be a combination of APC_ITER_* constants");
    else if (chunk_size < 0)
        zend_argument_value_error(3, "must be greater than or equal to 0");
    else if (list != LIST_ACTIVE && list != LIST_DELETED)
        zend_argument_value_error(4, "must be APC_LIST_ACTIVE or APC_LIST_DELETED");
    if (EG(exception))
        RETURN_THROWS();

    drop_row(iterator);
    zval_ptr_dtor(&iterator->search);
    memset(iterator, 0, offsetof(struct iterator, object));
    iterator->constructed = true;
    iterator->format = format;
    iterator->list = list;
    set_search(iterator, search);
}

/* The object of a method that takes no arguments. These three throw when they give NULL. */
static struct iterator *this_iterator(zend_execute_data *execute_data)
{
    return zend_parse_parameters_none() == SUCCESS ? constructed(Z_OBJ_P(ZEND_THIS)) : NULL;
}

static struct iterator *this_started(zend_execute_data *execute_data)
{
    struct iterator *iterator = this_iterator(execute_data);

    if (iterator && !iterator->started)
        advance(iterator);
    return EG(exception) ? NULL : iterator;
}

static struct iterator *this_valid(zend_execute_data *execute_data)
{
    struct iterator *iterator = this_started(execute_data);

    if (!iterator || iterator->name)
        return iterator;
    zend_throw_error(NULL, "The APCUIterator is past its last item");
    return NULL;
}

static PHP_METHOD(APCUIterator, rewind)
{
    struct iterator *iterator = this_iterator(execute_data);

    if (iterator) {
        iterator->cursor = 0;
        advance(iterator);
    }
}

static PHP_METHOD(APCUIterator, next)
{
    struct iterator *iterator = this_started(execute_data);

    if (iterator && iterator->name)
        advance(iterator);
}

static PHP_METHOD(APCUIterator, valid)
{
    struct iterator *iterator = this_started(execute_data);

    RETURN_BOOL(iterator && iterator->name);
}

static PHP_METHOD(APCUIterator, key)
{
    struct iterator *iterator = this_valid(execute_data);

    if (iterator)
        RETURN_STR_COPY(iterator->name);
}

static PHP_METHOD(APCUIterator, current)
{
    struct iterator *iterator = this_valid(execute_data);

    if (iterator)
        RETURN_COPY(&iterator->row);
}

static struct iterator *this_totalled(zend_execute_data *execute_data)
{
    struct iterator *iterator = this_iterator(execute_data);
    struct larder_item item;
    uint64_t cursor = 0;
    struct key key;

    if (!iterator || iterator->totalled)
        return iterator;
    while (next_match(iterator, &cursor, KEYS_STORED, &key, &item)) {
        iterator->total_count++;
        iterator->total_size += (zend_long)item.footprint;
    }
    iterator->totalled = true;
    return iterator;
}

static PHP_METHOD(APCUIterator, getTotalHits)
{
    if (this_iterator(execute_data))
        RETURN_LONG(0);
}

static PHP_METHOD(APCUIterator, getTotalSize)
{
    struct iterator *iterator = this_totalled(execute_data);

    if (iterator)
        RETURN_LONG(iterator->total_size);
}

static PHP_METHOD(APCUIterator, getTotalCount)
{
    struct iterator *iterator = this_totalled(execute_data);

    if (iterator)
        RETURN_LONG(iterator->total_count);
}

/* ---- The class ----------------------------------------------------------------------------- */

/* clang-format off */
ZEND_BEGIN_ARG_INFO_EX(construct_args, 0, 0, 0)
    ZEND_ARG_INFO_WITH_DEFAULT_VALUE(0, search, "null")
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, format, IS_LONG, 0, "APC_ITER_ALL")
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, chunk_size, IS_LONG, 0, "0")
    ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, list, IS_LONG, 0, "APC_LIST_ACTIVE")
ZEND_END_ARG_INFO()

#define RETURNS(name, types) \
    ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(name, 0, 0, types) ZEND_END_ARG_INFO()
RETURNS(returns_void, MAY_BE_VOID)
RETURNS(returns_bool, MAY_BE_BOOL)
RETURNS(returns_key, MAY_BE_STRING | MAY_BE_LONG)
RETURNS(returns_mixed, MAY_BE_ANY)
RETURNS(returns_int, MAY_BE_LONG)

static const zend_function_entry methods[] = {
    PHP_ME(APCUIterator, __construct, construct_args, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, rewind, returns_void, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, next, returns_void, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, valid, returns_bool, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, key, returns_key, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, current, returns_mixed, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, getTotalHits, returns_int, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, getTotalSize, returns_int, ZEND_ACC_PUBLIC)
    PHP_ME(APCUIterator, getTotalCount, returns_int, ZEND_ACC_PUBLIC)
    PHP_FE_END
};
/* clang-format on */

static zend_object *create(zend_class_entry *class)
{
    struct iterator *iterator = zend_object_alloc(sizeof *iterator, class); /* Zeroed. */

    zend_object_std_init(&iterator->object, class);
    object_properties_init(&iterator->object, class);
    iterator->object.handlers = &handlers;
    return &iterator->object;
}

static void destroy(zend_object *object)
{
    drop_row(iterator_of(object));
    zval_ptr_dtor(&iterator_of(object)->search);
    zend_object_std_dtor(object);
}

#define CONSTANT(name, value) REGISTER_LONG_CONSTANT(name, value, CONST_PERSISTENT)
#define AS_CONSTANT(name) CONSTANT("APC_ITER_" #name, 1 << FIELD_##name);

void iterator_startup(int module_number)
{
    zend_class_entry class;

    INIT_CLASS_ENTRY(class, "APCUIterator", methods);
    iterator_class = zend_register_internal_class(&class);
    iterator_class->create_object = create;
    zend_class_implements(iterator_class, 1, zend_ce_iterator);

    handlers = std_object_handlers;
    handlers.offset = offsetof(struct iterator, object);
    handlers.free_obj = destroy;
    handlers.clone_obj = NULL;

    CONSTANT("APC_LIST_ACTIVE", LIST_ACTIVE);
    CONSTANT("APC_LIST_DELETED", LIST_DELETED);
    FIELDS(AS_CONSTANT)
    CONSTANT("APC_ITER_NONE", 0);
    CONSTANT("APC_ITER_ALL", ALL_FIELDS);
}

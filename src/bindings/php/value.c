/* PHP values as bytes and flags. Strings and integers are plain, for other languages to read. */
#include "extension.h"

#include <larder/php_values.h>

/* Most values fit this much stack. A longer one takes a second lookup, and is copied only once. */
#define SHORT_VALUE 4096

static bool is_string(uint16_t flags)
{
    return flags != LARDER_FLAGS_INTEGER &&
           (flags < LARDER_PHP_NULL || flags > LARDER_PHP_SERIALIZED);
}

/* The bytes are followed by a NUL. */
static bool decode(char *bytes, size_t len, uint16_t flags, zval *value)
{
    zend_long integer;

    switch (flags) {
    case LARDER_PHP_NULL:
        ZVAL_NULL(value);
        return true;
    case LARDER_PHP_FALSE:
    case LARDER_PHP_TRUE:
        ZVAL_BOOL(value, flags == LARDER_PHP_TRUE);
        return true;
    case LARDER_PHP_DOUBLE:
        if (len != sizeof(double))
            return false;
        ZVAL_DOUBLE(value, 0);
        memcpy(&Z_DVAL_P(value), bytes, len);
        return true;
    case LARDER_PHP_PACKED:
        return array_unpack(bytes, len, value);
    case LARDER_PHP_SERIALIZED:
        return serializer_decode(bytes, len, value);
    case LARDER_FLAGS_INTEGER:
        if (is_numeric_string(bytes, len, &integer, NULL, false) == IS_LONG) {
            ZVAL_LONG(value, integer);
            return true;
        }
        ZEND_FALLTHROUGH; /* Too large for PHP's int: return its digits as a string. */
    default:
        ZVAL_STRINGL_FAST(value, bytes, len);
        return true;
    }
}

/* Past memory_limit this does not return, which larder_read_into() allows. */
static void *allocate_string(void *arg, size_t size)
{
    zend_string **string = arg;

    if (*string)
        zend_string_efree(*string);
    *string = zend_string_alloc(size, false);
    return ZSTR_VAL(*string);
}

/* Takes over the string that a long value was read into. A PHP string needs no further copy. */
static zend_never_inline enum larder_status finish_long(enum larder_status status,
                                                        zend_string *string,
                                                        const struct larder_item *item, zval *value)
{
    if (status == LARDER_OK) {
        ZSTR_LEN(string) = item->length;
        ZSTR_VAL(string)[item->length] = '\0';
        if (is_string(item->flags))
            ZVAL_STR_COPY(value, string);
        else if (!decode(ZSTR_VAL(string), ZSTR_LEN(string), item->flags, value))
            status = LARDER_WRONG_TYPE;
    }
    zend_string_release(string);
    return status;
}

/* Inlined into value_fetch(), which is the hot path. */
static zend_always_inline enum larder_status
read_and_decode(const struct key *key, const struct larder_read_options *options,
                struct larder_item *item, zval *value)
{
    char bytes[SHORT_VALUE + 1];
    zend_string *string = NULL;
    struct larder_buffer buffer = {
        .bytes = bytes, .size = SHORT_VALUE, .allocate = allocate_string, .arg = &string};
    enum larder_status status =
        larder_read_into(key->cache, key->bytes, key->len, &buffer, options, item);

    if (UNEXPECTED(string))
        return finish_long(status, string, item, value);
    if (status != LARDER_OK)
        return status;
    if (EXPECTED(item->flags == LARDER_FLAGS_BYTES)) {
        ZVAL_STRINGL_FAST(value, bytes, item->length);
        return LARDER_OK;
    }
    bytes[item->length] = '\0';
    return decode(bytes, item->length, item->flags, value) ? LARDER_OK : LARDER_WRONG_TYPE;
}

enum larder_status value_read(const struct key *key, const struct larder_read_options *options,
                              struct larder_item *item, zval *value)
{
    return read_and_decode(key, options, item, value);
}

bool value_fetch(const zend_string *name, zval *value)
{
    struct larder_item item;
    struct key key;

    if (!key_make(&key, name))
        return false;
    enum larder_status status = read_and_decode(&key, NULL, &item, value);
    return status == LARDER_OK || (status != LARDER_MISS && succeeded(status));
}

struct encoded {
    const char *bytes;
    size_t len;
    uint16_t flags;
    char digits[MAX_LENGTH_OF_LONG + 1];
    smart_str heap; /* The caller frees it. */
};

static bool encode_compound(zval *value, struct encoded *out)
{
    const struct serializer *serializer = serializer_chosen();

    out->flags = LARDER_PHP_PACKED;
    if (serializer || Z_TYPE_P(value) != IS_ARRAY || !array_pack(&out->heap, Z_ARRVAL_P(value))) {
        smart_str_free(&out->heap);
        out->flags = LARDER_PHP_SERIALIZED;
        if (!serializer_encode(serializer, &out->heap, value))
            return false;
    }
    out->bytes = ZSTR_VAL(out->heap.s);
    out->len = ZSTR_LEN(out->heap.s);
    return true;
}

static bool encode(zval *value, struct encoded *out)
{
    char *end = out->digits + MAX_LENGTH_OF_LONG;

    switch (Z_TYPE_P(value)) {
    case IS_STRING:
        out->flags = LARDER_FLAGS_BYTES;
        out->bytes = Z_STRVAL_P(value);
        out->len = Z_STRLEN_P(value);
        return true;
    case IS_LONG:
        out->flags = LARDER_FLAGS_INTEGER;
        out->bytes = zend_print_long_to_buf(end, Z_LVAL_P(value));
        out->len = end - out->bytes;
        return true;
    case IS_DOUBLE:
        out->flags = LARDER_PHP_DOUBLE;
        out->bytes = (const char *)&Z_DVAL_P(value);
        out->len = sizeof(double);
        return true;
    case IS_NULL:
        out->flags = LARDER_PHP_NULL;
        return true;
    case IS_FALSE:
        out->flags = LARDER_PHP_FALSE;
        return true;
    case IS_TRUE:
        out->flags = LARDER_PHP_TRUE;
        return true;
    case IS_RESOURCE:
        php_error_docref(NULL, E_WARNING, "A resource belongs to one process, and is not cached");
        return false;
    default:
        return encode_compound(value, out);
    }
}

bool value_write(const struct key *key, zval *value, zend_long ttl, store_fn *store, void *arg)
{
    struct encoded encoded = {.bytes = ""};
    bool stored = false;

    ZVAL_DEREF(value);
    if (encode(value, &encoded)) {
        struct larder_put_options options = {
            .flags = encoded.flags, .ttl_ms = lifetime_ms(ttl), .note = lifetime_note(ttl)};

        stored = store(key, encoded.bytes, encoded.len, &options, arg);
    }
    smart_str_free(&encoded.heap);
    return stored;
}

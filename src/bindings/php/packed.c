/*
 * Arrays of plain data, which are most of what applications cache, in a form that is quicker to
 * read than serialize()'s. An array comes back as unserialize() would give it.
 *
 * <larder/php_values.h> has the format.
 *
 * The rows of a table repeat their keys, so each side keeps recent keys in numbered slots: a key
 * is then stored, allocated and hashed only once.
 */
#include "extension.h"

#include <larder/php_values.h>

/* ---- Packing ------------------------------------------------------------------------------- */

struct packer {
    smart_str *out;
    zend_string *keys[LARDER_PACKED_SLOTS];
};

static void put_count(smart_str *out, zend_ulong count)
{
    for (; count >= 0x80; count >>= 7)
        smart_str_appendc(out, (char)(count | 0x80));
    smart_str_appendc(out, (char)count);
}

static void put_long(smart_str *out, zend_long number)
{
    smart_str_appendc(out, LARDER_PACKED_LONG);
    put_count(out, number < 0 ? ~((zend_ulong)number << 1) : (zend_ulong)number << 1);
}

static void put_string(smart_str *out, const zend_string *string)
{
    put_count(out, ZSTR_LEN(string));
    smart_str_append(out, string);
}

static void put_key(struct packer *packer, zend_string *key)
{
    size_t slot = zend_string_hash_val(key) % LARDER_PACKED_SLOTS;
    bool again = packer->keys[slot] && zend_string_equals(packer->keys[slot], key);

    smart_str_appendc(packer->out, again ? LARDER_PACKED_AGAIN : LARDER_PACKED_STRING);
    smart_str_appendc(packer->out, (char)slot);
    if (!again)
        put_string(packer->out, key);
    packer->keys[slot] = key;
}

static bool put_array(struct packer *packer, HashTable *array, int depth);

static bool put_value(struct packer *packer, zval *value, int depth)
{
    if (Z_ISREF_P(value) && Z_REFCOUNT_P(value) == 1) /* Shared with nothing, so only a value. */
        value = Z_REFVAL_P(value);

    switch (Z_TYPE_P(value)) {
    case IS_NULL:
        smart_str_appendc(packer->out, LARDER_PACKED_NULL);
        return true;
    case IS_FALSE:
    case IS_TRUE:
        smart_str_appendc(packer->out,
                          Z_TYPE_P(value) == IS_TRUE ? LARDER_PACKED_TRUE : LARDER_PACKED_FALSE);
        return true;
    case IS_LONG:
        put_long(packer->out, Z_LVAL_P(value));
        return true;
    case IS_DOUBLE:
        smart_str_appendc(packer->out, LARDER_PACKED_DOUBLE);
        smart_str_appendl(packer->out, (const char *)&Z_DVAL_P(value), sizeof(double));
        return true;
    case IS_STRING:
        smart_str_appendc(packer->out, LARDER_PACKED_STRING);
        put_string(packer->out, Z_STR_P(value));
        return true;
    case IS_ARRAY:
        return put_array(packer, Z_ARRVAL_P(value), depth + 1);
    default:
        return false;
    }
}

static bool put_array(struct packer *packer, HashTable *array, int depth)
{
    bool list = zend_array_is_list(array);
    zend_string *key;
    zend_ulong index;
    zval *value;

    if (depth > LARDER_PACKED_DEPTH_MAX)
        return false;
    smart_str_appendc(packer->out, list ? LARDER_PACKED_LIST : LARDER_PACKED_MAP);
    put_count(packer->out, zend_hash_num_elements(array));
    ZEND_HASH_FOREACH_KEY_VAL(array, index, key, value)
    {
        if (key)
            put_key(packer, key);
        else if (!list)
            put_long(packer->out, (zend_long)index);
        if (!put_value(packer, value, depth))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

bool array_pack(smart_str *out, HashTable *array)
{
    return put_array(&(struct packer){.out = out}, array, 0);
}

/* ---- Unpacking ----------------------------------------------------------------------------- */

/* Any program may store any bytes under these flags, so every step checks, and may fail. */
struct unpacker {
    const unsigned char *at, *end;
    zend_string *keys[LARDER_PACKED_SLOTS]; /* Borrowed from the arrays that are being built. */
};

static size_t left(const struct unpacker *in)
{
    return in->end - in->at;
}

/* Gives -1 at the end. */
static int take_byte(struct unpacker *in)
{
    return left(in) ? *in->at++ : -1;
}

static inline bool take_count(struct unpacker *in, zend_ulong *count)
{
    *count = 0;
    for (size_t shift = 0; left(in) && shift < 8 * sizeof *count; shift += 7) {
        *count |= (zend_ulong)(*in->at & 0x7f) << shift;
        if (*in->at++ < 0x80)
            return true;
    }
    return false;
}

static bool take_long(struct unpacker *in, zend_long *number)
{
    zend_ulong zigzag;

    if (!take_count(in, &zigzag))
        return false;
    *number = (zend_long)(zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1);
    return true;
}

static zend_string *take_string(struct unpacker *in)
{
    zend_ulong len;

    if (!take_count(in, &len) || len > left(in))
        return NULL;
    in->at += len;
    return zend_string_init_fast((const char *)in->at - len, len);
}

/* Adds the next key to a map, and gives the place for its value. */
static zval *take_key(struct unpacker *in, HashTable *map)
{
    int tag = take_byte(in);
    zend_long index;

    if (tag == LARDER_PACKED_LONG)
        return take_long(in, &index) ? zend_hash_index_add_empty_element(map, index) : NULL;

    int slot = take_byte(in);
    if (slot < 0 || slot >= LARDER_PACKED_SLOTS)
        return NULL;
    if (tag == LARDER_PACKED_AGAIN)
        return in->keys[slot] ? zend_hash_add_empty_element(map, in->keys[slot]) : NULL;

    zend_string *key = tag == LARDER_PACKED_STRING ? take_string(in) : NULL;
    if (!key)
        return NULL;
    zval *place = zend_hash_add_empty_element(map, key);
    in->keys[slot] = key;
    zend_string_release(key);
    return place;
}

static bool take_value(struct unpacker *in, zval *value, int depth);

static bool take_array(struct unpacker *in, bool list, zval *array, int depth)
{
    zend_ulong count;

    if (depth > LARDER_PACKED_DEPTH_MAX || !take_count(in, &count) || count > left(in))
        return false;
    if (count == 0) {
        ZVAL_EMPTY_ARRAY(array);
        return true;
    }
    array_init_size(array, (uint32_t)count);
    zend_hash_real_init(Z_ARRVAL_P(array), list);
    while (count--) {
        zval *place =
            list ? zend_hash_next_index_insert_new(Z_ARRVAL_P(array), &EG(uninitialized_zval))
                 : take_key(in, Z_ARRVAL_P(array));
        if (!place || !take_value(in, place, depth + 1))
            return false;
    }
    return true;
}

/* Fills a value that is null. On failure it holds what was built, for the caller to free. */
static bool take_value(struct unpacker *in, zval *value, int depth)
{
    int tag = take_byte(in);
    zend_string *string;

    switch (tag) {
    case LARDER_PACKED_NULL:
        return true;
    case LARDER_PACKED_FALSE:
    case LARDER_PACKED_TRUE:
        ZVAL_BOOL(value, tag == LARDER_PACKED_TRUE);
        return true;
    case LARDER_PACKED_LONG:
        ZVAL_LONG(value, 0);
        return take_long(in, &Z_LVAL_P(value));
    case LARDER_PACKED_DOUBLE:
        if (left(in) < sizeof(double))
            return false;
        ZVAL_DOUBLE(value, 0);
        memcpy(&Z_DVAL_P(value), in->at, sizeof(double));
        in->at += sizeof(double);
        return true;
    case LARDER_PACKED_STRING:
        string = take_string(in);
        if (string)
            ZVAL_STR(value, string);
        return string != NULL;
    case LARDER_PACKED_LIST:
    case LARDER_PACKED_MAP:
        return take_array(in, tag == LARDER_PACKED_LIST, value, depth);
    default:
        return false;
    }
}

bool array_unpack(const char *bytes, size_t len, zval *value)
{
    struct unpacker in = {.at = (const unsigned char *)bytes};

    in.end = in.at + len;
    ZVAL_NULL(value);
    if (take_value(&in, value, 0) && !left(&in))
        return true;
    zval_ptr_dtor(value);
    ZVAL_NULL(value);
    return false;
}

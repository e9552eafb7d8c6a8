/*
 * Objects and references, through serialize() or an extension such as igbinary.
 *
 * A stored value begins with its serializer's name and a NUL, as the processes that share a named
 * cache need not agree on apc.serializer.
 */
#include "extension.h"

#include <ext/standard/basic_functions.h>
#include <ext/standard/php_var.h>

/* The ABI by which extensions offer APCu a serializer. Both calls give 0 on failure. */
#define REGISTER_CONSTANT "\0apc_register_serializer-0"
typedef int encode_fn(unsigned char **bytes, size_t *len, const zval *value, void *config);
typedef int decode_fn(zval *value, unsigned char *bytes, size_t len, void *config);

#define OWN_NAME "php"

static struct serializer {
    const char *name;
    encode_fn *encode;
    decode_fn *decode;
    void *config;
} serializers[16];
static size_t serializer_count;

static int serializer_register(const char *name, encode_fn *encode, decode_fn *decode, void *config)
{
    if (serializer_count == sizeof serializers / sizeof *serializers)
        return 0;
    serializers[serializer_count++] = (struct serializer){name, encode, decode, config};
    return 1;
}

void serializers_startup(int module_number)
{
    serializer_count = 0;
    zend_register_long_constant(ZEND_STRL(REGISTER_CONSTANT), (zend_long)serializer_register,
                                CONST_PERSISTENT, module_number);
}

static const struct serializer *find(const char *name)
{
    for (size_t i = 0; i < serializer_count; i++)
        if (strcasecmp(serializers[i].name, name) == 0)
            return &serializers[i];
    return NULL;
}

const struct serializer *serializer_chosen(void)
{
    return find(APCU_G(serializer));
}

/* The lock keeps this value's back-references apart from those of a serialize() in progress. */
static void own_encode(smart_str *out, zval *value)
{
    BG(serialize_lock)++;
    php_serialize_data_t state = php_var_serialize_init();
    php_var_serialize(out, value, &state);
    php_var_serialize_destroy(state);
    BG(serialize_lock)--;
}

static bool own_decode(const unsigned char *bytes, size_t len, zval *value)
{
    BG(serialize_lock)++;
    php_unserialize_data_t state = php_var_unserialize_init();
    bool decoded = php_var_unserialize(value, &bytes, bytes + len, &state);
    php_var_unserialize_destroy(state);
    BG(serialize_lock)--;
    return decoded;
}

bool serializer_encode(const struct serializer *serializer, smart_str *out, zval *value)
{
    const char *name = serializer ? serializer->name : OWN_NAME;
    unsigned char *bytes;
    bool encoded = true;
    size_t len;
    zval held; /* A copy, since __sleep() may assign to the variable that value points to. */

    ZVAL_COPY(&held, value);
    smart_str_appendl(out, name, strlen(name) + 1);
    if (!serializer) {
        own_encode(out, &held);
    } else if (serializer->encode(&bytes, &len, &held, serializer->config)) {
        smart_str_appendl(out, (const char *)bytes, len);
        efree(bytes);
    } else {
        encoded = false;
    }
    zval_ptr_dtor(&held);
    return encoded && !EG(exception);
}

bool serializer_decode(char *bytes, size_t len, zval *value)
{
    size_t skip = strnlen(bytes, len) + 1;
    bool decoded = false;

    if (skip > len)
        return false;
    const struct serializer *serializer = find(bytes);
    unsigned char *body = (unsigned char *)bytes + skip;

    ZVAL_NULL(value);
    if (serializer)
        decoded = serializer->decode(value, body, len - skip, serializer->config);
    else if (strcmp(bytes, OWN_NAME) == 0)
        decoded = own_decode(body, len - skip, value);

    if (!decoded || EG(exception)) {
        /* An extension that fails has freed what it built. */
        if (decoded || !serializer)
            zval_ptr_dtor(value);
        ZVAL_NULL(value);
        return false;
    }
    if (Z_ISREF_P(value))
        zend_unwrap_reference(value);
    return true;
}

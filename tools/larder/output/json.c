#include "output/json.h"

#include <math.h>
#include <stdlib.h>

#include "cli/fail.h"
#include "output/escape.h"

void json_put(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) != 0)
        fail("out of memory");
}

void json_put_bytes(json_t *object, const char *name, const void *bytes, size_t length)
{
    json_t *utf8 = json_stringn(bytes, length);

    if (utf8) {
        json_put(object, name, utf8);
        return;
    }

    char *text = escaped(bytes, length), *hex_name = formatted("%s_hex", name);
    char *hex = allocated(malloc(2 * length + 1));
    for (size_t i = 0; i < length; i++)
        sprintf(hex + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
    json_put(object, name, json_string(text));
    json_put(object, hex_name, json_stringn(hex, 2 * length));
    free(text);
    free(hex_name);
    free(hex);
}

json_t *json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *json_measure(double measure)
{
    return isfinite(measure) ? json_real(measure) : json_null();
}

void json_print(json_t *value)
{
    char *text = allocated(json_dumps(value, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10)));

    /* DEL is the one control character that Jansson leaves raw. */
    for (const char *at = text; *at; at++) {
        if (*at == '\x7f')
            fputs("\\u007f", stdout);
        else
            putchar_unlocked(*at);
    }
    putchar('\n');
    free(text);
    json_decref(value);
}

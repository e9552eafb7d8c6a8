/* Django's default key. Making and checking it in Python takes twice as long as looking it up. */
#include "native.h"

#define MEMCACHED_KEY_MAX 250

struct joined {
    size_t length;
    char text[MEMCACHED_KEY_MAX + 1]; /* Each part is followed by a colon. */
};

/* Returns false, with no exception, if memcached would refuse the key. */
static bool append(struct joined *key, const struct py_bytes *part)
{
    if (part->length >= sizeof key->text - key->length)
        return false;

    bool refused = false;
    char *out = key->text + key->length;
    for (size_t i = 0; i < part->length; i++) {
        unsigned char byte = (unsigned char)part->data[i];
        refused |= byte <= ' ' || byte == 0x7f;
        out[i] = (char)byte;
    }
    out[part->length] = ':';
    key->length += part->length + 1;
    return !refused;
}

PyObject *py_join_key(PyObject *Py_UNUSED(module), PyObject *const *parts, Py_ssize_t count)
{
    struct joined key;
    key.length = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        struct py_bytes part;
        bool is_int = PyLong_CheckExact(parts[i]);
        PyObject *source = is_int ? Py_NewRef(parts[i]) : PyObject_Str(parts[i]);
        if (!source ||
            !(is_int ? py_encode_integer(source, &part) : py_encode_key(source, &part))) {
            Py_XDECREF(source);
            return NULL;
        }
        bool accepted = append(&key, &part);
        py_bytes_release(&part);
        Py_DECREF(source);
        if (!accepted)
            return Py_NewRef(Py_None);
    }
    return PyBytes_FromStringAndSize(key.text, count ? (Py_ssize_t)key.length - 1 : 0);
}

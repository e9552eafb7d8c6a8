/* The methods that read a key. */
#include "native.h"

static void *allocate(PyObject **heap, size_t size, bool writable)
{
    py_returned(LARDER_OK); /* The attempt before may have released the GIL. */
    Py_XDECREF(*heap);
    *heap = (writable ? PyByteArray_FromStringAndSize
                      : PyBytes_FromStringAndSize)(NULL, (Py_ssize_t)size);
    if (!*heap)
        return NULL;

    char *bytes = writable ? PyByteArray_AsString(*heap) : PyBytes_AsString(*heap);
    if (size >= PY_LONG_COPY)
        py_release_gil();
    return bytes;
}

void *py_allocate(void *arg, size_t size)
{
    return allocate(arg, size, false);
}

struct value_heap {
    PyObject *object;
    const struct larder_item *item; /* Describes the value that did not fit. */
};

/* Arrays are to be views of this memory. If the key changes first, py_decode() makes a copy. */
static void *allocate_value(void *arg, size_t size)
{
    struct value_heap *heap = arg;
    return allocate(&heap->object, size, heap->item->flags == PY_FLAGS_BUFFERS);
}

PyObject *py_read_value(PyObject *self, PyObject *key, const struct larder_read_options *options,
                        struct py_read *read, PyObject *absent)
{
    struct py_call call;
    if (!py_call_begin(&call, self, key))
        return NULL;

    char stack[PY_STACK_VALUE];
    PyObject *value = NULL;
    struct value_heap heap = {.item = &read->item};
    struct larder_buffer buffer = {
        .bytes = stack, .size = sizeof stack, .allocate = allocate_value, .arg = &heap};
    read->status = py_returned(larder_read_into(call.cache, call.key.data, call.key.length, &buffer,
                                                options, &read->item));
    if (read->status == LARDER_OK)
        value = py_decode(call.pickle, buffer.bytes, read->item.length, read->item.flags,
                          read->item.length == buffer.size ? heap.object : NULL);
    else if (read->status == LARDER_MISS || read->status == LARDER_EXISTS)
        value = Py_NewRef(absent);
    else if (!PyErr_Occurred())
        py_raise(read->status);
    Py_XDECREF(heap.object);
    py_call_end(&call);
    return value;
}

static inline PyObject *value_or_default(const struct py_signature *signature,
                                         const struct larder_read_options *options, PY_ARGUMENTS)
{
    PyObject *bound[PY_PARAMETERS_MAX];
    struct py_read read;
    if (!py_bind(signature, args, count, keywords, bound))
        return NULL;
    return py_read_value(self, bound[0], options, &read, bound[1]);
}

static PyObject *get(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"get", 1, {"key", "default"}};
    return value_or_default(&signature, NULL, self, args, count, keywords);
}

static PyObject *peek(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"peek", 1, {"key", "default"}};
    static const struct larder_read_options options = {.mode = LARDER_AS_PEEK};
    return value_or_default(&signature, &options, self, args, count, keywords);
}

static PyObject *take(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"take", 1, {"key", "default"}};
    static const struct larder_read_options options = {.mode = LARDER_AS_TAKE};
    return value_or_default(&signature, &options, self, args, count, keywords);
}

static PyObject *get_with_token(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"get_with_token", 1, {"key"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    if (!py_bind(&signature, args, count, keywords, bound))
        return NULL;

    static const struct larder_read_options options = {.mode = LARDER_AS_READ_TOKEN};
    struct py_read read;
    PyObject *value = py_read_value(self, bound[0], &options, &read, Py_None);
    if (!value || read.status != LARDER_OK)
        return value;
    return Py_BuildValue("NK", value, (unsigned long long)read.item.token);
}

static PyObject *exists(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"exists", 1, {"key"}};
    return py_test_key(&signature, larder_exists, self, args, count, keywords);
}

static PyObject *ttl(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"ttl", 1, {"key"}};
    PyObject *bound[PY_PARAMETERS_MAX], *result;
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    uint64_t ms;
    enum larder_status status =
        py_returned(larder_ttl(call.cache, call.key.data, call.key.length, &ms));
    if (status == LARDER_OK)
        result = PyFloat_FromDouble(ms ? (double)ms / 1000 : INFINITY);
    else
        result = status == LARDER_MISS ? Py_NewRef(Py_None) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *next_key(PyObject *self, PyObject *position, bool with_leases)
{
    uint64_t cursor = PyLong_AsUnsignedLongLong(position);
    struct py_call call;
    if (PyErr_Occurred() || !py_call_begin(&call, self, NULL))
        return NULL;

    char key[LARDER_KEY_MAX];
    size_t key_len;
    PyObject *result;
    enum larder_status status = py_returned(
        with_leases ? larder_scan_with_leases(call.cache, &cursor, key, &key_len, NULL, NULL)
                    : larder_scan(call.cache, &cursor, key, &key_len, NULL));
    if (status == LARDER_OK)
        result = Py_BuildValue("Ky#", (unsigned long long)cursor, key, (Py_ssize_t)key_len);
    else
        result = status == LARDER_MISS ? Py_NewRef(Py_None) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *scan(PyObject *self, PyObject *position)
{
    return next_key(self, position, false);
}

static PyObject *scan_with_leases(PyObject *self, PyObject *position)
{
    return next_key(self, position, true);
}

static PyMethodDef methods[] = {
    PY_METHOD("get", get, ", key, default=None", "Return the key's value, or default."),
    PY_METHOD("peek", peek, ", key, default=None",
              "As get(), but change neither the counters nor the eviction order."),
    PY_METHOD("take", take, ", key, default=None", "As get(), and remove the key in one step."),
    PY_METHOD("get_with_token", get_with_token, ", key",
              "Return the value and a token for cas(), or None if the key is absent."),
    PY_METHOD("exists", exists, ", key", "Tell whether the key holds anything."),
    PY_METHOD("ttl", ttl, ", key",
              "Return the seconds left, math.inf for no expiry, or None if the key is absent."),
    {"_scan", scan, METH_O, "Return the next cursor and key, or None at the end."},
    {"_scan_with_leases", scan_with_leases, METH_O, "As _scan(), with keys that are only leased."},
    {0},
};

PyType_Spec py_reads_spec = PY_GROUP("Reads", methods);

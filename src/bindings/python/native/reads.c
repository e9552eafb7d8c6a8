/* The methods that read a key. */
#include "native.h"

/* Most values fit, and take one lookup. A longer one takes a second, into the heap. */
#define STACK_BUFFER 8192

static enum larder_status read_into(struct py_call *call, struct py_read *read, char *buf,
                                    size_t size)
{
    const char *key = call->key.data;
    size_t key_len = call->key.length;
    if (size >= PY_LONG_COPY)
        py_release_gil();

    switch (read->how) {
    case PY_GET:
        return larder_read(call->cache, key, key_len, buf, size, &read->item);
    case PY_PEEK:
        return larder_peek(call->cache, key, key_len, buf, size, &read->item);
    case PY_TAKE:
        return larder_take(call->cache, key, key_len, buf, size, &read->item);
    case PY_TOKEN:
        return larder_read_token(call->cache, key, key_len, buf, size, &read->item);
    default:
        return larder_fetch_step(call->cache, key, key_len, buf, size, read->lease, read->fetch,
                                 &read->item);
    }
}

PyObject *py_read_value(PyObject *self, PyObject *key, struct py_read *read, PyObject *absent)
{
    struct py_call call;
    if (!py_call_begin(&call, self, key))
        return NULL;

    char stack[STACK_BUFFER], *buf = stack;
    size_t size = sizeof stack;
    PyObject *heap = NULL, *value = NULL;
    /* The buffer only grows, so a writer cannot keep this going. */
    while ((read->status = py_returned(read_into(&call, read, buf, size))) == LARDER_SHORT_BUFFER) {
        Py_XDECREF(heap);
        size = read->item.length;
        heap = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
        if (!heap)
            goto done;
        buf = PyBytes_AsString(heap);
    }

    if (read->status == LARDER_OK)
        value = py_decode(call.pickle, buf, read->item.length, read->item.flags,
                          read->item.length == size ? heap : NULL);
    else if (read->status == LARDER_MISS || read->status == LARDER_EXISTS)
        value = Py_NewRef(absent);
    else
        py_raise(read->status);
done:
    Py_XDECREF(heap);
    py_call_end(&call);
    return value;
}

static PyObject *value_or_default(enum py_how how, PY_ARGUMENTS)
{
    static const struct py_signature signatures[] = {
        [PY_GET] = {"get", 1, {"key", "default"}},
        [PY_PEEK] = {"peek", 1, {"key", "default"}},
        [PY_TAKE] = {"take", 1, {"key", "default"}},
    };
    PyObject *bound[PY_PARAMETERS_MAX];
    if (!py_bind(&signatures[how], args, count, keywords, bound))
        return NULL;
    return py_read_value(self, bound[0], &(struct py_read){.how = how}, bound[1]);
}

static PyObject *get(PY_ARGUMENTS)
{
    return value_or_default(PY_GET, self, args, count, keywords);
}

static PyObject *peek(PY_ARGUMENTS)
{
    return value_or_default(PY_PEEK, self, args, count, keywords);
}

static PyObject *take(PY_ARGUMENTS)
{
    return value_or_default(PY_TAKE, self, args, count, keywords);
}

static PyObject *get_with_token(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"get_with_token", 1, {"key"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    if (!py_bind(&signature, args, count, keywords, bound))
        return NULL;

    struct py_read read = {.how = PY_TOKEN};
    PyObject *value = py_read_value(self, bound[0], &read, Py_None);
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

static PyObject *scan(PyObject *self, PyObject *position)
{
    uint64_t cursor = PyLong_AsUnsignedLongLong(position);
    struct py_call call;
    if (PyErr_Occurred() || !py_call_begin(&call, self, NULL))
        return NULL;

    char key[LARDER_KEY_MAX];
    size_t key_len;
    PyObject *result;
    enum larder_status status = py_returned(larder_scan(call.cache, &cursor, key, &key_len, NULL));
    if (status == LARDER_OK)
        result = Py_BuildValue("Ky#", (unsigned long long)cursor, key, (Py_ssize_t)key_len);
    else
        result = status == LARDER_MISS ? Py_NewRef(Py_None) : py_raise(status);
    py_call_end(&call);
    return result;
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
    {0},
};

PyType_Spec py_reads_spec = PY_GROUP("Reads", methods);

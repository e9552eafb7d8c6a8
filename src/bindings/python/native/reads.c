/* The methods that read a key. */
#include "native.h"

/* Most values fit, and take one lookup. A longer one takes a second, into the heap. */
#define STACK_BUFFER 8192

enum how { GET, PEEK, TAKE, TOKEN, LEASE };

struct read {
    enum how how;
    struct larder_lease_options lease;
    enum larder_status status;
    struct larder_item item;
};

static enum larder_status read_into(struct py_call *call, struct read *read, char *buf, size_t size)
{
    const char *key = call->key.data;
    size_t key_len = call->key.length;
    if (size >= PY_LONG_COPY)
        py_release_gil();

    switch (read->how) {
    case GET:
        return larder_read(call->cache, key, key_len, buf, size, &read->item);
    case PEEK:
        return larder_peek(call->cache, key, key_len, buf, size, &read->item);
    case TAKE:
        return larder_take(call->cache, key, key_len, buf, size, &read->item);
    case TOKEN:
        return larder_read_token(call->cache, key, key_len, buf, size, &read->item);
    default:
        return larder_lease(call->cache, key, key_len, buf, size, &read->lease, &read->item);
    }
}

/* Returns the key's value, or `absent` if it has none. */
static PyObject *read_value(PyObject *self, PyObject *key, struct read *read, PyObject *absent)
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
        value = py_decode(buf, read->item.length, read->item.flags,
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

static PyObject *value_or_default(enum how how, PY_ARGUMENTS)
{
    static const struct py_signature signatures[] = {
        [GET] = {"get", 1, {"key", "default"}},
        [PEEK] = {"peek", 1, {"key", "default"}},
        [TAKE] = {"take", 1, {"key", "default"}},
    };
    PyObject *bound[PY_PARAMETERS_MAX];
    if (!py_bind(&signatures[how], args, count, keywords, bound))
        return NULL;
    return read_value(self, bound[0], &(struct read){.how = how}, bound[1]);
}

static PyObject *get(PY_ARGUMENTS)
{
    return value_or_default(GET, self, args, count, keywords);
}

static PyObject *peek(PY_ARGUMENTS)
{
    return value_or_default(PEEK, self, args, count, keywords);
}

static PyObject *take(PY_ARGUMENTS)
{
    return value_or_default(TAKE, self, args, count, keywords);
}

static PyObject *get_with_token(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"get_with_token", 1, {"key"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    if (!py_bind(&signature, args, count, keywords, bound))
        return NULL;

    struct read read = {.how = TOKEN};
    PyObject *value = read_value(self, bound[0], &read, Py_None);
    if (!value || read.status != LARDER_OK)
        return value;
    return Py_BuildValue("NK", value, (unsigned long long)read.item.token);
}

static PyObject *lease(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"_lease", 3, {"key", "lease", "stale"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    struct read read = {.how = LEASE, .lease.no_wait = true};
    if (!py_bind(&signature, args, count, keywords, bound) ||
        !py_milliseconds(bound[1], "lease", &read.lease.lease_ms) ||
        !py_milliseconds(bound[2], "stale", &read.lease.stale_ms))
        return NULL;
    /* Here 0 is no "for ever", so infinity needs a number. */
    if (bound[1] != Py_None && !read.lease.lease_ms)
        read.lease.lease_ms = INT64_MAX;
    if (bound[2] != Py_None && !read.lease.stale_ms)
        read.lease.stale_ms = INT64_MAX;

    PyObject *value = read_value(self, bound[0], &read, Py_None);
    if (value && read.status == LARDER_MISS) {
        Py_DECREF(value);
        value = PyLong_FromUnsignedLongLong(read.item.token);
    }
    return value ? Py_BuildValue("iN", (int)read.status, value) : NULL;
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
    PY_METHOD("_lease", lease, ", key, lease, stale",
              "Without waiting, return (OK, value), (MISS, token) or (EXISTS, None)."),
    {"_scan", scan, METH_O, "Return the next cursor and key, or None at the end."},
    {0},
};

PyType_Spec py_reads_spec = PY_GROUP("Reads", methods);

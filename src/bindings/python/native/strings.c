/* The methods on strings that redis-py also has, and the conditional delete and expiry. */
#include "native.h"

#include <sys/param.h>

/* How many bytes of a string lie from start to end, both included, as GETRANGE counts them. */
static size_t range_size(int64_t start, int64_t end, uint64_t string_len)
{
    int64_t length = (int64_t)string_len;
    if (start < 0 && end < 0 && start > end)
        return 0;
    start = start < 0 ? MAX(start + length, 0) : start;
    end = MIN(end < 0 ? MAX(end + length, 0) : end, length - 1);
    return start <= end ? (size_t)(end - start + 1) : 0;
}

static PyObject *read_range(const struct py_call *call, int64_t start, int64_t end)
{
    /* The length is only a guess, as the key may change. The read reports any failure. */
    struct larder_item item = {0};
    larder_peek(call->cache, call->key.data, call->key.length, NULL, 0, &item);

    PyObject *heap = NULL;
    char *bytes;
    size_t size = range_size(start, end, item.length), needed;
    enum larder_status status;
    for (;; size = needed + needed / 2) {
        if (!(bytes = py_allocate(&heap, size)))
            return NULL;
        status = py_returned(larder_read_range(call->cache, call->key.data, call->key.length, start,
                                               bytes, size, NULL, &item));
        needed = status == LARDER_OK ? range_size(start, end, item.length) : 0;
        if (needed <= size)
            break;
    }

    PyObject *result = status == LARDER_OK || status == LARDER_MISS
                           ? py_decode(call->pickle, bytes, needed, LARDER_FLAGS_BYTES,
                                       needed == size ? heap : NULL)
                           : py_raise(status);
    Py_DECREF(heap);
    return result;
}

static PyObject *getrange(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"getrange", 3, {"key", "start", "end"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    long long start, end;
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound) || !PyArg_Parse(bound[1], "L", &start) ||
        !PyArg_Parse(bound[2], "L", &end) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    PyObject *result = read_range(&call, start, end);
    py_call_end(&call);
    return result;
}

static PyObject *swap(const struct py_call *call, const struct py_bytes *value, uint64_t ttl_ms)
{
    char stack[PY_STACK_VALUE];
    PyObject *heap = NULL, *result = NULL;
    struct larder_buffer old = {
        .bytes = stack, .size = sizeof stack, .allocate = py_allocate, .arg = &heap};
    const struct larder_put_options options = {.flags = value->flags, .ttl_ms = ttl_ms};
    struct larder_item item;
    bool found;

    if (value->length >= PY_LONG_COPY)
        py_release_gil();
    enum larder_status status =
        py_returned(larder_swap(call->cache, call->key.data, call->key.length, value->data,
                                value->length, &options, &old, &item, &found));
    if (status == LARDER_OK && found)
        result = py_decode(call->pickle, old.bytes, item.length, item.flags,
                           item.length == old.size ? heap : NULL);
    else if (!PyErr_Occurred())
        result = py_none_or_raise(status);
    Py_XDECREF(heap);
    return result;
}

static PyObject *getset(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"getset", 2, {"name", "value", "ttl"}};
    PyObject *bound[PY_PARAMETERS_MAX], *result = NULL;
    uint64_t ttl_ms;
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound) ||
        !py_milliseconds(bound[2], "ttl", &ttl_ms) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    struct py_bytes value;
    if (py_encode_value(call.pickle, bound[1], &value)) {
        result = swap(&call, &value, ttl_ms);
        py_bytes_release(&value);
    }
    py_call_end(&call);
    return result;
}

static PyObject *incrbyfloat(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"incrbyfloat", 1, {"name", "amount", "ttl"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    double amount = 1, sum;
    struct larder_incr_options options = {0};
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound) ||
        (bound[1] != Py_None && !PyArg_Parse(bound[1], "d", &amount)) ||
        !py_milliseconds(bound[2], "ttl", &options.ttl_ms) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    enum larder_status status = py_returned(
        larder_incr_float(call.cache, call.key.data, call.key.length, amount, &options, &sum));
    PyObject *result = status == LARDER_OK ? PyFloat_FromDouble(sum) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *delete_if_unchanged(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"delete_if_unchanged", 2, {"key", "token"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    if (!py_bind(&signature, args, count, keywords, bound))
        return NULL;

    uint64_t token = PyLong_AsUnsignedLongLong(bound[1]);
    struct py_call call;
    if (PyErr_Occurred() || !py_call_begin(&call, self, bound[0]))
        return NULL;

    PyObject *result = py_bool_or_raise(
        py_returned(larder_del_if(call.cache, call.key.data, call.key.length, token)));
    py_call_end(&call);
    return result;
}

static PyObject *expire(PyObject *self, PyObject *args)
{
    PyObject *key;
    long long ms;
    unsigned flags;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "OLI", &key, &ms, &flags) || !py_call_begin(&call, self, key))
        return NULL;

    PyObject *result = py_bool_or_raise(
        py_returned(larder_expire(call.cache, call.key.data, call.key.length, ms, flags)));
    py_call_end(&call);
    return result;
}

static PyMethodDef methods[] = {
    PY_METHOD("getrange", getrange, ", key, start, end",
              "Return a value's stored bytes from start to end, both included. -1 is the last."),
    PY_METHOD("getset", getset, ", name, value, ttl=None",
              "As set(), and return the old value or None, in one step."),
    PY_METHOD("incrbyfloat", incrbyfloat, ", name, amount=1.0, ttl=None",
              "As incr(), for a float. A stored int becomes a float."),
    PY_METHOD("delete_if_unchanged", delete_if_unchanged, ", key, token",
              "Remove a key only if it is unchanged since get_with_token() gave the token, and\n"
              "tell whether it was."),
    {"_expire", expire, METH_VARARGS, "Call larder_expire(), and tell whether it applied."},
    {0},
};

PyType_Spec py_strings_spec = PY_GROUP("Strings", methods);

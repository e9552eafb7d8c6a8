/* The methods that change a key. */
#include "native.h"

/* Every conditional write takes these arguments, in this order. */
static PyObject *put(enum larder_when when, PY_ARGUMENTS)
{
    static const struct py_signature signatures[] = {
        [LARDER_ALWAYS] = {"set", 2, {"key", "value", "ttl", "keep_ttl"}},
        [LARDER_IF_ABSENT] = {"add", 2, {"key", "value", "ttl"}},
        [LARDER_IF_PRESENT] = {"replace", 2, {"key", "value", "ttl", "keep_ttl"}},
        [LARDER_IF_UNCHANGED] = {"cas", 3, {"key", "value", "token", "ttl", "keep_ttl"}},
    };
    PyObject *bound[PY_PARAMETERS_MAX] = {0};
    if (!py_bind(&signatures[when], args, count, keywords, bound))
        return NULL;

    struct larder_put_options options = {.when = when};
    PyObject **rest = &bound[2];
    if (when == LARDER_IF_UNCHANGED) {
        options.token = PyLong_AsUnsignedLongLong(*rest++);
        if (PyErr_Occurred())
            return NULL;
    }
    int keep_ttl = rest[1] ? PyObject_IsTrue(rest[1]) : 0;
    struct py_call call;
    if (keep_ttl < 0 || !py_milliseconds(rest[0], "ttl", &options.ttl_ms) ||
        !py_call_begin(&call, self, bound[0]))
        return NULL;
    options.keep_ttl = keep_ttl;

    PyObject *result = NULL;
    struct py_bytes value;
    if (py_encode_value(call.pickle, bound[1], &value)) {
        options.flags = value.flags;
        if (value.length >= PY_LONG_COPY)
            py_release_gil();
        enum larder_status status = py_returned(larder_put(
            call.cache, call.key.data, call.key.length, value.data, value.length, &options));
        result = when == LARDER_ALWAYS ? py_none_or_raise(status) : py_bool_or_raise(status);
        py_bytes_release(&value);
    }
    py_call_end(&call);
    return result;
}

static PyObject *set(PY_ARGUMENTS)
{
    return put(LARDER_ALWAYS, self, args, count, keywords);
}

static PyObject *add(PY_ARGUMENTS)
{
    return put(LARDER_IF_ABSENT, self, args, count, keywords);
}

static PyObject *replace(PY_ARGUMENTS)
{
    return put(LARDER_IF_PRESENT, self, args, count, keywords);
}

static PyObject *cas(PY_ARGUMENTS)
{
    return put(LARDER_IF_UNCHANGED, self, args, count, keywords);
}

static PyObject *append(PyObject *self, PyObject *args)
{
    PyObject *key;
    const char *data;
    Py_ssize_t data_len;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "Oy#", &key, &data, &data_len) || !py_call_begin(&call, self, key))
        return NULL;

    /* An append copies the entire string, which may be long. */
    py_release_gil();
    size_t length;
    enum larder_status status = py_returned(
        larder_append(call.cache, call.key.data, call.key.length, data, (size_t)data_len, &length));
    PyObject *result = status == LARDER_OK ? PyLong_FromSize_t(length) : py_raise(status);
    py_call_end(&call);
    return result;
}

/* A delta of None is 1. Returns None for LARDER_MISS. */
static PyObject *count_by(PyObject *self, PyObject *key, PyObject *delta,
                          const struct larder_incr_options *options)
{
    int64_t step = delta == Py_None ? 1 : PyLong_AsLongLong(delta), sum;
    struct py_call call;
    if ((step == -1 && PyErr_Occurred()) || !py_call_begin(&call, self, key))
        return NULL;

    PyObject *result;
    enum larder_status status = py_returned(
        larder_incr_with(call.cache, call.key.data, call.key.length, step, options, &sum));
    if (status == LARDER_OK)
        result = PyLong_FromLongLong(sum);
    else
        result = status == LARDER_MISS ? Py_NewRef(Py_None) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *incr(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"incr", 1, {"key", "delta", "ttl"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    struct larder_incr_options options = {0};
    if (!py_bind(&signature, args, count, keywords, bound) ||
        !py_milliseconds(bound[2], "ttl", &options.ttl_ms))
        return NULL;
    return count_by(self, bound[0], bound[1], &options);
}

static PyObject *incr_int(PyObject *self, PyObject *args)
{
    static const struct larder_incr_options options = {.must_exist = true, .must_be_int = true};
    PyObject *key, *delta;
    return PyArg_ParseTuple(args, "OO", &key, &delta) ? count_by(self, key, delta, &options) : NULL;
}

static PyObject *touch(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"touch", 2, {"key", "ttl"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    uint64_t ttl_ms;
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound) ||
        !py_milliseconds(bound[1], "ttl", &ttl_ms) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    PyObject *result = py_bool_or_raise(
        py_returned(larder_touch(call.cache, call.key.data, call.key.length, ttl_ms)));
    py_call_end(&call);
    return result;
}

static PyObject *delete_key(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"delete", 1, {"key"}};
    return py_test_key(&signature, larder_del, self, args, count, keywords);
}

/* The comparison and the delete are two steps, so a write just between them is removed too. */
static PyObject *delete_if_equal(PyObject *self, PyObject *args)
{
    PyObject *key;
    const char *expected;
    Py_ssize_t length;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "Oy#", &key, &expected, &length) ||
        !py_call_begin(&call, self, key))
        return NULL;

    PyObject *result;
    char *found = PyMem_Malloc((size_t)length);
    if (found) {
        struct larder_item item;
        enum larder_status status =
            larder_peek(call.cache, call.key.data, call.key.length, found, (size_t)length, &item);
        bool equal = status == LARDER_OK && item.length == (size_t)length &&
                     memcmp(found, expected, item.length) == 0;
        status = equal ? larder_del(call.cache, call.key.data, call.key.length) : LARDER_CHANGED;
        result = py_bool_or_raise(py_returned(status));
    } else {
        result = PyErr_NoMemory();
    }
    PyMem_Free(found);
    py_call_end(&call);
    return result;
}

static PyObject *delete_prefix(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"delete_prefix", 1, {"prefix"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    uint64_t removed;
    py_release_gil();
    enum larder_status status =
        py_returned(larder_del_prefix(call.cache, call.key.data, call.key.length, &removed));
    PyObject *result =
        status == LARDER_OK ? PyLong_FromUnsignedLongLong(removed) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyMethodDef methods[] = {
    PY_METHOD("set", set, ", key, value, ttl=None, keep_ttl=False",
              "Store a value for ttl seconds, or with no expiry.\n\n"
              "With keep_ttl, a key that has a value keeps its deadline."),
    PY_METHOD("add", add, ", key, value, ttl=None",
              "Store a value only if the key is absent, and tell whether it was."),
    PY_METHOD("replace", replace, ", key, value, ttl=None, keep_ttl=False",
              "Store a value only if the key has one, and tell whether it had."),
    PY_METHOD("cas", cas, ", key, value, token, ttl=None, keep_ttl=False",
              "Store a value only if the key is unchanged since get_with_token() gave the token,\n"
              "and tell whether it was."),
    PY_METHOD("incr", incr, ", key, delta=1, ttl=None",
              "Add to a 64-bit integer, and return the sum.\n\n"
              "A missing key counts as 0, and only then does ttl apply."),
    PY_METHOD("touch", touch, ", key, ttl",
              "Give a key a new lifetime, or None for no expiry. Tell whether it was there."),
    PY_METHOD("delete", delete_key, ", key", "Remove a key, and tell whether it was there."),
    PY_METHOD("delete_prefix", delete_prefix, ", prefix",
              "Remove the keys that start with prefix, and return how many. Scans the cache."),
    {"_delete_if_equal", delete_if_equal, METH_VARARGS, "Remove a key that holds these bytes."},
    {"_append", append, METH_VARARGS, "Add bytes to a string, and return its length."},
    {"_incr_int", incr_int, METH_VARARGS, "Add to a stored int. Return None if the key is absent."},
    {0},
};

PyType_Spec py_writes_spec = PY_GROUP("Writes", methods);

/* The calls of larder/link.h that NearCache is built on. Values are bytes, as on the server. */
#include "native.h"

/* A cache that cannot be read holds no copy, so any failure of the library's is a miss. */
static PyObject *copy_or_ticket(struct py_call *call, uint32_t database)
{
    char stack[PY_STACK_VALUE];
    PyObject *heap = NULL, *result;
    struct larder_buffer buffer = {
        .bytes = stack, .size = sizeof stack, .allocate = py_allocate, .arg = &heap};
    struct larder_ticket ticket;
    const struct larder_read_options options = {
        .mode = LARDER_AS_NEAR_GET, .database = database, .ticket = &ticket};
    struct larder_item item;
    enum larder_status status = py_returned(
        larder_read_into(call->cache, call->key.data, call->key.length, &buffer, &options, &item));

    if (status == LARDER_OK && heap && item.length == buffer.size)
        return heap;
    if (status == LARDER_OK)
        result = PyBytes_FromStringAndSize(buffer.bytes, (Py_ssize_t)item.length);
    else if (PyErr_Occurred())
        result = NULL;
    else if (ticket.token)
        result =
            Py_BuildValue("KK", (unsigned long long)ticket.token, (unsigned long long)ticket.taken);
    else
        result = Py_NewRef(Py_None);
    Py_XDECREF(heap);
    return result;
}

static PyObject *near_get(PY_ARGUMENTS)
{
    static const struct py_signature signature = {"_near_get", 2, {"key", "database"}};
    PyObject *bound[PY_PARAMETERS_MAX];
    struct py_call call;
    if (!py_bind(&signature, args, count, keywords, bound))
        return NULL;

    unsigned long database = PyLong_AsUnsignedLong(bound[1]);
    if (PyErr_Occurred() || !py_call_begin(&call, self, bound[0]))
        return NULL;

    PyObject *result = copy_or_ticket(&call, (uint32_t)database);
    py_call_end(&call);
    return result;
}

static PyObject *near_fill(PyObject *self, PyObject *args)
{
    PyObject *key;
    const char *value;
    Py_ssize_t length;
    long long pttl;
    unsigned long long token, taken;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "O(KK)z#L", &key, &token, &taken, &value, &length, &pttl) ||
        !py_call_begin(&call, self, key))
        return NULL;

    struct larder_ticket ticket = {.token = token, .taken = taken};
    if (length >= PY_LONG_COPY)
        py_release_gil();
    py_returned(larder_near_fill(call.cache, call.key.data, call.key.length, value, (size_t)length,
                                 pttl, &ticket));
    py_call_end(&call);
    return Py_NewRef(Py_None);
}

/* Ignores failures: whatever stops this call from reaching the cache also stops reads. */
static PyObject *invalidate(PyObject *self, PyObject *key)
{
    struct py_call call;
    if (!py_call_begin(&call, self, key))
        return NULL;

    py_returned(larder_invalidate(call.cache, call.key.data, call.key.length));
    py_call_end(&call);
    return Py_NewRef(Py_None);
}

static PyObject *describe(const struct larder_link *link)
{
    const struct larder_upstream *upstream = &link->upstream;
    if (link->state == LARDER_LINK_NONE)
        return Py_NewRef(Py_None);

    PyObject *prefixes = PyList_New(upstream->prefix_count);
    for (uint32_t i = 0; prefixes && i < upstream->prefix_count; i++) {
        PyObject *prefix = PyBytes_FromString(upstream->prefixes[i]);
        if (!prefix || PyList_SetItem(prefixes, i, prefix) != 0)
            Py_CLEAR(prefixes);
    }
    return Py_BuildValue(
        "{sN sN sI sN sd si}", "up", PyBool_FromLong(link->state == LARDER_LINK_UP), "upstream",
        PyUnicode_DecodeFSDefault(upstream->name), "database", upstream->database, "prefixes",
        prefixes, "max_stale", (double)upstream->bound_ms / 1000, "follower", (int)link->follower);
}

static PyObject *link_state(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct larder_link link;
    struct py_call call;
    if (!py_call_begin(&call, self, NULL))
        return NULL;

    enum larder_status status = py_returned(larder_link(call.cache, &link));
    py_call_end(&call);
    return status == LARDER_OK ? describe(&link) : py_raise(status);
}

static PyMethodDef methods[] = {
    PY_METHOD("_near_get", near_get, ", key, database",
              "Return the local copy, or a ticket to cache one, or None."),
    {"_near_fill", near_fill, METH_VARARGS, "End a ticket, caching the value unless it is None."},
    {"_invalidate", invalidate, METH_O, "Drop a key's local copy."},
    {"link", link_state, METH_NOARGS, "Describe what the cache follows, or return None."},
    {0},
};

PyType_Spec py_near_spec = PY_GROUP("Near", methods);

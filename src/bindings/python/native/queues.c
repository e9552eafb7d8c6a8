/* The call of larder/queues.h, beneath _queues.py. */
#include "native.h"

/* Borrows from a tuple of bytes. Free the result with PyMem_Free(). */
static struct larder_member *read_keys(PyObject *names)
{
    Py_ssize_t count = PyTuple_Size(names);
    struct larder_member *keys = PyMem_Calloc((size_t)count, sizeof *keys);
    if (!keys)
        PyErr_NoMemory();

    for (Py_ssize_t i = 0; keys && i < count; i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        if (!PyBytes_Check(name)) {
            PyErr_Format(PyExc_TypeError, "a key must be str or bytes, not %R", Py_TYPE(name));
            PyMem_Free(keys);
            return NULL;
        }
        keys[i].bytes = PyBytes_AsString(name);
        keys[i].length = (size_t)PyBytes_Size(name);
    }
    return keys;
}

static PyObject *pop(struct larder *cache, PyObject *names, const struct larder_member *keys,
                     const struct larder_pop_options *options)
{
    PyObject *result;
    size_t which;
    struct larder_members got = {0};
    enum larder_status status =
        py_returned(larder_bpop(cache, keys, (size_t)PyTuple_Size(names), options, &which, &got));
    if (status == LARDER_OK) {
        bool scored = options->from == LARDER_POP_MIN || options->from == LARDER_POP_MAX;
        result = Py_BuildValue(scored ? "Oy#d" : "Oy#", PyTuple_GetItem(names, (Py_ssize_t)which),
                               got.at->bytes, (Py_ssize_t)got.at->length, got.at->score);
    } else {
        result = status == LARDER_MISS ? py_pending(options->wait) : py_raise(status);
    }
    larder_members_free(&got);
    return result;
}

static PyObject *bpop(PyObject *self, PyObject *args)
{
    PyObject *names;
    int from;
    struct py_wait wait;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "O!iO&", &PyTuple_Type, &names, &from, py_read_wait, &wait) ||
        !py_call_begin(&call, self, NULL))
        return NULL;

    const struct larder_pop_options options = {.from = (enum larder_pop)from, .wait = wait.given};
    struct larder_member *keys = read_keys(names);
    PyObject *result = keys ? pop(call.cache, names, keys, &options) : NULL;
    PyMem_Free(keys);
    py_call_end(&call);
    return result;
}

static PyMethodDef methods[] = {
    {"_bpop", bpop, METH_VARARGS, "A step that returns a key, its member, and any score."},
    {0},
};

PyType_Spec py_queues_spec = PY_GROUP("Queues", methods);

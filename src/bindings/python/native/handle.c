/* Handle owns one struct larder. Base, from which Cache derives, refers to a Handle. */
#include "native.h"

static void free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* Converts a size that is "off", or 0, to UINT64_MAX. */
static int size_or_off(PyObject *size, void *bytes)
{
    bool off = PyUnicode_Check(size) && PyUnicode_CompareWithASCIIString(size, "off") == 0;
    if (!off && !py_size(size, bytes))
        return false;
    if (!*(uint64_t *)bytes)
        *(uint64_t *)bytes = UINT64_MAX;
    return true;
}

static PyObject *handle_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"name",   "creation",    "read_only",      "size",
                            "policy", "events_size", "compress_above", "owner",
                            "mode",   "disk",        "disk_size",      NULL};
    struct larder_options options = {0};
    PyObject *path;
    int creation, read_only;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "Oip|$O&zO&O&zIyO&:Cache", names, &path,
                                     &creation, &read_only, py_size, &options.size, &options.policy,
                                     py_size, &options.events_size, py_size,
                                     &options.compress_above, &options.owner, &options.mode,
                                     &options.disk, size_or_off, &options.disk_size))
        return NULL;
    options.creation = (enum larder_creation)creation;
    options.read_only = read_only;
    const char *name = NULL;
    if (path != Py_None && !PyArg_Parse(path, "y", &name))
        return NULL;

    struct py_handle *handle = (struct py_handle *)PyType_GenericAlloc(type, 0);
    if (!handle || !py_pickle_import(&handle->pickle)) {
        Py_XDECREF((PyObject *)handle);
        return NULL;
    }
    py_release_gil();
    enum larder_status status = py_returned(larder_open(name, &options, &handle->cache));
    if (status == LARDER_OK)
        return (PyObject *)handle;
    py_raise(status);
    Py_DECREF(handle);
    return NULL;
}

static void handle_dealloc(PyObject *self)
{
    struct py_handle *handle = (struct py_handle *)self;
    larder_close(handle->cache);
    py_returned(LARDER_OK);
    if (handle->parent)
        Py_DECREF(handle->parent);
    else
        py_pickle_release(&handle->pickle);
    free_instance(self);
}

PyType_Spec py_handle_spec = {
    .name = "larder._native.Handle",
    .basicsize = sizeof(struct py_handle),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, handle_new}, {Py_tp_dealloc, handle_dealloc}, {0}},
};

static PyObject *base_use(PyObject *self, PyObject *handle)
{
    /* Each interpreter has its own Handle type, so recognise one by its dealloc function. */
    if (handle != Py_None && PyType_GetSlot(Py_TYPE(handle), Py_tp_dealloc) != handle_dealloc)
        return PyErr_Format(PyExc_TypeError, "expected a Handle or None, not %R", Py_TYPE(handle));

    struct py_base *base = (struct py_base *)self;
    PyObject *former;
    PY_LOCK(self);
    former = base->handle;
    base->handle = handle == Py_None ? NULL : Py_NewRef(handle);
    PY_UNLOCK();
    Py_XDECREF(former);
    return Py_NewRef(Py_None);
}

static PyObject *base_raise_closed(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none))
{
    return PyErr_Format(PyExc_ValueError, "this Cache is closed: open another");
}

void py_base_dealloc(PyObject *self)
{
    Py_XDECREF(((struct py_base *)self)->handle);
    free_instance(self);
}

static PyMethodDef base_methods[] = {
    {"_use", base_use, METH_O, "Send later calls to this handle. Those under way keep theirs."},
    {"_raise_closed", base_raise_closed, METH_NOARGS, "Raise the error of a call with no handle."},
    {"_sleep", py_sleep, METH_VARARGS, "Sleep on a step's wait, for at most a timeout."},
    {0},
};

PyType_Spec py_base_spec = {
    .name = "larder._native.Base",
    .basicsize = sizeof(struct py_base),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_methods, base_methods}, {Py_tp_dealloc, py_base_dealloc}, {0}},
};

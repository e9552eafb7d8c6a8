/* The module: its classes, constants and functions. */
#include "native.h"

static PyType_Spec *const groups[] = {&py_reads_spec, &py_writes_spec, &py_admin_spec,
                                      &py_collections_spec, &py_near_spec};

static PyObject *folder(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return PyUnicode_DecodeFSDefault(larder_folder());
}

static PyObject *remove_cache(PyObject *Py_UNUSED(module), PyObject *name)
{
    PyObject *encoded;
    if (!PyUnicode_FSConverter(name, &encoded))
        return NULL;

    const char *text = PyBytes_AsString(encoded);
    py_release_gil();
    PyObject *result = py_none_or_raise(py_returned(larder_remove(text)));
    Py_DECREF(encoded);
    return result;
}

static PyObject *check_ttl(PyObject *Py_UNUSED(module), PyObject *ttl)
{
    uint64_t ms;
    return py_milliseconds(ttl, "ttl", &ms) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"folder", folder, METH_NOARGS, "Return where named caches are."},
    {"remove", remove_cache, METH_O, "Remove a cache by name or path."},
    {"check_ttl", check_ttl, METH_O, "Raise what a write with this ttl would."},
    {"join_key", (PyCFunction)(void (*)(void))py_join_key, METH_FASTCALL,
     "Return the arguments joined by colons, or None if memcached could refuse that as a key."},
    {0},
};

/* Returns a reference that is never dropped: the module is never unloaded. */
static PyTypeObject *add_class(PyObject *module, PyType_Spec *spec, PyTypeObject *base)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool add_classes(PyObject *module)
{
    py_handle_type = add_class(module, &py_handle_spec, NULL);
    PyTypeObject *base = py_handle_type ? add_class(module, &py_base_spec, NULL) : NULL;
    if (!base)
        return false;
    for (size_t i = 0; i < sizeof groups / sizeof(PyType_Spec *); i++)
        if (!add_class(module, groups[i], base))
            return false;
    return true;
}

static bool add_constants(PyObject *module)
{
    return PyModule_AddStringConstant(module, "VERSION", larder_version()) == 0 &&
           PyModule_AddStringConstant(module, "FILE_PREFIX", LARDER_FILE_PREFIX) == 0 &&
           PyModule_AddIntConstant(module, "KEY_MAX", LARDER_KEY_MAX) == 0 &&
           PyModule_AddIntConstant(module, "OK", LARDER_OK) == 0 &&
           PyModule_AddIntConstant(module, "MISS", LARDER_MISS) == 0 &&
           PyModule_AddIntConstant(module, "EXISTS", LARDER_EXISTS) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT,
        .m_name = "larder._native",
        .m_size = -1,
        .m_methods = functions,
    };
    larder_before_sleeping(py_release_gil);

    PyObject *module = PyModule_Create(&definition);
    if (module && !(py_values_init() && add_classes(module) && add_constants(module)))
        Py_CLEAR(module);
    return module;
}

/* The module: its classes, constants and functions. */
#include "native.h"

static PyType_Spec *const groups[] = {
    &py_reads_spec, &py_writes_spec, &py_admin_spec,   &py_collections_spec, &py_near_spec,
    &py_locks_spec, &py_queues_spec, &py_strings_spec, &py_transactions_spec};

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

static PyObject *parse_size(PyObject *Py_UNUSED(module), PyObject *size)
{
    uint64_t bytes;
    return py_size(size, &bytes) ? PyLong_FromUnsignedLongLong(bytes) : NULL;
}

static PyMethodDef functions[] = {
    {"parse_size", parse_size, METH_O, "Return a size in bytes. None gives 0."},
    {"folder", folder, METH_NOARGS, "Return where named caches are."},
    {"remove", remove_cache, METH_O, "Remove a cache by name or path."},
    {"check_ttl", check_ttl, METH_O, "Raise what a write with this ttl would."},
    {"pause", py_pause, METH_O, "Return the seconds of a timer that stands in for a sleep."},
    {"join_key", (PyCFunction)(void (*)(void))py_join_key, METH_FASTCALL,
     "Return the arguments joined by colons, or None if memcached could refuse that as a key."},
    {0},
};

/* Returns a reference borrowed from the module. */
static PyObject *add_class(PyObject *module, PyType_Spec *spec, PyObject *base)
{
    PyObject *type = PyType_FromSpecWithBases(spec, base);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added ? type : NULL;
}

static bool add_classes(PyObject *module)
{
    if (!add_class(module, &py_handle_spec, NULL))
        return false;
    PyObject *base = add_class(module, &py_base_spec, NULL);
    if (!base || !add_class(module, &py_fetch_spec, base) ||
        !add_class(module, &py_subscription_spec, base))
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
           PyModule_AddIntConstant(module, "SIZE_DEFAULT", LARDER_SIZE_DEFAULT) == 0 &&
           PyModule_AddIntConstant(module, "DISK_SIZE_DEFAULT", LARDER_DISK_SIZE_DEFAULT) == 0 &&
           PyModule_AddIntConstant(module, "CREATE_IF_MISSING", LARDER_CREATE_IF_MISSING) == 0 &&
           PyModule_AddIntConstant(module, "CREATE_NEVER", LARDER_CREATE_NEVER) == 0 &&
           PyModule_AddIntConstant(module, "CREATE_ON_WRITE", LARDER_CREATE_ON_WRITE) == 0 &&
           PyModule_AddIntConstant(module, "OK", LARDER_OK) == 0 &&
           PyModule_AddIntConstant(module, "MISS", LARDER_MISS) == 0 &&
           PyModule_AddIntConstant(module, "EXISTS", LARDER_EXISTS) == 0;
}

static int fill_module(PyObject *module)
{
    larder_before_sleeping(py_release_gil);
    return add_classes(module) && add_constants(module) ? 0 : -1;
}

/* The stable ABI has these from 3.12 on. Older headers lack them, and older versions refuse them.
 */
#define MULTIPLE_INTERPRETERS_SLOT 3
#define PER_INTERPRETER_GIL_SUPPORTED ((void *)2)

static PyModuleDef_Slot slots[] = {
    {MULTIPLE_INTERPRETERS_SLOT, PER_INTERPRETER_GIL_SUPPORTED},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {Py_mod_exec, fill_module},
    {0},
};

#define DEFINITION(first_slot)                                                                     \
    {                                                                                              \
        PyModuleDef_HEAD_INIT, .m_name = "larder._native", .m_methods = functions,                 \
                               .m_slots = (first_slot)                                             \
    }

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef current = DEFINITION(slots), before_3_12 = DEFINITION(slots + 1);
    return PyModuleDef_Init(strverscmp(Py_GetVersion(), "3.12") < 0 ? &before_3_12 : &current);
}

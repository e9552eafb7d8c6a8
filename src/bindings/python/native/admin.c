/* The methods on a cache as a whole. */
#include "native.h"

#define STAT_FORMAT(name, kind, help) "sK"
#define STAT_PAIR(name, kind, help) , #name, (unsigned long long)now.name

static PyObject *stats(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct py_call call;
    if (!py_call_begin(&call, self, NULL))
        return NULL;

    struct larder_stats now;
    py_release_gil();
    enum larder_status status = py_returned(larder_stats(call.cache, &now));
    PyObject *result =
        status == LARDER_OK
            ? Py_BuildValue("{" LARDER_STATS(STAT_FORMAT) "}" LARDER_STATS(STAT_PAIR))
            : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *number_or_none(uint64_t number)
{
    return number ? PyLong_FromUnsignedLongLong(number) : Py_NewRef(Py_None);
}

static PyObject *describe(const struct larder_info *info)
{
#define NUMBER(name) #name, (unsigned long long)info->name
#define PENDING(name) #name, number_or_none(info->name)
    return Py_BuildValue(
        "{sN ss sK sK sK sK sK sK sK sK sK sK sK sN sN sz sz}", "path",
        info->path ? PyUnicode_DecodeFSDefault(info->path) : Py_NewRef(Py_None), "policy",
        info->policy, NUMBER(size), NUMBER(size_min), NUMBER(size_max), NUMBER(file_bytes),
        NUMBER(value_max), NUMBER(events_size), NUMBER(compress_above), NUMBER(created),
        NUMBER(uid), NUMBER(gid), NUMBER(mode), PENDING(pending_size), PENDING(pending_events_size),
        "pending_policy", info->pending_policy, "pending_reason", info->pending_reason);
#undef PENDING
#undef NUMBER
}

static PyObject *info(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct py_call call;
    if (!py_call_begin(&call, self, NULL))
        return NULL;

    struct larder_info now;
    enum larder_status status = py_returned(larder_info(call.cache, &now));
    PyObject *result = status == LARDER_OK ? describe(&now) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *clear(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct py_call call;
    if (!py_call_begin(&call, self, NULL))
        return NULL;

    py_release_gil();
    PyObject *result = py_none_or_raise(py_returned(larder_clear(call.cache)));
    py_call_end(&call);
    return result;
}

static PyMethodDef methods[] = {
    {"stats", stats, METH_NOARGS, "Return the counters and gauges of all processes, by name."},
    {"info", info, METH_NOARGS, "Return the cache's settings and limits, by name."},
    {"clear", clear, METH_NOARGS, "Remove every key in one step."},
    {0},
};

PyType_Spec py_admin_spec = PY_GROUP("Admin", methods);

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

static PyObject *path_or_none(const char *path)
{
    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

static PyObject *describe(const struct larder_info *info, const struct larder_disk *disk)
{
#define NUMBER(name) #name, (unsigned long long)info->name
#define PENDING(name) #name, number_or_none(info->name)
    return Py_BuildValue(
        "{sN ss sK sK sK sK sK sK sK sK sK sK sK sN sN sz sz sN sK sz sN sN}", "path",
        path_or_none(info->path), "policy", info->policy, NUMBER(size), NUMBER(size_min),
        NUMBER(size_max), NUMBER(file_bytes), NUMBER(value_max), NUMBER(events_size),
        NUMBER(compress_above), NUMBER(created), NUMBER(uid), NUMBER(gid), NUMBER(mode),
        PENDING(pending_size), PENDING(pending_events_size), "pending_policy", info->pending_policy,
        "pending_reason", info->pending_reason, "disk",
        path_or_none(disk->size ? disk->path : NULL), "disk_size", (unsigned long long)disk->size,
        "disk_problem", disk->problem, "pending_disk", PyBool_FromLong(info->pending_disk),
        "pending_disk_size",
        info->pending_disk_size == UINT64_MAX ? PyLong_FromLong(0)
                                              : number_or_none(info->pending_disk_size));
#undef PENDING
#undef NUMBER
}

static PyObject *info(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct py_call call;
    if (!py_call_begin(&call, self, NULL))
        return NULL;

    struct larder_info now;
    struct larder_disk disk;
    enum larder_status status = py_returned(larder_info(call.cache, &now));
    if (status == LARDER_OK)
        status = py_returned(larder_disk_info(call.cache, &disk));
    PyObject *result = status == LARDER_OK ? describe(&now, &disk) : py_raise(status);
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

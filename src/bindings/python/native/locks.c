/* The calls of larder/locks.h, beneath _locks.py. */
#include "native.h"

static PyObject *lock(PyObject *self, PyObject *args)
{
    PyObject *name, *timeout;
    struct py_wait wait;
    struct larder_lock_options options = {0};
    struct py_call call;
    if (!PyArg_ParseTuple(args, "OOO&", &name, &timeout, py_read_wait, &wait) ||
        !py_milliseconds(timeout, "timeout", &options.ttl_ms) || !py_call_begin(&call, self, name))
        return NULL;
    options.wait = wait.given;

    PyObject *result;
    uint64_t fence;
    enum larder_status status =
        py_returned(larder_lock(call.cache, call.key.data, call.key.length, &options, &fence));
    if (status == LARDER_OK)
        result = PyLong_FromUnsignedLongLong(fence);
    else
        result = status == LARDER_EXISTS ? py_pending(wait.given) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyObject *unlock(PyObject *self, PyObject *args)
{
    PyObject *name;
    unsigned long long fence;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "OK", &name, &fence) || !py_call_begin(&call, self, name))
        return NULL;

    PyObject *result = py_none_or_raise(
        py_returned(larder_unlock(call.cache, call.key.data, call.key.length, fence)));
    py_call_end(&call);
    return result;
}

static PyObject *extend_lock(PyObject *self, PyObject *args)
{
    PyObject *name, *time;
    unsigned long long fence;
    int add;
    uint64_t ttl_ms;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "OKOp", &name, &fence, &time, &add) ||
        !py_milliseconds(time, "additional_time", &ttl_ms) || !py_call_begin(&call, self, name))
        return NULL;

    /* Adding infinity, which is 0 here, ends the lifetime. */
    PyObject *result = py_none_or_raise(py_returned(larder_extend_lock(
        call.cache, call.key.data, call.key.length, fence, ttl_ms, add && ttl_ms)));
    py_call_end(&call);
    return result;
}

static PyObject *lock_holder(PyObject *self, PyObject *name)
{
    struct py_call call;
    if (!py_call_begin(&call, self, name))
        return NULL;

    PyObject *result;
    struct larder_holder holder;
    enum larder_status status =
        py_returned(larder_lock_holder(call.cache, call.key.data, call.key.length, &holder));
    if (status == LARDER_OK)
        result = Py_BuildValue("KN", (unsigned long long)holder.fence, PyBool_FromLong(holder.own));
    else
        result = status == LARDER_MISS ? Py_NewRef(Py_None) : py_raise(status);
    py_call_end(&call);
    return result;
}

static double seconds(uint64_t ms)
{
    return ms == UINT64_MAX ? INFINITY : (double)ms / 1000;
}

static PyObject *describe(const struct larder_verdict *verdict)
{
    return Py_BuildValue("NKdd", PyBool_FromLong(verdict->allowed),
                         (unsigned long long)verdict->remaining, seconds(verdict->retry_after_ms),
                         seconds(verdict->refill_ms));
}

static PyObject *rate_limit(PyObject *self, PyObject *args)
{
    PyObject *key, *period;
    long long limit, cost;
    uint64_t period_ms;
    if (!PyArg_ParseTuple(args, "OLOL", &key, &limit, &period, &cost) ||
        !py_milliseconds(period, "period", &period_ms))
        return NULL;
    if (limit < 0 || cost < 0)
        return PyErr_Format(PyExc_ValueError, "limit and cost must be 0 or more, not %lld and %lld",
                            limit, cost);
    if (!period_ms)
        return PyErr_Format(PyExc_ValueError, "period must be a finite time, not %R", period);

    struct py_call call;
    if (!py_call_begin(&call, self, key))
        return NULL;

    struct larder_verdict verdict;
    enum larder_status status =
        py_returned(larder_rate_limit(call.cache, call.key.data, call.key.length, (uint64_t)limit,
                                      period_ms, (uint64_t)cost, &verdict));
    PyObject *result = status == LARDER_OK ? describe(&verdict) : py_raise(status);
    py_call_end(&call);
    return result;
}

static PyMethodDef methods[] = {
    {"_lock", lock, METH_VARARGS, "A step that takes a lock, and returns its fence."},
    {"_unlock", unlock, METH_VARARGS, "Release the lock that has this fence."},
    {"_extend_lock", extend_lock, METH_VARARGS, "Add to a lock's lifetime, or replace it."},
    {"_lock_holder", lock_holder, METH_O,
     "Return the holder's fence and whether it is this process, or None."},
    {"_rate_limit", rate_limit, METH_VARARGS, "Return the fields of a Verdict."},
    {0},
};

PyType_Spec py_locks_spec = PY_GROUP("Locks", methods);

/*
 * Fetch: one struct larder_fetch_state, with its cache and key. The library decides who computes
 * and who waits. Python does the sleeping and the computing, between the calls here.
 */
#include "native.h"

#include <urcu/uatomic.h>

struct fetch {
    struct py_base base; /* Its own reference, so it can end after the Cache is closed. */
    PyObject *key;
    struct fetch *outer; /* Keeps state.outer allocated. */
    bool ended;          /* Other threads' fetches read it. */
    int rejections;
    uint64_t ttl_ms;
    struct larder_lease_options options;
    struct larder_fetch_state state;
};

/* 0 does not mean "no limit" in the lease's options, so infinity becomes INT64_MAX. */
static bool read_limit(PyObject *duration, const char *name, uint64_t *ms)
{
    if (!py_milliseconds(duration, name, ms))
        return false;
    if (duration != Py_None && !*ms)
        *ms = INT64_MAX;
    return true;
}

/*
 * Skips fetches that have ended, or tasks that outlive their parents would keep an ever longer
 * chain alive.
 */
static void nest_in(struct fetch *fetch, struct fetch *outer)
{
    while (outer && uatomic_read(&outer->ended))
        outer = outer->outer;
    fetch->outer = (struct fetch *)Py_XNewRef((PyObject *)outer);
    fetch->state.outer = outer ? &outer->state : NULL;
}

static PyObject *fetch_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *cache, *key, *ttl, *stale, *lease, *outer;
    int cooperative;
    if (!PyArg_ParseTuple(args, "O!OOOOOp:Fetch", PyType_GetSlot(type, Py_tp_base), &cache, &key,
                          &ttl, &stale, &lease, &outer, &cooperative))
        return NULL;
    if (outer != Py_None && !Py_IS_TYPE(outer, type))
        return PyErr_Format(PyExc_TypeError, "expected a Fetch or None, not %R", Py_TYPE(outer));

    struct fetch *fetch = (struct fetch *)PyType_GenericAlloc(type, 0);
    struct py_call call;
    if (!fetch || !py_milliseconds(ttl, "ttl", &fetch->ttl_ms) ||
        !read_limit(stale, "stale", &fetch->options.stale_ms) ||
        !read_limit(lease, "lease", &fetch->options.lease_ms) ||
        !py_call_begin(&call, cache, key)) {
        Py_XDECREF((PyObject *)fetch);
        return NULL;
    }
    fetch->base.handle = Py_NewRef(call.handle);
    py_call_end(&call);
    fetch->key = Py_NewRef(key);
    fetch->state.cooperative = cooperative;
    nest_in(fetch, outer == Py_None ? NULL : (struct fetch *)outer);
    return (PyObject *)fetch;
}

static void fetch_dealloc(PyObject *self)
{
    struct fetch *fetch = (struct fetch *)self;
    Py_XDECREF(fetch->key);
    Py_XDECREF((PyObject *)fetch->outer);
    py_base_dealloc(self);
}

static PyObject *step(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct fetch *fetch = (struct fetch *)self;
    const struct larder_read_options options = {
        .mode = LARDER_AS_FETCH_STEP, .fetch = &fetch->state, .lease = &fetch->options};
    struct py_read read;
    PyObject *value = py_read_value(self, fetch->key, &options, &read, Py_None);
    if (value && read.status == LARDER_EXISTS) {
        Py_DECREF(value);
        value = py_pending(&fetch->state.wait);
    }
    return value ? Py_BuildValue("iN", (int)read.status, value) : NULL;
}

static PyObject *reject(PyObject *self, PyObject *Py_UNUSED(none))
{
    struct fetch *fetch = (struct fetch *)self;
    larder_fetch_reject(&fetch->state);
    return PyLong_FromLong(++fetch->rejections);
}

static PyObject *store(PyObject *self, PyObject *object)
{
    struct fetch *fetch = (struct fetch *)self;
    struct py_call call;
    if (!py_call_begin(&call, self, fetch->key))
        return NULL;

    PyObject *result = NULL;
    struct py_bytes value;
    if (py_encode_value(call.pickle, object, &value)) {
        struct larder_put_options options = {.flags = value.flags, .ttl_ms = fetch->ttl_ms};
        if (value.length >= PY_LONG_COPY)
            py_release_gil();
        result = py_bool_or_raise(
            py_returned(larder_fetch_store(call.cache, call.key.data, call.key.length, value.data,
                                           value.length, &options, &fetch->state)));
        uatomic_set(&fetch->ended, true);
        py_bytes_release(&value);
    }
    py_call_end(&call);
    return result;
}

static PyObject *give_up(PyObject *self, PyObject *failed)
{
    struct fetch *fetch = (struct fetch *)self;
    struct py_call call;
    if (!py_call_begin(&call, self, fetch->key))
        return NULL;

    if (failed == Py_True)
        larder_fetch_fail(call.cache, call.key.data, call.key.length, &fetch->state);
    else
        larder_fetch_cancel(call.cache, call.key.data, call.key.length, &fetch->state);
    py_returned(LARDER_OK);
    uatomic_set(&fetch->ended, true);
    py_call_end(&call);
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"step", step, METH_NOARGS,
     "Return (OK, value), (EXISTS, a wait to sleep on), or (MISS, None) to compute."},
    {"reject", reject, METH_NOARGS,
     "Treat the value just found as missing. Return the number of rejections so far."},
    {"store", store, METH_O, "Offer the result, and tell whether it was stored."},
    {"give_up", give_up, METH_O, "End any lease that is left, as failed or as only interrupted."},
    {0},
};

PyType_Spec py_fetch_spec = {
    .name = "larder._native.Fetch",
    .basicsize = sizeof(struct fetch),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, fetch_new}, {Py_tp_dealloc, fetch_dealloc}, {Py_tp_methods, methods}, {0}},
};

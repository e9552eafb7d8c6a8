/* Subscription: one struct larder_subscription, beneath _events.py. */
#include "native.h"

#include <urcu/uatomic.h>

struct subscription {
    struct py_base base; /* Its own reference, as it must end before the handle does. */
    struct larder_subscription *events;
    int stepping; /* The library allows one thread at a time. */
};

static PyObject *subscription_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *cache;
    long long cursor;
    int passive;
    if (!PyArg_ParseTuple(args, "O!Lp:Subscription", PyType_GetSlot(type, Py_tp_base), &cache,
                          &cursor, &passive))
        return NULL;
    if (cursor < 0)
        return PyErr_Format(PyExc_ValueError, "cursor must be 0 or an event's, not %lld", cursor);

    struct subscription *self = (struct subscription *)PyType_GenericAlloc(type, 0);
    struct py_call call;
    if (!self || !py_call_begin(&call, cache, NULL)) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    self->base.handle = Py_NewRef(call.handle);

    const struct larder_subscribe_options options = {.cursor = (uint64_t)cursor,
                                                     .passive = passive};
    enum larder_status status = py_returned(larder_subscribe(call.cache, &options, &self->events));
    if (status != LARDER_OK) {
        py_raise(status);
        Py_CLEAR(self);
    }
    py_call_end(&call);
    return (PyObject *)self;
}

static void subscription_dealloc(PyObject *self)
{
    larder_unsubscribe(((struct subscription *)self)->events);
    py_base_dealloc(self);
}

static PyObject *next_event(struct larder_subscription *events, struct larder_wait *wait)
{
    /* After a sleep, the step may have to search the whole cache for expired keys. */
    if (wait && wait->pause_us)
        py_release_gil();

    struct larder_event event;
    enum larder_status status = py_returned(wait ? larder_event_step(events, wait, &event)
                                                 : larder_next_event(events, 0, &event));
    if (status != LARDER_OK)
        return status == LARDER_MISS ? py_pending(wait) : py_raise(status);
    return Py_BuildValue("iy#KiKK", (int)event.kind, event.key_len ? event.key : "",
                         (Py_ssize_t)event.key_len, (unsigned long long)event.cursor,
                         (int)event.type, (unsigned long long)event.time_ms,
                         (unsigned long long)event.lost);
}

/* It takes the Cache only to fail once that is closed. */
static PyObject *step(PyObject *self, PyObject *args)
{
    struct subscription *subscription = (struct subscription *)self;
    PyObject *cache, *result = NULL;
    struct py_wait wait;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "O!O&", PyType_GetSlot(Py_TYPE(self), Py_tp_base), &cache,
                          py_read_wait, &wait) ||
        !py_call_begin(&call, cache, NULL))
        return NULL;

    if (uatomic_xchg(&subscription->stepping, true)) {
        PyErr_SetString(PyExc_RuntimeError,
                        "another thread is reading these events: call events() in each thread");
    } else {
        result = next_event(subscription->events, wait.given);
        (void)uatomic_xchg(&subscription->stepping, false);
    }
    py_call_end(&call);
    return result;
}

static PyObject *cursor(PyObject *self, PyObject *Py_UNUSED(none))
{
    return PyLong_FromUnsignedLongLong(
        larder_subscription_cursor(((struct subscription *)self)->events));
}

static PyMethodDef methods[] = {
    {"step", step, METH_VARARGS, "A step that returns the fields of the next event."},
    {"cursor", cursor, METH_NOARGS, "Return the cursor after the last event."},
    {0},
};

PyType_Spec py_subscription_spec = {
    .name = "larder._native.Subscription",
    .basicsize = sizeof(struct subscription),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, subscription_new},
                             {Py_tp_dealloc, subscription_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};

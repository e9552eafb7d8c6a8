/* A struct larder_wait as a bytes object, and sleeping on one. See native.h. */
#include "native.h"

int py_read_wait(PyObject *object, void *result)
{
    struct py_wait *wait = result;
    *wait = (struct py_wait){0};
    if (object == Py_None)
        return true;

    char *bytes;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(object, &bytes, &length) != 0)
        return false;
    if (length == sizeof wait->state)
        memcpy(&wait->state, bytes, sizeof wait->state);
    wait->given = &wait->state;
    return true;
}

PyObject *py_pending(const struct larder_wait *wait)
{
    return wait ? PyBytes_FromStringAndSize((const char *)wait, sizeof *wait) : Py_NewRef(Py_None);
}

PyObject *py_pause(PyObject *Py_UNUSED(module), PyObject *object)
{
    struct py_wait wait;
    if (!py_read_wait(object, &wait))
        return NULL;
    return PyFloat_FromDouble((double)wait.state.pause_us / 1e6);
}

PyObject *py_sleep(PyObject *self, PyObject *args)
{
    struct py_wait wait;
    PyObject *timeout;
    uint64_t timeout_ms;
    struct py_call call;
    if (!PyArg_ParseTuple(args, "O&O", py_read_wait, &wait, &timeout) ||
        !py_milliseconds(timeout, "timeout", &timeout_ms) || !py_call_begin(&call, self, NULL))
        return NULL;

    py_release_gil();
    larder_sleep(call.cache, &wait.state, timeout_ms ? timeout_ms : UINT64_MAX);
    py_returned(LARDER_OK);
    py_call_end(&call);
    return Py_NewRef(Py_None);
}

/*
 * What surrounds a call to the library: the handle, the GIL and the status.
 *
 * A call keeps the GIL unless it turns out to be long. Giving it up for a lookup of 100 ns would
 * put the thread behind any busy one for a whole switch interval, which is 5 ms. The library
 * calls py_release_gil() before it sleeps, so every status must pass through py_returned().
 */
#include "native.h"

static _Thread_local PyThreadState *released;

bool py_call_begin(struct py_call *call, PyObject *self, PyObject *key)
{
    call->key.owner = NULL;
    if (key && !py_encode_key(key, &call->key))
        return false;

    PY_LOCK(self);
    call->handle = Py_XNewRef(((struct py_base *)self)->handle);
    PY_UNLOCK();
    if (!call->handle) {
        py_bytes_release(&call->key);
        Py_XDECREF(PyObject_CallMethod(self, "_raise_closed", NULL));
        return false;
    }

    const struct py_handle *handle = (struct py_handle *)call->handle;
    if (handle->parent && handle->thread != PyThread_get_thread_ident()) {
        py_call_end(call);
        PyErr_SetString(PyExc_RuntimeError,
                        "this transaction is another thread's: make its calls in that thread");
        return false;
    }
    call->cache = handle->cache;
    call->pickle = &handle->pickle;
    return true;
}

void py_call_end(struct py_call *call)
{
    py_bytes_release(&call->key);
    Py_DECREF(call->handle);
}

void py_release_gil(void)
{
    if (!released)
        released = PyEval_SaveThread();
}

enum larder_status py_returned(enum larder_status status)
{
    PyThreadState *thread = released;
    if (thread) {
        released = NULL;
        PyEval_RestoreThread(thread);
    }
    return status;
}

PyObject *py_raise(enum larder_status status)
{
    /* Copy the message first: any Python code may call the library and overwrite it. */
    PyObject *message = PyUnicode_DecodeFSDefault(larder_last_error());
    PyObject *errors = message ? PyImport_ImportModule("larder.errors") : NULL;
    PyObject *type = errors ? PyObject_CallMethod(errors, "for_status", "i", (int)status) : NULL;
    if (type)
        PyErr_SetObject(type, message);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

void py_raise_unreadable(PyObject *pickled)
{
    /* Neither an interrupt nor a lack of memory says anything about the value. */
    if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError))
        return;

    PyObject *type, *cause, *traceback;
    PyErr_Fetch(&type, &cause, &traceback);
    PyErr_NormalizeException(&type, &cause, &traceback);
    if (traceback)
        PyException_SetTraceback(cause, traceback);

    PyObject *errors = PyImport_ImportModule("larder.errors");
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_unreadable", "OO", pickled, cause));
    Py_XDECREF(errors);
    Py_XDECREF(traceback);
    Py_DECREF(cause);
    Py_DECREF(type);
}

PyObject *py_none_or_raise(enum larder_status status)
{
    return status == LARDER_OK ? Py_NewRef(Py_None) : py_raise(status);
}

PyObject *py_bool_or_raise(enum larder_status status)
{
    if (status == LARDER_MISS || status == LARDER_EXISTS || status == LARDER_CHANGED)
        return Py_NewRef(Py_False);
    return status == LARDER_OK ? Py_NewRef(Py_True) : py_raise(status);
}

PyObject *py_test_key(const struct py_signature *signature, py_key_fn *function, PY_ARGUMENTS)
{
    PyObject *bound[PY_PARAMETERS_MAX];
    struct py_call call;
    if (!py_bind(signature, args, count, keywords, bound) || !py_call_begin(&call, self, bound[0]))
        return NULL;

    PyObject *result =
        py_bool_or_raise(py_returned(function(call.cache, call.key.data, call.key.length)));
    py_call_end(&call);
    return result;
}

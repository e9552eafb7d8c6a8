/* The calls of larder/transactions.h, beneath Cache.transaction(). A view is one more Handle. */
#include "native.h"

static PyObject *begin(PyObject *self, PyObject *key)
{
    struct py_call call;
    if (!py_call_begin(&call, self, key))
        return NULL;

    struct py_handle *view = (struct py_handle *)PyType_GenericAlloc(Py_TYPE(call.handle), 0);
    if (view) {
        view->parent = Py_NewRef(call.handle);
        view->thread = PyThread_get_thread_ident();
        view->pickle = *call.pickle;

        enum larder_status status =
            py_returned(larder_begin(call.cache, call.key.data, call.key.length, &view->cache));
        if (status != LARDER_OK) {
            py_raise(status);
            Py_CLEAR(view);
        }
    }
    py_call_end(&call);
    return (PyObject *)view;
}

static PyObject *finish(PyObject *self, typeof(larder_commit) end)
{
    struct py_call call;
    if (!py_call_begin(&call, self, NULL))
        return NULL;

    enum larder_status status = py_returned(end(call.cache));
    PyObject *result = py_bool_or_raise(status == LARDER_CONFLICT ? LARDER_CHANGED : status);
    py_call_end(&call);
    return result;
}

static PyObject *commit(PyObject *self, PyObject *Py_UNUSED(none))
{
    return finish(self, larder_commit);
}

static PyObject *rollback(PyObject *self, PyObject *Py_UNUSED(none))
{
    return finish(self, larder_rollback);
}

static PyMethodDef methods[] = {
    {"_begin", begin, METH_O, "Return the Handle of a view of this key."},
    {"_commit", commit, METH_NOARGS, "Publish the steps. Return False if they must run again."},
    {"_rollback", rollback, METH_NOARGS, "Drop the steps. Return False if they must run again."},
    {0},
};

PyType_Spec py_transactions_spec = PY_GROUP("Transactions", methods);

/* Python's arguments as C values. */
#include "native.h"

static int position_of(const struct py_signature *signature, PyObject *keyword)
{
    for (int i = 0; signature->names[i]; i++)
        if (PyUnicode_CompareWithASCIIString(keyword, signature->names[i]) == 0)
            return i;
    return -1;
}

/* Python's public parsers need a tuple and a dict, which cost more than a whole lookup. */
bool py_bind(const struct py_signature *signature, PyObject *const *args, Py_ssize_t count,
             PyObject *keywords, PyObject **bound)
{
    int total = 0;
    for (; signature->names[total]; total++)
        bound[total] = total < count ? args[total] : NULL;
    if (count > total) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %d arguments (%zd given)",
                     signature->method, total, count);
        return false;
    }

    for (Py_ssize_t i = 0; keywords && i < PyTuple_Size(keywords); i++) {
        PyObject *keyword = PyTuple_GetItem(keywords, i);
        int position = position_of(signature, keyword);
        if (position < 0 || bound[position]) {
            PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", signature->method,
                         position < 0 ? "an unexpected keyword" : "multiple values for", keyword);
            return false;
        }
        bound[position] = args[count + i];
    }

    for (int i = 0; i < total; i++) {
        if (bound[i])
            continue;
        if (i < signature->required) {
            PyErr_Format(PyExc_TypeError, "%s() is missing its argument '%s'", signature->method,
                         signature->names[i]);
            return false;
        }
        bound[i] = Py_None;
    }
    return true;
}

static double seconds_of(PyObject *duration)
{
    if (PyLong_CheckExact(duration))
        return PyLong_AsDouble(duration);
    if (PyNumber_Check(duration))
        return PyFloat_AsDouble(duration);

    PyObject *total = PyObject_CallMethod(duration, "total_seconds", NULL);
    double seconds = total ? PyFloat_AsDouble(total) : -1;
    Py_XDECREF(total);
    return seconds;
}

bool py_milliseconds(PyObject *duration, const char *name, uint64_t *ms)
{
    *ms = 0;
    if (duration == Py_None)
        return true;

    double exact = seconds_of(duration) * 1000;
    if (exact < 0 && PyErr_Occurred()) {
        if (PyErr_ExceptionMatches(PyExc_AttributeError))
            PyErr_Format(PyExc_TypeError, "%s must be seconds, a timedelta or None, not %R", name,
                         duration);
        return false;
    }
    /* Refuse 0, which means "never expire" in some caches and "expire at once" in others. */
    if (!(exact > 0)) {
        PyErr_Format(PyExc_ValueError, "%s must be more than 0 seconds, or None, not %R", name,
                     duration);
        return false;
    }
    if (exact < 0x1p63) {
        *ms = (uint64_t)exact;
        *ms += (double)*ms < exact;
    }
    return true;
}

int py_size(PyObject *size, void *bytes)
{
    *(uint64_t *)bytes = 0;
    if (size == Py_None)
        return true;

    PyObject *text = PyObject_Str(size);
    const char *utf8;
    bool parsed = text && PyArg_Parse(text, "s", &utf8);
    if (parsed) {
        enum larder_status status = larder_parse_size(utf8, bytes);
        parsed = status == LARDER_OK || py_raise(status);
    }
    Py_XDECREF(text);
    return parsed;
}

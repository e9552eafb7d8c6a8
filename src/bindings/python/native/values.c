/*
 * Objects as stored bytes, and back. Exact bytes, str, int and float are stored plainly. Their
 * subclasses are pickled like anything else, so that True comes back as True. A memoryview is
 * stored as bytes.
 */
#include "native.h"

/* Fixed, so that workers on two versions of Python read each other's values during an upgrade. */
#define PICKLE_PROTOCOL 5

/* A shorter buffer stays in its pickle, as a second copy costs less than unpacking it would. */
#define OUT_OF_BAND_MIN (64 << 10)

bool py_pickle_import(struct py_pickle *pickle)
{
    *pickle = (struct py_pickle){0};
    PyObject *module = PyImport_ImportModule("pickle");
    PyObject *buffers = module ? PyImport_ImportModule("larder._buffers") : NULL;
    bool found = buffers && (pickle->dumps = PyObject_GetAttrString(module, "dumps")) &&
                 (pickle->loads = PyObject_GetAttrString(module, "loads")) &&
                 (pickle->protocol = PyLong_FromLong(PICKLE_PROTOCOL)) &&
                 (pickle->callback_keyword = PyUnicode_InternFromString("buffer_callback")) &&
                 (pickle->pack = PyObject_GetAttrString(buffers, "pack")) &&
                 (pickle->unpack = PyObject_GetAttrString(buffers, "unpack"));
    Py_XDECREF(buffers);
    Py_XDECREF(module);
    return found;
}

void py_pickle_release(struct py_pickle *pickle)
{
    Py_XDECREF(pickle->dumps);
    Py_XDECREF(pickle->loads);
    Py_XDECREF(pickle->protocol);
    Py_XDECREF(pickle->callback_keyword);
    Py_XDECREF(pickle->pack);
    Py_XDECREF(pickle->unpack);
}

/* Clears the exception if it is a ValueError, as UnicodeError is. */
static bool forgive_value_error(void)
{
    if (!PyErr_ExceptionMatches(PyExc_ValueError))
        return false;
    PyErr_Clear();
    return true;
}

static bool borrow(PyObject *text_or_bytes, struct py_bytes *bytes)
{
    Py_ssize_t length = 0;
    if (PyUnicode_Check(text_or_bytes)) {
        bytes->data = PyUnicode_AsUTF8AndSize(text_or_bytes, &length);
    } else {
        bytes->data = PyBytes_AsString(text_or_bytes);
        length = PyBytes_Size(text_or_bytes);
    }
    bytes->length = (size_t)length;
    return bytes->data != NULL;
}

/* Takes over a new reference, which may be NULL. */
static bool own(PyObject *text_or_bytes, struct py_bytes *bytes)
{
    bytes->owner = text_or_bytes;
    return text_or_bytes && borrow(text_or_bytes, bytes);
}

void py_bytes_release(struct py_bytes *bytes)
{
    Py_XDECREF(bytes->owner);
}

bool py_encode_key(PyObject *key, struct py_bytes *bytes)
{
    bytes->owner = NULL;
    if (!PyUnicode_Check(key) && !PyBytes_Check(key)) {
        PyErr_Format(PyExc_TypeError, "a key must be str or bytes, not %R", Py_TYPE(key));
        return false;
    }
    /* Lone surrogates come from file names and JSON. This handler keeps all such keys distinct. */
    return borrow(key, bytes) ||
           (forgive_value_error() &&
            own(PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass"), bytes));
}

bool py_encode_integer(PyObject *integer, struct py_bytes *bytes)
{
    bytes->owner = NULL;
    int overflow;
    long long small = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (overflow)
        return own(PyObject_Str(integer), bytes);

    /* snprintf() takes as long as a lookup, and each of Django's keys has a number in it. */
    char *end = bytes->digits + sizeof bytes->digits, *first = end;
    long long rest = small;
    do
        *--first = (char)('0' + llabs(rest % 10));
    while (rest /= 10);
    if (small < 0)
        *--first = '-';
    bytes->data = first;
    bytes->length = (size_t)(end - first);
    return true;
}

/* pickle's buffer_callback. It adds a large buffer to a list, and returns True for a small one. */
static PyObject *collect_buffer(PyObject *list, PyObject *buffer)
{
    PyObject *raw = PyObject_CallMethod(buffer, "raw", NULL);
    if (!raw)
        return NULL;

    bool small = PyObject_Size(raw) < OUT_OF_BAND_MIN;
    PyObject *result = small || PyList_Append(list, raw) == 0 ? PyBool_FromLong(small) : NULL;
    Py_DECREF(raw);
    return result;
}

/* Returns the pickle, and adds the buffers that it leaves out to a list. */
static PyObject *dump(const struct py_pickle *pickle, PyObject *value, PyObject *buffers)
{
    static PyMethodDef collect = {"collect_buffer", collect_buffer, METH_O, NULL};
    PyObject *callback = PyCFunction_NewEx(&collect, buffers, NULL);
    PyObject *args = callback ? PyTuple_Pack(2, value, pickle->protocol) : NULL;
    PyObject *keywords = args ? PyDict_New() : NULL;
    PyObject *pickled = NULL;
    if (keywords && PyDict_SetItem(keywords, pickle->callback_keyword, callback) == 0)
        pickled = PyObject_Call(pickle->dumps, args, keywords);
    Py_XDECREF(keywords);
    Py_XDECREF(args);
    Py_XDECREF(callback);
    return pickled;
}

static bool encode_pickle(const struct py_pickle *pickle, PyObject *value, struct py_bytes *bytes)
{
    PyObject *buffers = PyList_New(0);
    PyObject *stored = buffers ? dump(pickle, value, buffers) : NULL;
    bytes->flags = PY_FLAGS_PICKLE;
    if (stored && PyList_Size(buffers) > 0) {
        PyObject *pickled = stored;
        bytes->flags = PY_FLAGS_BUFFERS;
        stored = PyObject_CallFunctionObjArgs(pickle->pack, pickled, buffers, NULL);
        Py_DECREF(pickled);
    }
    Py_XDECREF(buffers);
    return own(stored, bytes);
}

bool py_encode_value(const struct py_pickle *pickle, PyObject *value, struct py_bytes *bytes)
{
    bool plain;
    bytes->owner = NULL;
    if (PyBytes_CheckExact(value)) {
        bytes->flags = LARDER_FLAGS_BYTES;
        plain = borrow(value, bytes);
    } else if (PyUnicode_CheckExact(value)) {
        bytes->flags = LARDER_FLAGS_TEXT;
        plain = borrow(value, bytes);
    } else if (PyLong_CheckExact(value)) {
        bytes->flags = LARDER_FLAGS_INTEGER;
        plain = py_encode_integer(value, bytes);
    } else if (PyFloat_CheckExact(value) && isfinite(PyFloat_AsDouble(value))) {
        bytes->flags = LARDER_FLAGS_FLOAT;
        return own(PyObject_Repr(value), bytes);
    } else if (PyMemoryView_Check(value)) {
        bytes->flags = LARDER_FLAGS_BYTES;
        return own(PyBytes_FromObject(value), bytes);
    } else {
        return encode_pickle(pickle, value, bytes);
    }
    /* A lone surrogate has no UTF-8, and Python refuses to print thousands of digits. */
    return plain || (forgive_value_error() && encode_pickle(pickle, value, bytes));
}

static PyObject *as_bytes(const char *data, size_t length, PyObject *object)
{
    if (object && PyBytes_CheckExact(object))
        return Py_NewRef(object);
    return PyBytes_FromStringAndSize(data, (Py_ssize_t)length);
}

static PyObject *decode_buffers(const struct py_pickle *pickle, const char *data, size_t length,
                                PyObject *object)
{
    PyObject *stored = object && PyByteArray_CheckExact(object)
                           ? Py_NewRef(object)
                           : PyByteArray_FromStringAndSize(data, (Py_ssize_t)length);
    if (!stored)
        return NULL;

    PyObject *value = PyObject_CallFunctionObjArgs(pickle->unpack, stored, NULL);
    if (!value)
        py_raise_unreadable(stored);
    Py_DECREF(stored);
    return value;
}

PyObject *py_decode(const struct py_pickle *pickle, const char *data, size_t length, uint16_t flags,
                    PyObject *object)
{
    if (flags == PY_FLAGS_BUFFERS)
        return decode_buffers(pickle, data, length, object);

    /* A value that does not match its flags, as after an append, is returned as bytes. */
    if (flags == LARDER_FLAGS_TEXT) {
        PyObject *text = PyUnicode_DecodeUTF8(data, (Py_ssize_t)length, NULL);
        if (text || !forgive_value_error())
            return text;
    }

    PyObject *bytes = as_bytes(data, length, object);
    bool is_number = flags == LARDER_FLAGS_INTEGER || flags == LARDER_FLAGS_FLOAT;
    if (!bytes || (!is_number && flags != PY_FLAGS_PICKLE))
        return bytes;

    PyObject *value;
    if (is_number)
        value = flags == LARDER_FLAGS_INTEGER ? PyNumber_Long(bytes) : PyNumber_Float(bytes);
    else
        value = PyObject_CallFunctionObjArgs(pickle->loads, bytes, NULL);
    if (!value && is_number && forgive_value_error())
        return bytes;
    if (!value && !is_number)
        py_raise_unreadable(bytes);
    Py_DECREF(bytes);
    return value;
}

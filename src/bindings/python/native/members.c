/* Python's objects as members, and back. A member has no flags, so it comes back as bytes. */
#include "members.h"

/* Returns a new reference to the decimal text of a number, or to the object itself. */
static PyObject *as_text(PyObject *object)
{
    if (PyUnicode_Check(object) || PyBytes_Check(object))
        return Py_NewRef(object);
    if (PyLong_Check(object) && !PyBool_Check(object))
        return PyNumber_ToBase(object, 10);
    if (PyFloat_Check(object))
        return PyObject_CallMethod((PyObject *)&PyFloat_Type, "__repr__", "O", object);
    return PyErr_Format(PyExc_TypeError, "a member must be str, bytes, int or float, not %R",
                        Py_TYPE(object));
}

static bool keep(struct py_frame *frame, PyObject *object)
{
    return (frame->made || (frame->made = PyList_New(0))) &&
           PyList_Append(frame->made, object) == 0;
}

static bool encode(struct py_frame *frame, PyObject *object, bool is_key, const void **data,
                   size_t *length)
{
    PyObject *text = is_key ? Py_NewRef(object) : as_text(object);
    struct py_bytes bytes = {0};
    bool encoded = text && py_encode_key(text, &bytes) && (text == object || keep(frame, text)) &&
                   (!bytes.owner || keep(frame, bytes.owner));

    *data = bytes.data;
    *length = bytes.length;
    py_bytes_release(&bytes);
    Py_XDECREF(text);
    return encoded;
}

/* A number, or text as Redis takes it: "-inf", or "(5" for an open end. */
static bool read_bound(PyObject *object, double *bound, bool *open)
{
    *open = PyUnicode_Check(object) && PyUnicode_GetLength(object) > 0 &&
            PyUnicode_ReadChar(object, 0) == '(';

    PyObject *bare = *open ? PyUnicode_Substring(object, 1, PY_SSIZE_T_MAX) : Py_NewRef(object);
    PyObject *number = bare ? PyNumber_Float(bare) : NULL;
    if (number)
        *bound = PyFloat_AsDouble(number);
    Py_XDECREF(number);
    Py_XDECREF(bare);
    return !PyErr_Occurred();
}

static bool take(struct py_frame *frame, char letter, PyObject *object, int64_t **integer)
{
    if (letter == 'k' || letter == 'm')
        frame->given[frame->count++] = (struct larder_member){0};

    struct larder_member *last = &frame->given[frame->count - 1];
    switch (letter) {
    case 'v':
        return encode(frame, object, false, &last->value, &last->value_len);
    case 's':
        last->score = PyFloat_AsDouble(object);
        return !PyErr_Occurred();
    case 'i':
        *(*integer)++ = PyLong_AsLongLong(object);
        return !PyErr_Occurred();
    case '<':
        return read_bound(object, &frame->scores.min, &frame->scores.min_open);
    case '>':
        return read_bound(object, &frame->scores.max, &frame->scores.max_open);
    default:
        return encode(frame, object, letter == 'k', &last->bytes, &last->length);
    }
}

static bool take_all(struct py_frame *frame, const char *form, PyObject *const *args,
                     Py_ssize_t count)
{
    int64_t *integer = frame->integers;
    const char *letter = form;
    if (!take(frame, 'k', args[0], &integer))
        return false;

    for (Py_ssize_t i = 1; i < count; i++) {
        if (!*letter || *letter == '*')
            letter = strchr(form, '*') + 1;
        if (!take(frame, *letter++, args[i], &integer))
            return false;
    }
    return true;
}

static bool count_fits(const char *method, const char *form, Py_ssize_t count)
{
    Py_ssize_t fixed = 1 + (Py_ssize_t)strcspn(form, "*");
    Py_ssize_t repeated = (Py_ssize_t)strlen(form) - fixed;
    if (count == fixed || (count > fixed && repeated > 0 && (count - fixed) % repeated == 0))
        return true;
    PyErr_Format(PyExc_TypeError, "%s() takes %s%zd argument%s (%zd given)", method,
                 repeated > 0 ? "at least " : "", fixed, fixed == 1 ? "" : "s", count);
    return false;
}

static size_t bytes_given(const struct py_frame *frame)
{
    size_t bytes = frame->count * sizeof *frame->given;
    for (size_t i = 0; i < frame->count; i++)
        bytes += frame->given[i].length + frame->given[i].value_len;
    return bytes;
}

PyObject *py_with_frame(const char *method, const char *form, PyObject *(*body)(struct py_frame *),
                        PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    if (!count_fits(method, form, count))
        return NULL;

    struct larder_member few[PY_FEW_MEMBERS];
    struct larder_member *many = count > PY_FEW_MEMBERS ? PyMem_Calloc(count, sizeof *many) : NULL;
    if (count > PY_FEW_MEMBERS && !many)
        return PyErr_NoMemory();

    struct py_frame frame = {.given = many ? many : few};
    struct py_call call;
    PyObject *result = NULL;
    if (take_all(&frame, form, args, count) && py_call_begin(&call, self, NULL)) {
        if (bytes_given(&frame) >= PY_LONG_COPY)
            py_release_gil();
        frame.cache = call.cache;
        result = body(&frame);
        py_call_end(&call);
    }
    larder_members_free(&frame.got);
    Py_XDECREF(frame.made);
    PyMem_Free(many);
    return result;
}

void py_release_gil_if_large(const struct py_frame *frame, size_t keys)
{
    for (const struct larder_member *key = frame->given; key < frame->given + keys; key++) {
        struct larder_item item = {0};
        if (larder_peek(frame->cache, key->bytes, key->length, NULL, 0, &item) == LARDER_OK &&
            item.footprint >= PY_LONG_COPY)
            py_release_gil();
    }
}

static PyObject *no_result(enum larder_status status)
{
    return status == LARDER_MISS ? Py_NewRef(Py_None) : py_raise(status);
}

PyObject *py_number(const struct py_frame *frame, enum larder_status status)
{
    if (py_returned(status) != LARDER_OK)
        return no_result(status);
    return PyLong_FromLongLong((int64_t)frame->number);
}

PyObject *py_score(const double *score, enum larder_status status)
{
    return py_returned(status) == LARDER_OK ? PyFloat_FromDouble(*score) : no_result(status);
}

static PyObject *decode(const struct larder_member *member, enum py_shape shape)
{
    Py_ssize_t length = (Py_ssize_t)member->length, value_len = (Py_ssize_t)member->value_len;
    switch (shape) {
    case PY_NAMES:
        return PyBytes_FromStringAndSize(member->bytes, length);
    case PY_VALUES:
        return Py_BuildValue("y#", member->value, value_len); /* None for NULL. */
    case PY_PAIRS:
        return Py_BuildValue("y#y#", member->bytes, length, member->value, value_len);
    default:
        return Py_BuildValue("y#d", member->bytes, length, member->score);
    }
}

PyObject *py_members(const struct py_frame *frame, enum py_shape shape, enum larder_status status)
{
    if (py_returned(status) != LARDER_OK)
        return no_result(status);

    PyObject *list = PyList_New((Py_ssize_t)frame->got.count);
    for (size_t i = 0; list && i < frame->got.count; i++) {
        PyObject *member = decode(&frame->got.at[i], shape);
        if (!member || PyList_SetItem(list, (Py_ssize_t)i, member) != 0)
            Py_CLEAR(list);
    }
    return list;
}

PyObject *py_first(const struct py_frame *frame, enum py_shape shape, enum larder_status status)
{
    if (py_returned(status) != LARDER_OK)
        return no_result(status);
    return frame->got.count ? decode(frame->got.at, shape) : Py_NewRef(Py_None);
}

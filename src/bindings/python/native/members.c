/* Python's objects as members, and back. A member has no flags, so it comes back as bytes. */
#include "members.h"

/* Returns a new reference to a str or a bytes object. A number becomes its decimal text. */
static PyObject *as_text(PyObject *object)
{
    if (PyUnicode_Check(object) || PyBytes_Check(object))
        return Py_NewRef(object);
    if (PyLong_Check(object) && !PyBool_Check(object))
        return PyNumber_ToBase(object, 10);
    if (PyFloat_Check(object))
        return PyObject_CallMethod((PyObject *)&PyFloat_Type, "__repr__", "O", object);
    if (PyMemoryView_Check(object) || PyByteArray_Check(object))
        return PyBytes_FromObject(object);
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

/* A number, or its text. */
static bool read_score(PyObject *object, double *score)
{
    PyObject *number = PyNumber_Float(object);
    if (!number)
        return false;
    *score = PyFloat_AsDouble(number);
    Py_DECREF(number);
    return true;
}

/* A number, or text as Redis takes it: "-inf", or "(5" for an open end. */
static bool read_bound(PyObject *object, double *bound, bool *open)
{
    if (PyUnicode_Check(object))
        *open = PyUnicode_GetLength(object) > 0 && PyUnicode_ReadChar(object, 0) == '(';
    else
        *open = PyBytes_Check(object) && PyBytes_AsString(object)[0] == '(';

    PyObject *bare = *open ? PySequence_GetSlice(object, 1, PY_SSIZE_T_MAX) : Py_NewRef(object);
    bool read = bare && read_score(bare, bound);
    Py_XDECREF(bare);
    return read;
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
        return read_score(object, &last->score);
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

/* Puts the arguments in the order of the parameters. Returns how many they are, or -1. */
static int bind_keywords(const struct py_command *command, PyObject *const *args, Py_ssize_t count,
                         PyObject *keywords, PyObject **bound)
{
    struct py_signature signature = {command->method, 0, {0}};
    char names[128], *rest;
    snprintf(names, sizeof names, "%s", command->parameters);
    for (char *name = strtok_r(names, ", ", &rest);
         name && *name != '*' && signature.required < PY_PARAMETERS_MAX;
         name = strtok_r(NULL, ", ", &rest))
        signature.names[signature.required++] = name;
    return py_bind(&signature, args, count, keywords, bound) ? signature.required : -1;
}

PyObject *py_with_frame(const struct py_command *command, PY_ARGUMENTS)
{
    PyObject *bound[PY_PARAMETERS_MAX];
    if (keywords) {
        count = bind_keywords(command, args, count, keywords, bound);
        args = bound;
    }
    if (count < 0 || !count_fits(command->method, command->form, count))
        return NULL;

    struct larder_member few[PY_FEW_MEMBERS];
    struct larder_member *many = count > PY_FEW_MEMBERS ? PyMem_Calloc(count, sizeof *many) : NULL;
    if (count > PY_FEW_MEMBERS && !many)
        return PyErr_NoMemory();

    struct py_frame frame = {.given = many ? many : few};
    struct py_call call;
    PyObject *result = NULL;
    if (take_all(&frame, command->form, args, count) && py_call_begin(&call, self, NULL)) {
        if (bytes_given(&frame) >= PY_LONG_COPY)
            py_release_gil();
        frame.cache = call.cache;
        result = command->body(&frame);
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

/* What the methods of the four collections share (members.c). */
#ifndef LARDER_PYTHON_MEMBERS_H
#define LARDER_PYTHON_MEMBERS_H

#include "native.h"

enum { PY_INTEGERS_MAX = 4, PY_FEW_MEMBERS = 8 };

/* One method call: its arguments as the library takes them, and space for its result. */
struct py_frame {
    struct larder *cache;
    struct larder_member *given; /* The key, and then the members. */
    size_t count;
    int64_t integers[PY_INTEGERS_MAX];
    struct larder_scores scores;
    struct larder_members got;
    uint64_t number;
    PyObject *made; /* A list that holds the bytes of those that are not borrowed, or NULL. */
};

/*
 * A method. Its first argument is a key, and each letter of the form takes one more:
 *
 *     m  a member               v  its value          s  its score
 *     k  another key            i  an integer         < and >  the lower and the upper bound
 *
 * The letters after a * repeat, any number of times.
 */
struct py_command {
    const char *method, *form;
    const char *parameters; /* As in Python: "name, *values". */
    PyObject *(*body)(struct py_frame *frame);
};

/* Reads the arguments into a frame, and calls the body. */
PyObject *py_with_frame(const struct py_command *command, PY_ARGUMENTS);

/* Releases the GIL if any of the first `keys` entries of frame->given names a large collection. */
void py_release_gil_if_large(const struct py_frame *frame, size_t keys);

/* What each member becomes. */
enum py_shape { PY_NAMES, PY_VALUES, PY_PAIRS, PY_SCORED };

/*
 * Each is handed a call's status, and gives its result, None for LARDER_MISS, or its exception.
 * They read frame->number, *score and frame->got.
 */
PyObject *py_number(const struct py_frame *frame, enum larder_status status);
PyObject *py_score(const double *score, enum larder_status status);
PyObject *py_members(const struct py_frame *frame, enum py_shape shape, enum larder_status status);
PyObject *py_first(const struct py_frame *frame, enum py_shape shape, enum larder_status status);

#endif

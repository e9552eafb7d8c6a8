/*
 * larder._native: the calls of <larder.h> as Python methods, and nothing more. Whatever loops,
 * waits or decides is written in Python, in the package beside this folder.
 *
 * Each group of methods is a class derived from Base, which holds the handle. larder.Cache
 * inherits from them all. To add a group, write its PyType_Spec and list it in module.c.
 *
 * No Python object is kept in a global, as each interpreter of a process has its own.
 *
 * As in Python's own API, NULL or false means that an exception is set.
 */
#ifndef LARDER_PYTHON_NATIVE_H
#define LARDER_PYTHON_NATIVE_H

/* One build serves Python 3.10 and every later version. Free-threaded ones have no stable ABI. */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030A0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* In the headers of 3.12 these take no reference, which aborts 3.11. Use Py_NewRef(). */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED

#include <larder.h>

/* ---- Methods and their arguments (arguments.c) --------------------------------------------- */

#define PY_PARAMETERS_MAX 5

struct py_signature {
    const char *method;
    int required;
    const char *names[PY_PARAMETERS_MAX + 1];
};

/* The parameters of a method, and its row in a PyMethodDef table. */
#define PY_ARGUMENTS PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords
#define PY_METHOD(name, function, parameters, doc)                                                 \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS,              \
            name "($self, /" parameters ")\n--\n\n" doc                                            \
    }

/* Fills `bound` in the signature's order, with borrowed references. An omitted one is None. */
bool py_bind(const struct py_signature *signature, PyObject *const *args, Py_ssize_t count,
             PyObject *keywords, PyObject **bound);

/* Reads seconds or a timedelta, rounding up. None and infinity give 0. */
bool py_milliseconds(PyObject *duration, const char *name, uint64_t *ms);

/* Reads a number of bytes, or text such as "64M". None gives 0. Fits PyArg's "O&". */
int py_size(PyObject *size, void *bytes);

/* ---- Keys and values (values.c) ------------------------------------------------------------ */

enum {
    PY_FLAGS_PICKLE = LARDER_FLAGS_PYTHON,
    PY_FLAGS_BUFFERS, /* A pickle with buffers out of band: see _buffers.py. */
};

/* A Python object's stored form. It borrows from that object, and must not be copied. */
struct py_bytes {
    const char *data;
    size_t length;
    uint16_t flags;
    PyObject *owner; /* Holds the data, if that had to be made. */
    char digits[sizeof "-9223372036854775808"];
};

/* One interpreter's pickle module, and its larder._buffers. */
struct py_pickle {
    PyObject *dumps, *loads, *protocol, *callback_keyword, *pack, *unpack;
};

/* Call py_pickle_release() even if the import fails. */
bool py_pickle_import(struct py_pickle *pickle);
void py_pickle_release(struct py_pickle *pickle);

bool py_encode_key(PyObject *key, struct py_bytes *bytes);
bool py_encode_integer(PyObject *integer, struct py_bytes *bytes);
bool py_encode_value(const struct py_pickle *pickle, PyObject *value, struct py_bytes *bytes);
void py_bytes_release(struct py_bytes *bytes);

/* `object` is NULL, or a bytes or bytearray object of exactly this data, which saves a copy. */
PyObject *py_decode(const struct py_pickle *pickle, const char *data, size_t length, uint16_t flags,
                    PyObject *object);

/* The module's join_key() (join.c). */
PyObject *py_join_key(PyObject *module, PyObject *const *parts, Py_ssize_t count);

/* ---- Calling the library (call.c) ---------------------------------------------------------- */

/* A copy of this many bytes takes longer than handing the GIL over. */
#define PY_LONG_COPY (256 << 10)

/* What one method call holds. Another thread may close the Cache meanwhile. */
struct py_call {
    struct larder *cache;
    const struct py_pickle *pickle;
    PyObject *handle;
    struct py_bytes key;
};

/* `key` may be NULL. */
bool py_call_begin(struct py_call *call, PyObject *self, PyObject *key);
void py_call_end(struct py_call *call);

/* Lets other threads run until py_returned(). Calling it again does nothing. */
void py_release_gil(void);

/* Wraps every call on a handle: takes the GIL back if it was released, and passes status on. */
enum larder_status py_returned(enum larder_status status);

/* Raises the exception for a failure that the library has just reported. */
PyObject *py_raise(enum larder_status status);

/* Replaces the exception that pickle has raised for these bytes with an UnreadableError. */
void py_raise_unreadable(PyObject *pickled);

/* None for LARDER_OK. */
PyObject *py_none_or_raise(enum larder_status status);

/* True for LARDER_OK, and False for a condition that was not met. */
PyObject *py_bool_or_raise(enum larder_status status);

/* Implements a method that takes only a key and returns a bool. */
typedef enum larder_status py_key_fn(struct larder *cache, const void *key, size_t key_len);
PyObject *py_test_key(const struct py_signature *signature, py_key_fn *function, PY_ARGUMENTS);

/* ---- Reading (reads.c) --------------------------------------------------------------------- */

/* Most values fit in this much stack, and take one lookup. A longer one takes a second. */
#define PY_STACK_VALUE 8192

/*
 * A larder_allocate_fn. arg points to a PyObject *, NULL at first, which receives a bytes object
 * for the caller to release. On failure, an exception is set.
 */
void *py_allocate(void *arg, size_t size);

/* The outcome of py_read_value(). */
struct py_read {
    enum larder_status status;
    struct larder_item item;
};

/* Returns the key's value, or `absent` if it has none. `options` are larder_read_into()'s. */
PyObject *py_read_value(PyObject *self, PyObject *key, const struct larder_read_options *options,
                        struct py_read *read, PyObject *absent);

/* ---- Waiting (waits.c) --------------------------------------------------------------------- */

/*
 * No method waits. A step takes a wait as its last argument and, if it has no result yet, returns
 * the next. That is a copy of a struct larder_wait in a bytes object, so any thread may sleep on
 * it. The first is b"". None says that the caller will not sleep, and is then returned too.
 */
struct py_wait {
    struct larder_wait state;
    struct larder_wait *given; /* The state, or NULL for None. */
};

/* Fills a struct py_wait. Fits PyArg's "O&". */
int py_read_wait(PyObject *object, void *result);

/* The return value of a step that has no result yet. `wait` may be NULL. */
PyObject *py_pending(const struct larder_wait *wait);

/* Base._sleep(), and the module's pause(). */
PyObject *py_sleep(PyObject *self, PyObject *args);
PyObject *py_pause(PyObject *module, PyObject *object);

/* ---- Types --------------------------------------------------------------------------------- */

struct py_handle {
    PyObject ob_base;
    struct larder *cache;
    struct py_pickle pickle;
    /* Only in a transaction's view: the Handle that it borrows `pickle` from, and its thread. */
    PyObject *parent;
    unsigned long thread;
};

struct py_base {
    PyObject ob_base;
    PyObject *handle; /* A struct py_handle, or NULL once closed. */
};

/* Brackets a use of py_base.handle. Where there is a GIL, it is the lock. */
#ifdef Py_GIL_DISABLED
#define PY_LOCK(object) Py_BEGIN_CRITICAL_SECTION(object)
#define PY_UNLOCK() Py_END_CRITICAL_SECTION()
#else
#define PY_LOCK(object) (void)(object)
#define PY_UNLOCK() (void)0
#endif

void py_base_dealloc(PyObject *self);

extern PyType_Spec py_handle_spec, py_base_spec, py_fetch_spec, py_subscription_spec;
extern PyType_Spec py_reads_spec, py_writes_spec, py_admin_spec, py_collections_spec, py_near_spec;
extern PyType_Spec py_locks_spec, py_queues_spec, py_strings_spec, py_transactions_spec;

/* The spec of a group of methods. */
#define PY_GROUP(class_name, methods)                                                              \
    {                                                                                              \
        .name = "larder._native." class_name, .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,   \
        .slots = (PyType_Slot[]){{Py_tp_methods, methods}, {0}},                                   \
    }

#endif

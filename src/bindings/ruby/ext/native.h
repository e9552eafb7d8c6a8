/*
 * The gem's extension. Larder::Native::Handle has the library's calls, which lib/ wraps.
 *
 * Ruby raises by longjmp(), which must never cross the library. So a method converts its arguments
 * first, makes one call between call_begin() and call_end(), and only then raises or yields.
 */
#ifndef RUBY_NATIVE_H
#define RUBY_NATIVE_H

#include <larder.h>
#include <ruby.h>

/* Never renumber these: a cache outlives the gem that wrote it. */
enum {
    FLAGS_MARSHAL = LARDER_FLAGS_RUBY,
    FLAGS_CODED_ENTRY,     /* A Rails entry, as the store's coder wrote it. */
    FLAGS_MARSHALED_ENTRY, /* A Rails entry, from a coder whose result is no String. */
};

/* ---- errors.c ---- */

/* Raises the exception for a status, with the library's message. */
NORETURN(void raise_status(enum larder_status status));
NORETURN(void raise_message(enum larder_status status, const char *message));

/* Returns true for LARDER_OK and false for the other ordinary outcomes. Raises on a failure. */
static inline bool succeeded(enum larder_status status)
{
    if (status == LARDER_OK)
        return true;
    if (status != LARDER_MISS && status != LARDER_EXISTS && status != LARDER_CHANGED)
        raise_status(status);
    return false;
}

static inline VALUE boolean(bool truth)
{
    return truth ? Qtrue : Qfalse;
}

/* ---- arguments.c ---- */

/* A String or a Symbol as a String. */
VALUE key_string(VALUE key);

/* A positive duration in milliseconds, rounded up. nil and infinity give 0. */
uint64_t duration_ms(VALUE seconds, const char *name);

/* As duration_ms(), but 0 is allowed, and nil and infinity give UINT64_MAX. */
uint64_t timeout_ms(VALUE seconds, const char *name);

/* UINT64_MAX gives infinity. */
VALUE seconds_of(uint64_t ms);

/* ---- handle.c ---- */

struct handle {
    struct larder *cache; /* NULL once it is freed. */
    unsigned calls;       /* Under way. The last to end frees a closed handle. */
    bool closed;
    bool tiered; /* The cache had a disk tier, or was to get one, when it was opened. */
};

/* One call to the library. Other threads may run during it, and change the key's String. */
struct call {
    struct handle *handle;
    struct larder *cache;
    const char *key;
    size_t key_len;
    char key_copy[LARDER_KEY_MAX];
};

/* Raises if the handle is closed. `key` may be Qundef for none. */
void call_begin(struct call *call, VALUE handle, VALUE key);

/* Returns `status`, and never raises. */
enum larder_status call_end(struct call *call, enum larder_status status);

bool handle_is_open(VALUE handle);

/* Raises if the handle is closed. */
struct handle *require_open(VALUE handle);

/* ---- gvl.c ---- */

/* A call that may take long. It may not use Ruby. */
typedef enum larder_status long_fn(const struct call *call, void *arg);

/*
 * Runs a function without the GVL, as one call. `handle` may be Qundef for none. It raises an
 * interrupt that is pending before the function starts, and the function's failure.
 */
void run_without_gvl(VALUE handle, VALUE key, long_fn *function, void *arg);

/* Runs larder_close(), from a method or from the garbage collector. */
void close_with_gvl(struct larder *cache);

/* Restarts the count of the sleeps that a call has taken with the GVL. */
void gvl_call_begins(void);

/* ---- waits.c ---- */

/* When a wait of this many milliseconds ends. */
uint64_t wait_deadline(uint64_t timeout_ms);

/*
 * Sleeps until the call that filled in `wait` is worth repeating. Returns false instead if the
 * deadline has passed. Other threads and fibers run meanwhile, and an interrupt raises.
 */
bool wait_to_retry(VALUE handle, const struct larder_wait *wait, uint64_t deadline);

/* ---- values.c ---- */

/* The bytes to store, which no other thread can change. Keep `owner` alive during the call. */
struct bytes {
    const char *data;
    size_t len;
    VALUE owner;
    char digits[24];
};

/* Takes a String, an Integer or a Float. */
void bytes_of(VALUE value, struct bytes *bytes);

/*
 * Reads a key. On LARDER_OK, *value is a String or a number by its flags, and a binary String if
 * they are no plain type's. It raises on a failure.
 */
enum larder_status value_read(VALUE handle, VALUE key, const struct larder_read_options *options,
                              struct larder_item *item, VALUE *value);

/* ---- Each file defines its own methods ---- */

VALUE define_handle(VALUE native);
void define_gvl_hook(void);
void define_values(VALUE native);
void define_keys(VALUE handle);
void define_admin(VALUE native, VALUE handle);
void define_fetch(VALUE native);
void define_locks(VALUE larder, VALUE handle);

#endif

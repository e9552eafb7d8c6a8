/*
 * Fetch: one struct larder_fetch_state, with its handle and key. The library decides who computes
 * and who waits. lib/larder/fetch.rb runs the block, between the calls here.
 */
#include "native.h"

#include <ruby/fiber/scheduler.h>

struct fetch {
    VALUE handle, key;
    VALUE outer; /* Keeps state.outer allocated. */
    uint64_t ttl_ms, deadline;
    struct larder_lease_options options;
    struct larder_fetch_state state;
};

static void fetch_mark(void *pointer)
{
    const struct fetch *fetch = pointer;

    rb_gc_mark(fetch->handle);
    rb_gc_mark(fetch->key);
    rb_gc_mark(fetch->outer);
}

static const rb_data_type_t fetch_type = {
    .wrap_struct_name = "Larder::Native::Fetch",
    .function = {.dmark = fetch_mark, .dfree = ruby_xfree},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

static struct fetch *fetch_of(VALUE self)
{
    return rb_check_typeddata(self, &fetch_type);
}

/* In a lease's options 0 does not mean "no limit", so infinity becomes INT64_MAX. */
static uint64_t limit_ms(VALUE seconds, const char *name)
{
    uint64_t ms = duration_ms(seconds, name);

    return ms || NIL_P(seconds) ? ms : INT64_MAX;
}

/* Fetch.start(handle, key, outer, ttl, stale, lease, timeout) */
static VALUE start(VALUE class, VALUE handle, VALUE key, VALUE outer, VALUE ttl, VALUE stale,
                   VALUE lease, VALUE timeout)
{
    struct fetch *fetch;
    VALUE self = TypedData_Make_Struct(class, struct fetch, &fetch_type, fetch);

    fetch->handle = handle;
    fetch->key = rb_str_new_frozen(key_string(key));
    fetch->outer = outer;
    fetch->ttl_ms = duration_ms(ttl, "ttl");
    fetch->deadline = wait_deadline(timeout_ms(timeout, "timeout"));
    fetch->options.stale_ms = limit_ms(stale, "stale");
    fetch->options.lease_ms = limit_ms(lease, "lease");
    fetch->state.outer = NIL_P(outer) ? NULL : &fetch_of(outer)->state;
    fetch->state.cooperative = !NIL_P(rb_fiber_scheduler_current());
    return self;
}

/* Returns [value, flags], or nil once it is this caller's turn to compute. */
static VALUE await(VALUE self)
{
    struct fetch *fetch = fetch_of(self);
    const struct larder_read_options options = {
        .mode = LARDER_AS_FETCH_STEP, .fetch = &fetch->state, .lease = &fetch->options};
    enum larder_status status;
    struct larder_item item;
    VALUE value;

    while ((status = value_read(fetch->handle, fetch->key, &options, &item, &value)) ==
           LARDER_EXISTS)
        if (!wait_to_retry(fetch->handle, &fetch->state.wait, fetch->deadline))
            rb_raise(rb_path2class("Larder::TimeoutError"),
                     "another caller is still computing the value: raise timeout, or accept a "
                     "stale value");
    return status == LARDER_OK ? rb_assoc_new(value, INT2FIX(item.flags)) : Qnil;
}

static VALUE reject(VALUE self)
{
    larder_fetch_reject(&fetch_of(self)->state);
    return Qnil;
}

static VALUE store(VALUE self, VALUE value, VALUE flags)
{
    struct fetch *fetch = fetch_of(self);
    struct larder_put_options options = {.flags = NUM2USHORT(flags), .ttl_ms = fetch->ttl_ms};
    struct bytes bytes;
    struct call call;

    bytes_of(value, &bytes);
    call_begin(&call, fetch->handle, fetch->key);
    enum larder_status status =
        call_end(&call, larder_fetch_store(call.cache, call.key, call.key_len, bytes.data,
                                           bytes.len, &options, &fetch->state));
    RB_GC_GUARD(bytes.owner);
    return boolean(succeeded(status));
}

/* Ends any lease that is left, as failed or as only interrupted. Closing has ended it already. */
static VALUE give_up(VALUE self, VALUE failed)
{
    struct fetch *fetch = fetch_of(self);
    struct call call;

    if (!handle_is_open(fetch->handle))
        return Qnil;
    call_begin(&call, fetch->handle, fetch->key);
    if (RTEST(failed))
        larder_fetch_fail(call.cache, call.key, call.key_len, &fetch->state);
    else
        larder_fetch_cancel(call.cache, call.key, call.key_len, &fetch->state);
    call_end(&call, LARDER_OK);
    return Qnil;
}

void define_fetch(VALUE native)
{
    VALUE fetch = rb_define_class_under(native, "Fetch", rb_cObject);

    rb_undef_alloc_func(fetch);
    rb_define_singleton_method(fetch, "start", start, 7);
    rb_define_method(fetch, "await", await, 0);
    rb_define_method(fetch, "reject", reject, 0);
    rb_define_method(fetch, "store", store, 2);
    rb_define_method(fetch, "give_up", give_up, 1);
}

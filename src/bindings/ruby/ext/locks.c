/*
 * Larder::Lock, and rate limits. A lock's block is run from here, as Mutex#synchronize's is, so
 * that no Timeout or Thread#kill can land between taking the lock and arranging its release.
 */
#include "native.h"

struct lock {
    VALUE handle, name;
    uint64_t fence;
    bool released; /* Or found to be lost. */
};

static VALUE lock_class;

static void lock_mark(void *pointer)
{
    const struct lock *lock = pointer;

    rb_gc_mark(lock->handle);
    rb_gc_mark(lock->name);
}

static const rb_data_type_t lock_type = {
    .wrap_struct_name = "Larder::Lock",
    .function = {.dmark = lock_mark, .dfree = ruby_xfree},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

static struct lock *lock_of(VALUE self)
{
    return rb_check_typeddata(self, &lock_type);
}

/* A busy cache is tried until it answers, or an idle worker would keep the lock for good. */
static enum larder_status unlock(struct lock *lock)
{
    enum larder_status status;
    struct call call;

    call_begin(&call, lock->handle, lock->name);
    do
        status = larder_unlock(call.cache, call.key, call.key_len, lock->fence);
    while (status == LARDER_BUSY);
    lock->released = true;
    return call_end(&call, status);
}

static VALUE release(VALUE self)
{
    succeeded(unlock(lock_of(self)));
    return Qnil;
}

static VALUE renew(VALUE self, VALUE ttl)
{
    const struct lock *lock = lock_of(self);
    uint64_t ms = duration_ms(ttl, "ttl");
    struct call call;

    call_begin(&call, lock->handle, lock->name);
    succeeded(call_end(
        &call, larder_extend_lock(call.cache, call.key, call.key_len, lock->fence, ms, false)));
    return self;
}

static VALUE fence(VALUE self)
{
    return ULL2NUM(lock_of(self)->fence);
}

static bool find_holder(VALUE handle, VALUE name, struct larder_holder *holder)
{
    struct call call;

    call_begin(&call, handle, name);
    return succeeded(
        call_end(&call, larder_lock_holder(call.cache, call.key, call.key_len, holder)));
}

static VALUE is_held(VALUE self)
{
    const struct lock *lock = lock_of(self);
    struct larder_holder holder;

    return boolean(handle_is_open(lock->handle) && find_holder(lock->handle, lock->name, &holder) &&
                   holder.own && holder.fence == lock->fence);
}

static VALUE is_locked(VALUE handle, VALUE name)
{
    return boolean(find_holder(handle, name, &(struct larder_holder){0}));
}

/* A block that ends well is told if it lost the lock meanwhile. */
static VALUE run_block(VALUE self)
{
    VALUE result = rb_yield(self);

    if (!lock_of(self)->released)
        release(self);
    return result;
}

/* One that is left by an exception or a jump goes on its way. */
static VALUE release_quietly(VALUE self)
{
    struct lock *lock = lock_of(self);

    if (!lock->released && handle_is_open(lock->handle))
        unlock(lock);
    return Qnil;
}

/* lock(name, ttl, timeout, otherwise): the Lock or its block's result, or else `otherwise`. */
static VALUE take_lock(VALUE handle, VALUE name, VALUE ttl, VALUE timeout, VALUE otherwise)
{
    struct larder_wait wait = {0};
    struct larder_lock_options options = {.ttl_ms = duration_ms(ttl, "ttl")};
    uint64_t patience = timeout_ms(timeout, "timeout"), deadline = wait_deadline(patience);
    struct lock *lock;
    VALUE self = TypedData_Make_Struct(lock_class, struct lock, &lock_type, lock);
    struct call call;

    lock->handle = handle;
    lock->name = rb_str_new_frozen(key_string(name));
    options.wait = patience ? &wait : NULL;
    for (;;) {
        call_begin(&call, handle, lock->name);
        if (succeeded(call_end(
                &call, larder_lock(call.cache, call.key, call.key_len, &options, &lock->fence))))
            return rb_block_given_p() ? rb_ensure(run_block, self, release_quietly, self) : self;
        if (!wait_to_retry(handle, &wait, deadline))
            return otherwise;
    }
}

static uint64_t count_of(VALUE count, const char *name)
{
    if (!FIXNUM_P(count) || FIX2LONG(count) < 0)
        rb_raise(rb_eArgError, "%s must be an Integer of 0 or more, not %+" PRIsVALUE, name, count);
    return FIX2LONG(count);
}

/* Returns the fields of a Larder::Verdict. */
static VALUE rate_limit(VALUE handle, VALUE key, VALUE given_limit, VALUE period, VALUE given_cost)
{
    uint64_t limit = count_of(given_limit, "limit"), cost = count_of(given_cost, "cost");
    uint64_t period_ms = duration_ms(period, "period");
    struct larder_verdict verdict;
    struct call call;

    if (!period_ms)
        rb_raise(rb_eArgError, "period must be a finite number of seconds, not %+" PRIsVALUE,
                 period);
    call_begin(&call, handle, key);
    succeeded(call_end(&call, larder_rate_limit(call.cache, call.key, call.key_len, limit,
                                                period_ms, cost, &verdict)));
    return rb_ary_new_from_args(4, boolean(verdict.allowed), ULL2NUM(verdict.remaining),
                                seconds_of(verdict.retry_after_ms), seconds_of(verdict.refill_ms));
}

void define_locks(VALUE larder, VALUE handle)
{
    rb_global_variable(&lock_class);
    lock_class = rb_define_class_under(larder, "Lock", rb_cObject);
    rb_undef_alloc_func(lock_class);
    rb_define_method(lock_class, "fence", fence, 0);
    rb_define_method(lock_class, "held?", is_held, 0);
    rb_define_method(lock_class, "release", release, 0);
    rb_define_method(lock_class, "renew", renew, 1);
    rb_define_method(handle, "lock", take_lock, 4);
    rb_define_method(handle, "locked?", is_locked, 1);
    rb_define_method(handle, "rate_limit", rate_limit, 4);
}

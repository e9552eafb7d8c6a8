/* Handle's calls on keys. */
#include "native.h"

/*
 * Rails judges expiry by Time.now, which an application's tests move, and keeps an expired entry
 * for race_condition_ttl. So its date of expiry goes in the item's note, with a tag that tells it
 * from other bindings' notes.
 *
 *   63    52 51                       0
 *   | 0xfff | microseconds since 1970 |
 */
#define DATE_LIMIT (UINT64_C(1) << 52)
#define DATE_TAG (~(DATE_LIMIT - 1))

static uint64_t note_of(VALUE date)
{
    double microseconds = NIL_P(date) ? DATE_LIMIT : NUM2DBL(date) * 1e6;

    if (microseconds < 0)
        return DATE_TAG;
    return microseconds < DATE_LIMIT ? DATE_TAG | (uint64_t)microseconds : 0;
}

static VALUE date_of(uint64_t note)
{
    return note >= DATE_TAG ? DBL2NUM((double)(note - DATE_TAG) / 1e6) : Qnil;
}

/* Returns [value, flags, date of expiry], with the token too if there is one, or nil. */
static VALUE read_as(VALUE self, VALUE key, enum larder_read_mode mode)
{
    struct larder_item item;
    VALUE value;

    if (value_read(self, key, &(struct larder_read_options){.mode = mode}, &item, &value))
        return Qnil;

    VALUE found = rb_ary_new_from_args(3, value, INT2FIX(item.flags), date_of(item.note));
    return mode == LARDER_AS_READ_TOKEN ? rb_ary_push(found, ULL2NUM(item.token)) : found;
}

static VALUE read_key(VALUE self, VALUE key)
{
    return read_as(self, key, LARDER_AS_READ);
}

static VALUE peek(VALUE self, VALUE key)
{
    return read_as(self, key, LARDER_AS_PEEK);
}

static VALUE take(VALUE self, VALUE key)
{
    return read_as(self, key, LARDER_AS_TAKE);
}

static VALUE read_token(VALUE self, VALUE key)
{
    return read_as(self, key, LARDER_AS_READ_TOKEN);
}

/* put(key, value, flags, ttl, date, condition), which is nil, :absent, :present or a token. */
static VALUE put(VALUE self, VALUE key, VALUE value, VALUE flags, VALUE ttl, VALUE date,
                 VALUE condition)
{
    struct larder_put_options options = {
        .flags = NUM2USHORT(flags), .ttl_ms = duration_ms(ttl, "ttl"), .note = note_of(date)};
    struct bytes bytes;
    struct call call;

    if (SYMBOL_P(condition)) {
        options.when =
            SYM2ID(condition) == rb_intern("absent") ? LARDER_IF_ABSENT : LARDER_IF_PRESENT;
    } else if (!NIL_P(condition)) {
        options.when = LARDER_IF_UNCHANGED;
        options.token = NUM2ULL(condition);
    }
    bytes_of(value, &bytes);
    call_begin(&call, self, key);
    enum larder_status status = call_end(
        &call, larder_put(call.cache, call.key, call.key_len, bytes.data, bytes.len, &options));
    RB_GC_GUARD(bytes.owner);
    return boolean(succeeded(status));
}

static VALUE incr_float(VALUE self, VALUE key, double delta, uint64_t ttl_ms)
{
    struct larder_incr_options options = {.ttl_ms = ttl_ms};
    struct call call;
    double sum;

    call_begin(&call, self, key);
    succeeded(call_end(
        &call, larder_incr_float(call.cache, call.key, call.key_len, delta, &options, &sum)));
    return DBL2NUM(sum);
}

static VALUE incr(VALUE self, VALUE key, VALUE amount, VALUE ttl)
{
    uint64_t ttl_ms = duration_ms(ttl, "ttl");
    struct call call;
    int64_t sum;

    if (RB_FLOAT_TYPE_P(amount))
        return incr_float(self, key, RFLOAT_VALUE(amount), ttl_ms);
    if (!RB_INTEGER_TYPE_P(amount))
        rb_raise(rb_eTypeError, "the amount must be an Integer or a Float, not %" PRIsVALUE,
                 rb_obj_class(amount));

    int64_t delta = NUM2LL(amount);
    call_begin(&call, self, key);
    succeeded(
        call_end(&call, larder_incr(call.cache, call.key, call.key_len, delta, ttl_ms, &sum)));
    return LL2NUM(sum);
}

static VALUE exists(VALUE self, VALUE key)
{
    struct call call;

    call_begin(&call, self, key);
    return boolean(succeeded(call_end(&call, larder_exists(call.cache, call.key, call.key_len))));
}

static VALUE delete_key(VALUE self, VALUE key)
{
    struct call call;

    call_begin(&call, self, key);
    return boolean(succeeded(call_end(&call, larder_del(call.cache, call.key, call.key_len))));
}

static VALUE delete_if(VALUE self, VALUE key, VALUE given)
{
    uint64_t token = NUM2ULL(given);
    struct call call;

    call_begin(&call, self, key);
    return boolean(
        succeeded(call_end(&call, larder_del_if(call.cache, call.key, call.key_len, token))));
}

static VALUE time_left(VALUE self, VALUE key)
{
    struct call call;
    uint64_t ms;

    call_begin(&call, self, key);
    if (!succeeded(call_end(&call, larder_ttl(call.cache, call.key, call.key_len, &ms))))
        return Qnil;
    return seconds_of(ms ? ms : UINT64_MAX);
}

static VALUE touch(VALUE self, VALUE key, VALUE ttl)
{
    uint64_t ms = duration_ms(ttl, "ttl");
    struct call call;

    call_begin(&call, self, key);
    return boolean(
        succeeded(call_end(&call, larder_touch(call.cache, call.key, call.key_len, ms))));
}

/* Yields each key as a binary String. A scan holds nothing, so the block may do as it likes. */
static VALUE scan(VALUE self)
{
    uint64_t cursor = 0;
    struct call call;

    for (;;) {
        call_begin(&call, self, Qundef);
        if (!succeeded(call_end(
                &call, larder_scan(call.cache, &cursor, call.key_copy, &call.key_len, NULL))))
            return Qnil;
        rb_yield(rb_str_new(call.key_copy, (long)call.key_len));
    }
}

static enum larder_status delete_from(const struct call *call, void *removed)
{
    return larder_del_prefix(call->cache, call->key, call->key_len, removed);
}

static VALUE delete_prefix(VALUE self, VALUE prefix)
{
    uint64_t removed = 0;

    prefix = rb_str_new_frozen(key_string(prefix));
    run_without_gvl(self, prefix, delete_from, &removed);
    RB_GC_GUARD(prefix);
    return ULL2NUM(removed);
}

static VALUE clear(VALUE self)
{
    struct call call;

    call_begin(&call, self, Qundef);
    succeeded(call_end(&call, larder_clear(call.cache)));
    return Qnil;
}

void define_keys(VALUE handle)
{
    rb_define_method(handle, "read", read_key, 1);
    rb_define_method(handle, "peek", peek, 1);
    rb_define_method(handle, "take", take, 1);
    rb_define_method(handle, "read_token", read_token, 1);
    rb_define_method(handle, "put", put, 6);
    rb_define_method(handle, "incr", incr, 3);
    rb_define_method(handle, "exist?", exists, 1);
    rb_define_method(handle, "delete", delete_key, 1);
    rb_define_method(handle, "delete_if", delete_if, 2);
    rb_define_method(handle, "ttl", time_left, 1);
    rb_define_method(handle, "touch", touch, 2);
    rb_define_method(handle, "scan", scan, 0);
    rb_define_method(handle, "delete_prefix", delete_prefix, 1);
    rb_define_method(handle, "clear", clear, 0);
}

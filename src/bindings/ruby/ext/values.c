/*
 * Ruby's values as bytes and flags. Strings and numbers are plain, for other languages to read.
 * lib/ marshals the rest.
 */
#include "native.h"

#include <math.h>
#include <ruby/encoding.h>

/* Most values fit this much stack. A longer one takes a second lookup, and is copied only once. */
#define SHORT_VALUE 4096

/* A subclass, an instance variable or a singleton method would be lost from plain bytes. */
static int string_flags(VALUE string)
{
    int encoding = rb_enc_get_index(string);

    if (RBASIC_CLASS(string) != rb_cString || rb_ivar_count(string))
        return FLAGS_MARSHAL;
    if (encoding == rb_ascii8bit_encindex())
        return LARDER_FLAGS_BYTES;
    if (encoding != rb_utf8_encindex() && encoding != rb_usascii_encindex())
        return FLAGS_MARSHAL;
    return rb_enc_str_coderange(string) == ENC_CODERANGE_BROKEN ? FLAGS_MARSHAL : LARDER_FLAGS_TEXT;
}

/* Native.flags_for(value). MARSHAL means that the caller must dump it. */
static VALUE flags_for(VALUE self, VALUE value)
{
    if (RB_TYPE_P(value, T_STRING))
        return INT2FIX(string_flags(value));
    if (RB_INTEGER_TYPE_P(value))
        return INT2FIX(LARDER_FLAGS_INTEGER);
    if (RB_FLOAT_TYPE_P(value) && isfinite(RFLOAT_VALUE(value)))
        return INT2FIX(LARDER_FLAGS_FLOAT);
    return INT2FIX(FLAGS_MARSHAL);
}

/* Native.short_text?(name, most): is it an exact String in UTF-8, of 1 to `most` bytes? */
static VALUE is_short_text(VALUE self, VALUE name, VALUE most)
{
    return boolean(RB_TYPE_P(name, T_STRING) && RBASIC_CLASS(name) == rb_cString &&
                   RB_ENCODING_GET_INLINED(name) == rb_utf8_encindex() && RSTRING_LEN(name) > 0 &&
                   RSTRING_LEN(name) <= NUM2LONG(most));
}

void bytes_of(VALUE value, struct bytes *bytes)
{
    bytes->owner = Qnil;
    if (FIXNUM_P(value)) {
        bytes->data = bytes->digits;
        bytes->len = snprintf(bytes->digits, sizeof bytes->digits, "%ld", FIX2LONG(value));
        return;
    }
    bytes->owner = rb_str_new_frozen(rb_obj_as_string(value));
    bytes->data = RSTRING_PTR(bytes->owner);
    bytes->len = RSTRING_LEN(bytes->owner);
}

static VALUE parse_integer(VALUE text)
{
    return rb_str_to_inum(text, 10, true);
}

static VALUE keep_text(VALUE text, VALUE error)
{
    return text;
}

/* A value that does not match its flags, as after an append, stays a String. */
static VALUE decode(VALUE string, uint16_t flags)
{
    switch (flags) {
    case LARDER_FLAGS_TEXT:
        return rb_enc_associate_index(string, rb_utf8_encindex());
    case LARDER_FLAGS_INTEGER:
        return rb_rescue(parse_integer, string, keep_text, string);
    case LARDER_FLAGS_FLOAT:
        return rb_rescue(rb_Float, string, keep_text, string);
    default:
        return string;
    }
}

struct long_value {
    VALUE string;
    int raised; /* rb_protect()'s state. */
};

static VALUE new_string(VALUE size)
{
    return rb_str_new(NULL, FIX2LONG(size));
}

static void *allocate_string(void *arg, size_t size)
{
    struct long_value *value = arg;

    value->string = rb_protect(new_string, LONG2FIX((long)size), &value->raised);
    return value->raised ? NULL : RSTRING_PTR(value->string);
}

struct disk_read {
    struct larder_buffer buffer;
    const struct larder_read_options *options;
    struct larder_item *item;
    enum larder_status status;
};

/* Gives only a failure. */
static enum larder_status read_in_job(const struct call *call, void *arg)
{
    struct disk_read *job = arg;

    job->status = larder_read_into(call->cache, call->key, call->key_len, &job->buffer,
                                   job->options, job->item);
    return job->status == LARDER_MISS || job->status == LARDER_EXISTS ||
                   job->status == LARDER_CHANGED || job->status == LARDER_SHORT_BUFFER
               ? LARDER_OK
               : job->status;
}

/*
 * Reads a value that is on the disk without the GVL, so that a slow disk holds up no other thread.
 * Gives LARDER_SHORT_BUFFER for any other, and for one that has grown meanwhile.
 */
static enum larder_status read_spilled(VALUE handle, VALUE key,
                                       const struct larder_read_options *options,
                                       struct larder_item *item, VALUE *value)
{
    struct call call;

    call_begin(&call, handle, key);
    if (call_end(&call, larder_peek(call.cache, call.key, call.key_len, NULL, 0, item)) !=
            LARDER_OK ||
        !item->disk_bytes)
        return LARDER_SHORT_BUFFER;

    VALUE string = rb_str_new(NULL, item->disk_bytes);
    struct disk_read job = {
        {.bytes = RSTRING_PTR(string), .size = item->disk_bytes}, options, .item = item};
    run_without_gvl(handle, key, read_in_job, &job);
    if (job.status == LARDER_OK)
        *value = decode(rb_str_resize(string, (long)item->length), item->flags);
    RB_GC_GUARD(string);
    return job.status;
}

static enum larder_status read_with_gvl(VALUE handle, VALUE key,
                                        const struct larder_read_options *options,
                                        struct larder_item *item, VALUE *value)
{
    char stack[SHORT_VALUE];
    struct long_value heap = {Qnil, 0};
    struct larder_buffer buffer = {
        .bytes = stack, .size = sizeof stack, .allocate = allocate_string, .arg = &heap};
    struct call call;

    call_begin(&call, handle, key);
    enum larder_status status = call_end(
        &call, larder_read_into(call.cache, call.key, call.key_len, &buffer, options, item));
    if (heap.raised)
        rb_jump_tag(heap.raised);
    if (!succeeded(status))
        return status;

    long length = (long)item->length;
    *value =
        decode(NIL_P(heap.string) ? rb_str_new(stack, length) : rb_str_resize(heap.string, length),
               item->flags);
    return LARDER_OK;
}

enum larder_status value_read(VALUE handle, VALUE key, const struct larder_read_options *options,
                              struct larder_item *item, VALUE *value)
{
    enum larder_status status = require_open(handle)->tiered
                                    ? read_spilled(handle, key, options, item, value)
                                    : LARDER_SHORT_BUFFER;

    return status == LARDER_SHORT_BUFFER ? read_with_gvl(handle, key, options, item, value)
                                         : status;
}

void define_values(VALUE native)
{
    rb_define_const(native, "BYTES", INT2FIX(LARDER_FLAGS_BYTES));
    rb_define_const(native, "MARSHAL", INT2FIX(FLAGS_MARSHAL));
    rb_define_const(native, "CODED_ENTRY", INT2FIX(FLAGS_CODED_ENTRY));
    rb_define_const(native, "MARSHALED_ENTRY", INT2FIX(FLAGS_MARSHALED_ENTRY));
    rb_define_singleton_method(native, "flags_for", flags_for, 1);
    rb_define_singleton_method(native, "short_text?", is_short_text, 2);
}

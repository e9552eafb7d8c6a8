/* Handle owns one struct larder, and frees it once it is closed and no call is using it. */
#include "native.h"

static void handle_free(void *pointer)
{
    struct handle *handle = pointer;

    close_with_gvl(handle->cache);
    xfree(handle);
}

static const rb_data_type_t handle_type = {
    .wrap_struct_name = "Larder::Native::Handle",
    .function = {.dfree = handle_free},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED,
};

static struct handle *handle_of(VALUE self)
{
    return rb_check_typeddata(self, &handle_type);
}

bool handle_is_open(VALUE self)
{
    return !handle_of(self)->closed;
}

struct handle *require_open(VALUE self)
{
    struct handle *handle = handle_of(self);

    if (handle->closed)
        rb_raise(rb_path2class("Larder::ClosedError"), "this cache is closed: open it again");
    return handle;
}

/*
 * Ruby raises SystemStackError from its handler of the fault, wherever that is. So touch each page
 * of the 48 KiB that the library may use, and overflow here instead. alloca() keeps a frame
 * pointer, by which that handler tells an overflow from a crash.
 */
static __attribute__((noinline)) void reach_stack(void)
{
    long size = 52 << 10;
    volatile char *stack = alloca(size);

    for (long at = size - 1; at >= 0; at -= 4000)
        stack[at] = 0;
}

void call_begin(struct call *call, VALUE self, VALUE key)
{
    reach_stack();
    call->handle = require_open(self);
    if (key != Qundef) {
        key = key_string(key);
        call->key = RSTRING_PTR(key);
        call->key_len = RSTRING_LEN(key);
        /* The library refuses a longer key without reading it. */
        if (call->key_len <= sizeof call->key_copy)
            call->key = memcpy(call->key_copy, call->key, call->key_len);
    }
    call->cache = call->handle->cache;
    call->handle->calls++;
    gvl_call_begins();
}

static void free_if_unused(struct handle *handle)
{
    struct larder *cache = handle->cache;

    if (handle->closed && !handle->calls) {
        handle->cache = NULL;
        close_with_gvl(cache);
    }
}

enum larder_status call_end(struct call *call, enum larder_status status)
{
    call->handle->calls--;
    free_if_unused(call->handle);
    return status;
}

static VALUE handle_close(VALUE self)
{
    struct handle *handle = handle_of(self);

    handle->closed = true;
    free_if_unused(handle);
    return Qnil;
}

/* A Handle starts closed. */
static VALUE handle_allocate(VALUE class)
{
    struct handle *handle;
    VALUE self = TypedData_Make_Struct(class, struct handle, &handle_type, handle);

    handle->closed = true;
    return self;
}

static VALUE option(VALUE options, const char *name)
{
    return rb_hash_lookup(options, ID2SYM(rb_intern(name)));
}

static uint64_t number_option(VALUE options, const char *name)
{
    VALUE number = option(options, name);

    return NIL_P(number) ? 0 : NUM2ULL(number);
}

/* The String is frozen, and stays where it is while *text is on the stack. */
static const char *text_or_null(volatile VALUE *text)
{
    return NIL_P(*text) ? NULL : rb_string_value_cstr(text);
}

struct opening {
    const char *name;
    struct larder_options options;
    struct handle *handle;
};

static enum larder_status open_cache(const struct call *call, void *arg)
{
    struct opening *opening = arg;
    struct handle *handle = opening->handle;
    struct larder_disk disk;
    enum larder_status status = larder_open(opening->name, &opening->options, &handle->cache);

    handle->tiered =
        opening->options.disk ||
        (status == LARDER_OK && larder_disk_info(handle->cache, &disk) == LARDER_OK && disk.size);
    return status;
}

/* Handle.open(name, options), as Larder::Options gives them. Opening may rebuild the cache. */
static VALUE handle_open(VALUE class, VALUE given_name, VALUE options)
{
    Check_Type(options, T_HASH);

    VALUE self = handle_allocate(class);
    volatile VALUE name = given_name, disk = option(options, "disk");
    volatile VALUE policy = option(options, "policy"), owner = option(options, "owner");
    struct opening opening = {
        .name = text_or_null(&name),
        .options = {.size = number_option(options, "size"),
                    .policy = text_or_null(&policy),
                    .events_size = number_option(options, "events_size"),
                    .compress_above = number_option(options, "compress_above"),
                    .disk = text_or_null(&disk),
                    .disk_size = number_option(options, "disk_size"),
                    .owner = text_or_null(&owner),
                    .mode = (uint32_t)number_option(options, "mode"),
                    .creation = (enum larder_creation)number_option(options, "create"),
                    .read_only = RTEST(option(options, "read_only"))},
        .handle = handle_of(self),
    };

    run_without_gvl(Qundef, Qundef, open_cache, &opening);
    handle_of(self)->closed = false;
    return self;
}

VALUE define_handle(VALUE native)
{
    VALUE handle = rb_define_class_under(native, "Handle", rb_cObject);

    rb_define_const(native, "CREATE_IF_MISSING", INT2FIX(LARDER_CREATE_IF_MISSING));
    rb_define_const(native, "CREATE_NEVER", INT2FIX(LARDER_CREATE_NEVER));
    rb_define_const(native, "CREATE_ON_WRITE", INT2FIX(LARDER_CREATE_ON_WRITE));
    rb_define_alloc_func(handle, handle_allocate);
    rb_define_singleton_method(handle, "open", handle_open, 2);
    rb_define_method(handle, "close", handle_close, 0);
    return handle;
}

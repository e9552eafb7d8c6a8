/* Describing and removing a cache. */
#include "native.h"

#include <sys/statvfs.h>

static void set(VALUE hash, const char *name, VALUE value)
{
    rb_hash_aset(hash, ID2SYM(rb_intern(name)), value);
}

static VALUE stats(VALUE self)
{
    VALUE hash = rb_hash_new();
    struct larder_stats stats;
    struct call call;

    call_begin(&call, self, Qundef);
    succeeded(call_end(&call, larder_stats(call.cache, &stats)));
#define SET_STAT(name, kind, help) set(hash, #name, ULL2NUM(stats.name));
    LARDER_STATS(SET_STAT)
    return hash;
}

static VALUE text_or_nil(const char *text)
{
    return text ? rb_utf8_str_new_cstr(text) : Qnil;
}

/* UINT64_MAX is a pending "none". */
static VALUE pending(uint64_t size)
{
    return size ? ULL2NUM(size == UINT64_MAX ? 0 : size) : Qnil;
}

static VALUE info(VALUE self)
{
    VALUE hash = rb_hash_new();
    struct larder_info info;
    struct larder_disk disk;
    struct call call;

    call_begin(&call, self, Qundef);
    succeeded(call_end(&call, larder_disk_info(call.cache, &disk)));
    call_begin(&call, self, Qundef);
    succeeded(call_end(&call, larder_info(call.cache, &info)));
    /* The strings are the handle's, and another thread may have closed it during the call. */
    require_open(self);
    set(hash, "path", text_or_nil(info.path));
    set(hash, "policy", text_or_nil(info.policy));
    set(hash, "size", ULL2NUM(info.size));
    set(hash, "size_min", ULL2NUM(info.size_min));
    set(hash, "size_max", ULL2NUM(info.size_max));
    set(hash, "value_max", ULL2NUM(info.value_max));
    set(hash, "events_size", ULL2NUM(info.events_size));
    set(hash, "compress_above", ULL2NUM(info.compress_above));
    set(hash, "disk", text_or_nil(disk.size ? disk.path : NULL));
    set(hash, "disk_size", ULL2NUM(disk.size));
    set(hash, "disk_problem", text_or_nil(disk.problem));
    set(hash, "uid", UINT2NUM(info.uid));
    set(hash, "gid", UINT2NUM(info.gid));
    set(hash, "mode", UINT2NUM(info.mode));
    set(hash, "pending_size", pending(info.pending_size));
    set(hash, "pending_events_size", pending(info.pending_events_size));
    set(hash, "pending_disk", boolean(info.pending_disk));
    set(hash, "pending_disk_size", pending(info.pending_disk_size));
    set(hash, "pending_policy", text_or_nil(info.pending_policy));
    set(hash, "pending_reason", text_or_nil(info.pending_reason));
    return hash;
}

static enum larder_status remove_file(const struct call *call, void *name)
{
    return larder_remove(name);
}

/* The name is frozen. */
static VALUE remove_cache(VALUE self, VALUE name)
{
    run_without_gvl(Qundef, Qundef, remove_file, StringValueCStr(name));
    RB_GC_GUARD(name);
    return Qnil;
}

/* Native.file_of(name): where a cache with a name, rather than a path, is. */
static VALUE file_of(VALUE self, VALUE name)
{
    return rb_sprintf("%s/" LARDER_FILE_PREFIX "%" PRIsVALUE, larder_folder(), name);
}

static VALUE free_space(VALUE self, VALUE folder)
{
    struct statvfs system;

    if (statvfs(StringValueCStr(folder), &system))
        rb_sys_fail_str(folder);
    /* A tmpfs with no limit reports no blocks. */
    return ULL2NUM(system.f_blocks ? (uint64_t)system.f_bavail * system.f_frsize : UINT64_MAX);
}

static VALUE parse_size(VALUE self, VALUE text)
{
    uint64_t bytes;

    succeeded(larder_parse_size(StringValueCStr(text), &bytes));
    return ULL2NUM(bytes);
}

void define_admin(VALUE native, VALUE handle)
{
    rb_define_const(native, "SIZE_DEFAULT", ULL2NUM(LARDER_SIZE_DEFAULT));
    rb_define_singleton_method(native, "remove", remove_cache, 1);
    rb_define_singleton_method(native, "file_of", file_of, 1);
    rb_define_singleton_method(native, "free_space", free_space, 1);
    rb_define_singleton_method(native, "parse_size", parse_size, 1);
    rb_define_method(handle, "stats", stats, 0);
    rb_define_method(handle, "info", info, 0);
}

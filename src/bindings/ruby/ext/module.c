/* The extension's entry point. */
#include "native.h"

RUBY_FUNC_EXPORTED void Init_native(void);

void Init_native(void)
{
    VALUE larder = rb_define_module("Larder");
    VALUE native = rb_define_module_under(larder, "Native");
    VALUE handle = define_handle(native);

    rb_define_const(larder, "VERSION", rb_obj_freeze(rb_utf8_str_new_cstr(larder_version())));
    rb_define_const(larder, "KEY_MAX", INT2FIX(LARDER_KEY_MAX));
    define_gvl_hook();
    define_values(native);
    define_keys(handle);
    define_admin(native, handle);
    define_fetch(native);
    define_locks(larder, handle);
}

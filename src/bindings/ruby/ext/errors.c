/* Statuses as the exceptions of lib/larder/errors.rb. */
#include "native.h"

static const char *const classes[] = {
    [LARDER_FULL] = "Larder::FullError",
    [LARDER_BUSY] = "Larder::BusyError",
    [LARDER_TOO_BIG] = "Larder::TooBigError",
    [LARDER_WRONG_TYPE] = "Larder::WrongTypeError",
    [LARDER_NOT_INTEGER] = "Larder::NotIntegerError",
    [LARDER_OVERFLOW] = "Larder::OverflowError",
    [LARDER_CORRUPT] = "Larder::CorruptError",
    [LARDER_INVALID] = "Larder::InvalidError",
    [LARDER_NO_CACHE] = "Larder::NoCacheError",
    [LARDER_DENIED] = "Larder::DeniedError",
    [LARDER_READ_ONLY] = "Larder::ReadOnlyError",
    [LARDER_NO_MEMORY] = "Larder::NoSpaceError",
    [LARDER_INCOMPATIBLE] = "Larder::IncompatibleError",
    [LARDER_NOT_HELD] = "Larder::LockLostError",
};

void raise_message(enum larder_status status, const char *message)
{
    VALUE text = rb_utf8_str_new_cstr(message);
    const char *name = status < sizeof classes / sizeof *classes ? classes[status] : NULL;

    rb_exc_raise(rb_exc_new_str(rb_path2class(name ? name : "Larder::Error"), text));
}

void raise_status(enum larder_status status)
{
    raise_message(status, larder_last_error());
}

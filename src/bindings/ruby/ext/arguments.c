/* Keys and durations as C values. */
#include "native.h"

#include <math.h>

VALUE key_string(VALUE key)
{
    if (RB_TYPE_P(key, T_STRING))
        return key;
    if (!SYMBOL_P(key))
        rb_raise(rb_eTypeError, "a key must be a String or a Symbol, not %" PRIsVALUE,
                 rb_obj_class(key));
    return rb_sym2str(key);
}

/* Ask is_a?, through which Rails' Duration passes for a Numeric. */
static double seconds_in(VALUE duration, const char *name)
{
    if (FIXNUM_P(duration))
        return (double)FIX2LONG(duration);
    if (!RB_FLOAT_TYPE_P(duration) &&
        !RTEST(rb_funcall(duration, rb_intern("is_a?"), 1, rb_cNumeric)))
        rb_raise(rb_eTypeError, "%s must be a number of seconds, not %+" PRIsVALUE, name, duration);
    return NUM2DBL(duration);
}

static uint64_t rounded_up(double seconds, uint64_t infinite)
{
    return seconds * 1000 < 0x1p63 ? (uint64_t)ceil(seconds * 1000) : infinite;
}

uint64_t duration_ms(VALUE duration, const char *name)
{
    if (NIL_P(duration))
        return 0;

    /* Refuse 0, which means "never expire" in some caches and "expire at once" in others. */
    double seconds = seconds_in(duration, name);
    if (!(seconds > 0))
        rb_raise(rb_eArgError, "%s must be more than 0 seconds, not %+" PRIsVALUE, name, duration);
    return rounded_up(seconds, 0);
}

uint64_t timeout_ms(VALUE duration, const char *name)
{
    double seconds = NIL_P(duration) ? INFINITY : seconds_in(duration, name);

    if (!(seconds >= 0))
        rb_raise(rb_eArgError, "%s must be 0 or more seconds, not %+" PRIsVALUE, name, duration);
    return rounded_up(seconds, UINT64_MAX);
}

VALUE seconds_of(uint64_t ms)
{
    return DBL2NUM(ms == UINT64_MAX ? INFINITY : (double)ms / 1000);
}

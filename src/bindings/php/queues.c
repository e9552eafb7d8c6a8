/* Lists and sorted sets as queues. Their members are plain strings, for other languages to read. */
#include "extension.h"

static struct larder_member member_of(const zend_string *string)
{
    return (struct larder_member){.bytes = ZSTR_VAL(string), .length = ZSTR_LEN(string)};
}

/* ---- Pushing ------------------------------------------------------------------------------- */

/* Converts the arguments after the key in place, as strict_types allows. Throws if it cannot. */
static bool parse_elements(zval *given, uint32_t count)
{
    zend_string *string;

    for (uint32_t i = 0; i < count; i++) {
        if (!zend_parse_arg_str(&given[i], &string, false, i + 2)) {
            zend_wrong_parameter_type_error(i + 2, Z_EXPECTED_STRING, &given[i]);
            return false;
        }
    }
    return true;
}

static void push(INTERNAL_FUNCTION_PARAMETERS, typeof(larder_lpush) *add)
{
    zend_string *name;
    uint64_t length;
    struct key key;
    uint32_t count = 0;
    zval *given = NULL;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S*", &name, &given, &count) == FAILURE ||
        !parse_elements(given, count))
        RETURN_THROWS();
    if (!key_make_or_warn(&key, name))
        RETURN_FALSE;

    struct larder_member *elements = safe_emalloc(count, sizeof *elements, 0);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = member_of(Z_STR(given[i]));
    enum larder_status status = add(key.cache, key.bytes, key.len, elements, count, &length);
    efree(elements);

    if (!succeeded_or_warn(status))
        RETURN_FALSE;
    RETURN_LONG((zend_long)length);
}

PHP_FUNCTION(larder_lpush)
{
    push(INTERNAL_FUNCTION_PARAM_PASSTHRU, larder_lpush);
}

PHP_FUNCTION(larder_rpush)
{
    push(INTERNAL_FUNCTION_PARAM_PASSTHRU, larder_rpush);
}

PHP_FUNCTION(larder_zadd)
{
    zend_string *name, *given;
    struct key key;
    uint64_t added;
    double score;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "SdS", &name, &score, &given) == FAILURE)
        RETURN_THROWS();
    if (zend_isnan(score)) {
        zend_argument_value_error(2, "must be a number, not NAN");
        RETURN_THROWS();
    }

    struct larder_member member = member_of(given);
    member.score = score;
    if (!key_make_or_warn(&key, name) ||
        !succeeded_or_warn(larder_zadd(key.cache, key.bytes, key.len, &member, 1, 0, &added)))
        RETURN_FALSE;
    RETURN_LONG((zend_long)added);
}

/* ---- Counting ------------------------------------------------------------------------------ */

static void measure(INTERNAL_FUNCTION_PARAMETERS, typeof(larder_llen) *count)
{
    zend_string *name;
    uint64_t length;
    struct key key;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) == FAILURE)
        RETURN_THROWS();
    if (!key_make_or_warn(&key, name) ||
        !succeeded_or_warn(count(key.cache, key.bytes, key.len, &length)))
        RETURN_FALSE;
    RETURN_LONG((zend_long)length);
}

PHP_FUNCTION(larder_llen)
{
    measure(INTERNAL_FUNCTION_PARAM_PASSTHRU, larder_llen);
}

PHP_FUNCTION(larder_zcard)
{
    measure(INTERNAL_FUNCTION_PARAM_PASSTHRU, larder_zcard);
}

/* ---- Popping ------------------------------------------------------------------------------- */

/* The cache's keys for a pop. They are copies, as a signal handler may change the script's. */
struct queues {
    struct larder_member *keys;
    size_t count;
};

static bool queues_add(struct queues *queues, const zend_string *name)
{
    struct key key;

    if (!key_make_or_warn(&key, name))
        return false;
    queues->keys[queues->count++] =
        (struct larder_member){.bytes = estrndup(key.bytes, key.len), .length = key.len};
    return true;
}

/* Takes an array of names or, if that is NULL, one name. Call queues_free() even if it fails. */
static bool queues_make(struct queues *queues, HashTable *names, const zend_string *name)
{
    zval *given;

    *queues = (struct queues){
        .keys = safe_emalloc(names ? zend_hash_num_elements(names) : 1, sizeof *queues->keys, 0)};
    if (!names)
        return queues_add(queues, name);
    if (!zend_hash_num_elements(names)) {
        zend_argument_value_error(1, "must have at least one key");
        return false;
    }
    ZEND_HASH_FOREACH_VAL(names, given)
    {
        ZVAL_DEREF(given);
        if (Z_TYPE_P(given) != IS_STRING) {
            zend_argument_type_error(1, "must hold only strings, %s given",
                                     zend_zval_type_name(given));
            return false;
        }
        if (!queues_add(queues, Z_STR_P(given)))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static void queues_free(struct queues *queues)
{
    for (size_t i = 0; i < queues->count; i++)
        efree((void *)queues->keys[i].bytes);
    efree(queues->keys);
}

/* Sets answer to [key, member] or [key, member, score], to null at the timeout, or to false. */
static void await_member(const struct queues *queues, enum larder_pop from, uint64_t timeout_ms,
                         struct larder_members *popped, zval *answer)
{
    struct larder_wait wait = {0};
    struct larder_pop_options options = {.from = from, .wait = timeout_ms ? &wait : NULL};
    uint64_t deadline = wait_deadline(timeout_ms);
    enum larder_status status;
    size_t which;

    do
        status = larder_bpop(APCU_G(cache), queues->keys, queues->count, &options, &which, popped);
    while (status == LARDER_MISS && wait_to_retry(APCU_G(cache), &wait, deadline));

    if (status == LARDER_MISS) {
        ZVAL_NULL(answer);
    } else if (!succeeded_or_warn(status)) {
        ZVAL_FALSE(answer);
    } else {
        const struct larder_member *key = &queues->keys[which];

        array_init(answer);
        add_next_index_stringl(answer, (const char *)key->bytes + APCU_G(prefix_len),
                               key->length - APCU_G(prefix_len));
        add_next_index_stringl(answer, popped->at->bytes, popped->at->length);
        if (from == LARDER_POP_MIN || from == LARDER_POP_MAX)
            add_next_index_double(answer, popped->at->score);
    }
}

static void pop(INTERNAL_FUNCTION_PARAMETERS, enum larder_pop from)
{
    struct queues queues;
    uint64_t timeout_ms;
    zend_string *name;
    HashTable *names;
    double timeout;

    ZEND_PARSE_PARAMETERS_START(2, 2)
    Z_PARAM_ARRAY_HT_OR_STR(names, name)
    Z_PARAM_DOUBLE(timeout)
    ZEND_PARSE_PARAMETERS_END();

    if (!duration_ms(2, timeout, &timeout_ms))
        RETURN_THROWS();
    if (queues_make(&queues, names, name))
        await_member(&queues, from, timeout_ms, &APCU_G(popped), return_value);
    else
        RETVAL_FALSE;
    larder_members_free(&APCU_G(popped));
    queues_free(&queues);
}

PHP_FUNCTION(larder_blpop)
{
    pop(INTERNAL_FUNCTION_PARAM_PASSTHRU, LARDER_POP_LEFT);
}

PHP_FUNCTION(larder_brpop)
{
    pop(INTERNAL_FUNCTION_PARAM_PASSTHRU, LARDER_POP_RIGHT);
}

PHP_FUNCTION(larder_bzpopmin)
{
    pop(INTERNAL_FUNCTION_PARAM_PASSTHRU, LARDER_POP_MIN);
}

PHP_FUNCTION(larder_bzpopmax)
{
    pop(INTERNAL_FUNCTION_PARAM_PASSTHRU, LARDER_POP_MAX);
}

void queues_end_request(void)
{
    larder_members_free(&APCU_G(popped));
}

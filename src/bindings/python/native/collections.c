/* The methods on hashes, lists, sets and sorted sets. Those with options are in Python. */
#include "members.h"

#define KEY f->cache, f->given[0].bytes, f->given[0].length
#define KEYS f->cache, f->given, f->count
#define MEMBER f->given[1].bytes, f->given[1].length
#define VALUE f->given[1].value, f->given[1].value_len
#define MEMBERS f->given + 1, f->count - 1
#define INT(n) f->integers[n]
#define NUMBER(call, ...) py_number(f, call(__VA_ARGS__, &f->number))
#define LIST(shape, call, ...) py_members(f, shape, call(__VA_ARGS__, &f->got))
#define FIRST(shape, call, ...) py_first(f, shape, call(__VA_ARGS__, &f->got))
#define SCORE(call, ...) py_score(&f->given->score, call(__VA_ARGS__, &f->given->score))
#define BOOL(call, ...) py_bool_or_raise(py_returned(call(__VA_ARGS__)))

static PyObject *true_or_raise(enum larder_status status)
{
    return py_returned(status) == LARDER_OK ? Py_NewRef(Py_True) : py_raise(status);
}

static PyObject *set_element(struct py_frame *f)
{
    enum larder_status status = py_returned(larder_lset(KEY, INT(0), MEMBER));
    if (status == LARDER_MISS || status == LARDER_INVALID)
        return PyErr_Format(PyExc_IndexError, "the list has no index %lld", (long long)INT(0));
    return true_or_raise(status);
}

static PyObject *remove_elements(struct py_frame *f)
{
    py_release_gil_if_large(f, 1);
    return NUMBER(larder_lrem, KEY, INT(0), MEMBER);
}

static PyObject *insert_element(struct py_frame *f)
{
    py_release_gil_if_large(f, 1);
    enum larder_status status = larder_linsert(KEY, INT(0), MEMBER, VALUE, &f->number);
    if (status == LARDER_MISS && f->number)
        f->number = (uint64_t)-1;
    return py_number(f, status == LARDER_MISS ? LARDER_OK : status);
}

static PyObject *as_set(PyObject *list)
{
    PyObject *set = list ? PySet_New(list) : NULL;
    Py_XDECREF(list);
    return set;
}

static PyObject *combine(struct py_frame *f, typeof(larder_sinter) call)
{
    py_release_gil_if_large(f, f->count);
    return as_set(LIST(PY_NAMES, call, KEYS));
}

/* A cursor has 64 bits, and crosses into Python as a signed number. */
static PyObject *scan(struct py_frame *f, enum py_shape shape, typeof(larder_hscan) call)
{
    PyObject *members = LIST(shape, call, KEY, (uint64_t *)&INT(0), INT(1));
    return members ? Py_BuildValue("LN", (long long)INT(0), members) : NULL;
}

static PyObject *by_rank(struct py_frame *f)
{
    return LIST(INT(3) ? PY_SCORED : PY_NAMES, (INT(2) ? larder_zrevrange : larder_zrange), KEY,
                INT(0), INT(1));
}

static PyObject *by_score(struct py_frame *f)
{
    return LIST(INT(3) ? PY_SCORED : PY_NAMES,
                (INT(2) ? larder_zrevrangebyscore : larder_zrangebyscore), KEY, &f->scores, INT(0),
                INT(1));
}

static bool found_only(const struct larder_members *got, const struct larder_member *member)
{
    return got->count == 1 && got->at->length == member->length &&
           memcmp(got->at->bytes, member->bytes, member->length) == 0;
}

/* Reads the member back at its rank, so that the rank and the score are of one instant. */
static PyObject *rank_with_score(struct py_frame *f)
{
    for (;;) {
        enum larder_status status =
            (INT(0) ? larder_zrevrank : larder_zrank)(KEY, MEMBER, &f->number);
        int64_t rank = (int64_t)f->number;
        if (status == LARDER_OK)
            status = (INT(0) ? larder_zrevrange : larder_zrange)(KEY, rank, rank, &f->got);
        if (py_returned(status) != LARDER_OK)
            return py_number(f, status);
        if (found_only(&f->got, &f->given[1]))
            return Py_BuildValue("Ld", (long long)rank, f->got.at->score);
    }
}

static PyObject *add_to_field(struct py_frame *f)
{
    return py_number(f, larder_hincrby(KEY, MEMBER, INT(0), (int64_t *)&f->number));
}

/* X(name, form, parameters, result, doc) */
/* clang-format off */
#define METHODS(X)                                                                                 \
    X(hsetnx, "mv", "name, key, value", BOOL(larder_hsetnx, KEY, MEMBER, VALUE),                   \
      "Set a field only if it is absent, and tell whether it was.")                                \
    X(hget, "m", "name, key", FIRST(PY_VALUES, larder_hmget, KEY, MEMBERS),                        \
      "Return a field's value, or None.")                                                          \
    X(hdel, "*m", "name, *keys", NUMBER(larder_hdel, KEY, MEMBERS),                                \
      "Remove fields, and return how many there were.")                                            \
    X(hexists, "m", "name, key", BOOL(larder_hexists, KEY, MEMBER),                                \
      "Tell whether a field has a value.")                                                         \
    X(hlen, "", "name", NUMBER(larder_hlen, KEY), "Return how many fields a hash has.")            \
    X(hkeys, "", "name", LIST(PY_NAMES, larder_hkeys, KEY), "Return every field.")                 \
    X(hvals, "", "name", LIST(PY_VALUES, larder_hgetall, KEY), "Return every field's value.")      \
    X(lpush, "*m", "name, *values", NUMBER(larder_lpush, KEY, MEMBERS),                            \
      "Add each element in turn at index 0, and return the list's length.")                        \
    X(rpush, "*m", "name, *values", NUMBER(larder_rpush, KEY, MEMBERS),                            \
      "Add elements at the end, and return the list's length.")                                    \
    X(llen, "", "name", NUMBER(larder_llen, KEY), "Return a list's length.")                       \
    X(lindex, "i", "name, index", FIRST(PY_NAMES, larder_lrange, KEY, INT(0), INT(0)),             \
      "Return the element at an index, or None.")                                                  \
    X(lset, "im", "name, index, value", set_element(f),                                            \
      "Replace the element at an index, or raise IndexError.")                                     \
    X(lrange, "ii", "name, start, end", LIST(PY_NAMES, larder_lrange, KEY, INT(0), INT(1)),        \
      "Return the elements from start to end, both included.")                                     \
    X(ltrim, "ii", "name, start, end", true_or_raise(larder_ltrim(KEY, INT(0), INT(1))),           \
      "Keep only the elements from start to end, both included.")                                  \
    X(lrem, "im", "name, count, value", remove_elements(f),                                        \
      "Remove the first count equal elements, the last -count, or with 0 all. Return how many.")   \
    X(sadd, "*m", "name, *values", NUMBER(larder_sadd, KEY, MEMBERS),                              \
      "Add members, and return how many are new.")                                                 \
    X(srem, "*m", "name, *values", NUMBER(larder_srem, KEY, MEMBERS),                              \
      "Remove members, and return how many there were.")                                           \
    X(sismember, "m", "name, value", BOOL(larder_sismember, KEY, MEMBER),                          \
      "Tell whether a set has a member.")                                                          \
    X(scard, "", "name", NUMBER(larder_scard, KEY), "Return how many members a set has.")          \
    X(smembers, "", "name", as_set(LIST(PY_NAMES, larder_smembers, KEY)), "Return every member.")  \
    X(zscore, "m", "name, value", SCORE(larder_zscore, KEY, MEMBER),                               \
      "Return a member's score, or None.")                                                         \
    X(zrem, "*m", "name, *values", NUMBER(larder_zrem, KEY, MEMBERS),                              \
      "Remove members from a sorted set, and return how many there were.")                         \
    X(zcard, "", "name", NUMBER(larder_zcard, KEY), "Return how many members a sorted set has.")   \
    X(zcount, "<>", "name, min, max", NUMBER(larder_zcount, KEY, &f->scores),                      \
      "Count the members with scores from min to max.")                                            \
    X(zremrangebyrank, "ii", "name, min, max",                                                     \
      NUMBER(larder_zremrangebyrank, KEY, INT(0), INT(1)),                                         \
      "Remove the members with indexes from min to max, both included, and return how many.")      \
    X(zremrangebyscore, "<>", "name, min, max", NUMBER(larder_zremrangebyscore, KEY, &f->scores),  \
      "Remove the members with scores from min to max, and return how many.")                      \
    X(_sinter, "*k", "name, *others", combine(f, larder_sinter), "")                               \
    X(_sunion, "*k", "name, *others", combine(f, larder_sunion), "")                               \
    X(_sdiff, "*k", "name, *others", combine(f, larder_sdiff), "")                                 \
    X(_zrank, "m", "name, value", NUMBER(larder_zrank, KEY, MEMBER), "")                           \
    X(_zrevrank, "m", "name, value", NUMBER(larder_zrevrank, KEY, MEMBER), "")                     \
    X(_zrank_with_score, "im", "name, reverse, value", rank_with_score(f), "")                     \
    X(_hset, "*mv", "name, *pairs", NUMBER(larder_hset, KEY, MEMBERS), "")                         \
    X(_hmget, "*m", "name, *fields", LIST(PY_VALUES, larder_hmget, KEY, MEMBERS), "")              \
    X(_hincrby, "mi", "name, field, delta", add_to_field(f), "")                                   \
    X(_hgetall, "", "name", LIST(PY_PAIRS, larder_hgetall, KEY), "")                               \
    X(_lpop, "i", "name, count", LIST(PY_NAMES, larder_lpop, KEY, INT(0)), "")                     \
    X(_rpop, "i", "name, count", LIST(PY_NAMES, larder_rpop, KEY, INT(0)), "")                     \
    X(_linsert, "imv", "name, after, pivot, element", insert_element(f), "")                       \
    X(_spop, "i", "name, count", LIST(PY_NAMES, larder_spop, KEY, INT(0)), "")                     \
    X(_srandmember, "i", "name, count", LIST(PY_NAMES, larder_srandmember, KEY, INT(0)), "")       \
    X(_zadd, "i*ms", "name, flags, *pairs", NUMBER(larder_zadd, KEY, MEMBERS, (unsigned)INT(0)),   \
      "")                                                                                          \
    X(_zincrby, "ims", "name, flags, member, delta",                                               \
      SCORE(larder_zincrby, KEY, MEMBER, f->given[1].score, (unsigned)INT(0)), "")                 \
    X(_zrange, "iiii", "name, start, stop, reverse, scored", by_rank(f), "")                       \
    X(_zrangebyscore, "<>iiii", "name, min, max, offset, limit, reverse, scored", by_score(f), "") \
    X(_zpopmin, "i", "name, count", LIST(PY_SCORED, larder_zpopmin, KEY, INT(0)), "")              \
    X(_zpopmax, "i", "name, count", LIST(PY_SCORED, larder_zpopmax, KEY, INT(0)), "")              \
    X(_hscan, "ii", "name, cursor, count", scan(f, PY_PAIRS, larder_hscan), "")                    \
    X(_lscan, "ii", "name, cursor, count", scan(f, PY_NAMES, larder_lscan), "")                    \
    X(_sscan, "ii", "name, cursor, count", scan(f, PY_NAMES, larder_sscan), "")                    \
    X(_zscan, "ii", "name, cursor, count", scan(f, PY_SCORED, larder_zscan), "")
/* clang-format on */

#define AS_FUNCTIONS(name, form, parameters, result, doc)                                          \
    static PyObject *body_##name(struct py_frame *f)                                               \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    static PyObject *method_##name(PY_ARGUMENTS)                                                   \
    {                                                                                              \
        static const struct py_command command = {#name, form, parameters, body_##name};           \
        return py_with_frame(&command, self, args, count, keywords);                               \
    }
METHODS(AS_FUNCTIONS)

#define AS_ROW(name, form, parameters, result, doc)                                                \
    PY_METHOD(#name, method_##name, ", " parameters, doc),
static PyMethodDef methods[] = {METHODS(AS_ROW){0}};

PyType_Spec py_collections_spec = PY_GROUP("Collections", methods);

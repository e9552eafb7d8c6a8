/* The methods on hashes, lists, sets and sorted sets. Those with options are in _collections.py. */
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

static PyObject *set_element(struct py_frame *f)
{
    enum larder_status status = py_returned(larder_lset(KEY, INT(0), MEMBER));
    if (status == LARDER_MISS || status == LARDER_INVALID)
        return PyErr_Format(PyExc_IndexError, "the list has no index %lld", (long long)INT(0));
    return py_none_or_raise(status);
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

static PyObject *add_to_field(struct py_frame *f)
{
    return py_number(f, larder_hincrby(KEY, MEMBER, INT(0), (int64_t *)&f->number));
}

/* X(name, form, parameters after the key, result, doc) */
/* clang-format off */
#define METHODS(X)                                                                                 \
    X(hsetnx, "mv", ", field, value, /", BOOL(larder_hsetnx, KEY, MEMBER, VALUE),                  \
      "Set a field only if it is absent, and tell whether it was.")                                \
    X(hget, "m", ", field, /", FIRST(PY_VALUES, larder_hmget, KEY, MEMBERS),                       \
      "Return a field's value, or None.")                                                          \
    X(hdel, "*m", ", /, *fields", NUMBER(larder_hdel, KEY, MEMBERS),                               \
      "Remove fields, and return how many there were.")                                            \
    X(hexists, "m", ", field, /", BOOL(larder_hexists, KEY, MEMBER),                               \
      "Tell whether a field has a value.")                                                         \
    X(hlen, "", ", /", NUMBER(larder_hlen, KEY), "Return how many fields a hash has.")             \
    X(hkeys, "", ", /", LIST(PY_NAMES, larder_hkeys, KEY), "Return every field.")                  \
    X(hvals, "", ", /", LIST(PY_VALUES, larder_hgetall, KEY), "Return every field's value.")       \
    X(lpush, "*m", ", /, *elements", NUMBER(larder_lpush, KEY, MEMBERS),                           \
      "Add each element in turn at index 0, and return the list's length.")                        \
    X(rpush, "*m", ", /, *elements", NUMBER(larder_rpush, KEY, MEMBERS),                           \
      "Add elements at the end, and return the list's length.")                                    \
    X(llen, "", ", /", NUMBER(larder_llen, KEY), "Return a list's length.")                        \
    X(lindex, "i", ", index, /", FIRST(PY_NAMES, larder_lrange, KEY, INT(0), INT(0)),              \
      "Return the element at an index, or None.")                                                  \
    X(lset, "im", ", index, element, /", set_element(f),                                           \
      "Replace the element at an index, or raise IndexError.")                                     \
    X(lrange, "ii", ", start, stop, /", LIST(PY_NAMES, larder_lrange, KEY, INT(0), INT(1)),        \
      "Return the elements from start to stop, both included.")                                    \
    X(ltrim, "ii", ", start, stop, /",                                                             \
      py_none_or_raise(py_returned(larder_ltrim(KEY, INT(0), INT(1)))),                            \
      "Keep only the elements from start to stop, both included.")                                 \
    X(lrem, "im", ", count, element, /", remove_elements(f),                                       \
      "Remove the first count equal elements, the last -count, or with 0 all. Return how many.")   \
    X(sadd, "*m", ", /, *members", NUMBER(larder_sadd, KEY, MEMBERS),                              \
      "Add members, and return how many are new.")                                                 \
    X(srem, "*m", ", /, *members", NUMBER(larder_srem, KEY, MEMBERS),                              \
      "Remove members, and return how many there were.")                                           \
    X(sismember, "m", ", member, /", BOOL(larder_sismember, KEY, MEMBER),                          \
      "Tell whether a set has a member.")                                                          \
    X(scard, "", ", /", NUMBER(larder_scard, KEY), "Return how many members a set has.")           \
    X(smembers, "", ", /", as_set(LIST(PY_NAMES, larder_smembers, KEY)), "Return every member.")   \
    X(sinter, "*k", ", /, *others", combine(f, larder_sinter),                                     \
      "Return the members that are in every set. Not atomic across keys.")                         \
    X(sunion, "*k", ", /, *others", combine(f, larder_sunion),                                     \
      "Return the members that are in any set. Not atomic across keys.")                           \
    X(sdiff, "*k", ", /, *others", combine(f, larder_sdiff),                                       \
      "Return the members that are in the first set and no other. Not atomic across keys.")        \
    X(zscore, "m", ", member, /", SCORE(larder_zscore, KEY, MEMBER),                               \
      "Return a member's score, or None.")                                                         \
    X(zrem, "*m", ", /, *members", NUMBER(larder_zrem, KEY, MEMBERS),                              \
      "Remove members from a sorted set, and return how many there were.")                         \
    X(zcard, "", ", /", NUMBER(larder_zcard, KEY), "Return how many members a sorted set has.")    \
    X(zcount, "<>", ", min, max, /", NUMBER(larder_zcount, KEY, &f->scores),                       \
      "Count the members with scores from min to max.")                                            \
    X(zrank, "m", ", member, /", NUMBER(larder_zrank, KEY, MEMBER),                                \
      "Return a member's index from the lowest score, or None.")                                   \
    X(zrevrank, "m", ", member, /", NUMBER(larder_zrevrank, KEY, MEMBER),                          \
      "Return a member's index from the highest score, or None.")                                  \
    X(zremrangebyrank, "ii", ", start, stop, /",                                                   \
      NUMBER(larder_zremrangebyrank, KEY, INT(0), INT(1)),                                         \
      "Remove the members from start to stop, both included, and return how many.")                \
    X(zremrangebyscore, "<>", ", min, max, /", NUMBER(larder_zremrangebyscore, KEY, &f->scores),   \
      "Remove the members with scores from min to max, and return how many.")                      \
    X(_hset, "*mv", ", /, *pairs", NUMBER(larder_hset, KEY, MEMBERS), "")                          \
    X(_hmget, "*m", ", /, *fields", LIST(PY_VALUES, larder_hmget, KEY, MEMBERS), "")               \
    X(_hincrby, "mi", ", field, delta, /", add_to_field(f), "")                                    \
    X(_hgetall, "", ", /", LIST(PY_PAIRS, larder_hgetall, KEY), "")                                \
    X(_lpop, "i", ", count, /", LIST(PY_NAMES, larder_lpop, KEY, INT(0)), "")                      \
    X(_rpop, "i", ", count, /", LIST(PY_NAMES, larder_rpop, KEY, INT(0)), "")                      \
    X(_linsert, "imv", ", after, pivot, element, /", insert_element(f), "")                        \
    X(_spop, "i", ", count, /", LIST(PY_NAMES, larder_spop, KEY, INT(0)), "")                      \
    X(_srandmember, "i", ", count, /", LIST(PY_NAMES, larder_srandmember, KEY, INT(0)), "")        \
    X(_zadd, "i*ms", ", flags, /, *pairs", NUMBER(larder_zadd, KEY, MEMBERS, (unsigned)INT(0)),    \
      "")                                                                                          \
    X(_zincrby, "ms", ", member, delta, /",                                                        \
      SCORE(larder_zincrby, KEY, MEMBER, f->given[1].score, 0), "")                                \
    X(_zrange, "iiii", ", start, stop, reverse, scored, /", by_rank(f), "")                        \
    X(_zrangebyscore, "<>iiii", ", min, max, offset, limit, reverse, scored, /", by_score(f), "")  \
    X(_zpopmin, "i", ", count, /", LIST(PY_SCORED, larder_zpopmin, KEY, INT(0)), "")               \
    X(_zpopmax, "i", ", count, /", LIST(PY_SCORED, larder_zpopmax, KEY, INT(0)), "")               \
    X(_hscan, "ii", ", cursor, count, /", scan(f, PY_PAIRS, larder_hscan), "")                     \
    X(_lscan, "ii", ", cursor, count, /", scan(f, PY_NAMES, larder_lscan), "")                     \
    X(_sscan, "ii", ", cursor, count, /", scan(f, PY_NAMES, larder_sscan), "")                     \
    X(_zscan, "ii", ", cursor, count, /", scan(f, PY_SCORED, larder_zscan), "")
/* clang-format on */

#define AS_FUNCTIONS(name, form, parameters, result, doc)                                          \
    static PyObject *body_##name(struct py_frame *f)                                               \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    static PyObject *method_##name(PyObject *self, PyObject *const *args, Py_ssize_t count)        \
    {                                                                                              \
        return py_with_frame(#name, form, body_##name, self, args, count);                         \
    }
METHODS(AS_FUNCTIONS)

#define AS_ROW(name, form, parameters, result, doc)                                                \
    {#name, (PyCFunction)(void (*)(void))method_##name, METH_FASTCALL,                             \
     #name "($self, key" parameters ")\n--\n\n" doc},
static PyMethodDef methods[] = {METHODS(AS_ROW){0}};

PyType_Spec py_collections_spec = PY_GROUP("Collections", methods);

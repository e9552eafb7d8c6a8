#include "verbs/interpreter.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "verbs/sandbox.h"
#include "verbs/verbs.h"

#define SHEBANG "#!lua"

enum { FIRST_KEY = 3, DEPTH_MAX = 100 };

/* One run of a script. */
struct run {
    struct request *r;
    const struct digest *digest;
    const struct larder_member *source;
    size_t keys;

    const struct larder_member *key; /* NULL if it has none. */
    bool read_only, wrote;
    struct words call;            /* Of the present redis.call(). */
    char failure[REPLY_TEXT_MAX]; /* The error that the script raised. */
};

static __thread struct run *current;

/* ---- Replies as values ---- */

static void push_tagged(lua_State *lua, const char *tag, const char *text, size_t length)
{
    lua_createtable(lua, 0, 1);
    lua_pushlstring(lua, text, length);
    lua_setfield(lua, -2, tag);
}

static void push_reply(lua_State *lua, const char **at)
{
    struct part part = reply_read(at);

    luaL_checkstack(lua, 3, "for a reply");
    if (part.kind == REPLY_INTEGER) {
        lua_pushnumber(lua, (lua_Number)strtoll(part.bytes, NULL, 10));
    } else if (part.kind == REPLY_STATUS || part.kind == REPLY_ERROR) {
        push_tagged(lua, part.kind == REPLY_ERROR ? "err" : "ok", part.bytes, part.length);
    } else if (part.kind == REPLY_NIL) {
        lua_pushboolean(lua, false);
    } else if (part.kind == REPLY_ARRAY) {
        lua_createtable(lua, (int)part.count, 0);
        for (size_t i = 1; i <= part.count; i++) {
            push_reply(lua, at);
            lua_rawseti(lua, -2, (int)i);
        }
    } else {
        lua_pushlstring(lua, part.bytes, part.length);
    }
}

/* ---- Values as replies ---- */

/* Gives the string under a tag in the value on top, or NULL. No code of the script's runs. */
static const char *tagged(lua_State *lua, const char *tag)
{
    const char *text = NULL;

    if (lua_istable(lua, -1)) {
        lua_pushstring(lua, tag);
        lua_rawget(lua, -2);
        text = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
        lua_pop(lua, 1);
    }
    return text;
}

static void pop_reply(lua_State *lua, struct reply *reply, unsigned depth);

/* An array ends at its first nil. */
static void add_elements(lua_State *lua, struct reply *reply, unsigned depth)
{
    size_t start = reply->length, count = 0;

    if (depth == DEPTH_MAX)
        luaL_error(lua, "the script's result is nested over %d deep; return a flatter table",
                   DEPTH_MAX);
    for (lua_rawgeti(lua, -1, 1); !lua_isnil(lua, -1) && !reply->overflowed;
         lua_rawgeti(lua, -1, (int)count + 1)) {
        pop_reply(lua, reply, depth + 1);
        count++;
    }
    lua_pop(lua, 1);
    reply_enclose(reply, start, REPLY_ARRAY, count);
}

static void pop_reply(lua_State *lua, struct reply *reply, unsigned depth)
{
    const char *text;
    size_t length;

    sandbox_check_time(lua);
    luaL_checkstack(lua, 3, "for a result");
    if (lua_type(lua, -1) == LUA_TSTRING) {
        text = lua_tolstring(lua, -1, &length);
        reply_bytes(reply, text, length);
    } else if (lua_type(lua, -1) == LUA_TNUMBER) {
        lua_Number number = lua_tonumber(lua, -1);

        reply_integer(reply, fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN);
    } else if ((text = tagged(lua, "err"))) {
        reply_line(reply, REPLY_ERROR, text);
    } else if ((text = tagged(lua, "ok"))) {
        reply_line(reply, REPLY_STATUS, text);
    } else if (lua_istable(lua, -1)) {
        add_elements(lua, reply, depth);
    } else if (lua_isboolean(lua, -1) && lua_toboolean(lua, -1)) {
        reply_integer(reply, 1);
    } else {
        reply_nil(reply);
    }
    reply->overflowed |= reply->length > REPLY_MAX;
    lua_pop(lua, 1);
}

/* ---- The library `redis` ---- */

static void run_command(struct request *r)
{
    const struct verb *verb = verb_require(r);
    struct key_span keys = verb_keys(verb, &r->words);

    if (verb->flags & (NO_SCRIPT | SERVER | EVERY_KEY))
        refuse(r, "ERR This Redis command is not allowed from script");
    if (verb->flags & WRITES && current->read_only)
        refuse(r, "ERR Write commands are not allowed from read-only scripts.");
    FOR_EACH_KEY (n, keys)
        if (!current->key || !words_equal(current->key, &r->words.at[n]))
            refuse(r, "ERR Script attempted to access a non local key: a script may use only the "
                      "one key that it is given in KEYS");
    verb_run(r);
    current->wrote |= verb->flags & WRITES;
}

static void take_arguments(lua_State *lua, struct words *words)
{
    char number[32];
    size_t length;

    if (lua_gettop(lua) == 0)
        luaL_error(lua, "Please specify at least one argument for this redis lib call");
    for (int n = 1; n <= lua_gettop(lua); n++) {
        if (!lua_isstring(lua, n))
            luaL_error(lua, "Lua redis lib command arguments must be strings or integers");
        /* Lua's own conversion keeps only 14 digits. */
        if (lua_type(lua, n) == LUA_TNUMBER) {
            snprintf(number, sizeof number, "%.17g", lua_tonumber(lua, n));
            lua_pushstring(lua, number);
            lua_replace(lua, n);
        }
    }
    sandbox_shield(lua, true);
    words->count = 0;
    for (int n = 1; n <= lua_gettop(lua); n++) {
        const char *bytes = lua_tolstring(lua, n, &length);

        words_add(words, bytes, length);
    }
    sandbox_shield(lua, false);
}

/* Pushes a command's reply, and tells whether it was no error. */
static bool call_command(lua_State *lua)
{
    struct request *r = current->r;
    const struct request outer = *r;
    size_t start = r->reply->length;
    bool resp3 = r->reply->resp3;

    take_arguments(lua, &current->call);
    sandbox_shield(lua, true);
    r->words = current->call;
    r->waiting = WAIT_NEVER;
    r->reply->resp3 = false;

    bool answered = attempt(r, run_command);
    r->words = outer.words;
    r->verb = outer.verb;
    r->waiting = outer.waiting;
    r->reply->resp3 = resp3;
    reply_cut(r->reply, start);
    sandbox_shield(lua, false);
    push_reply(lua, &(const char *){r->reply->buffer.bytes + start});
    return answered;
}

static int call(lua_State *lua)
{
    return call_command(lua) ? 1 : lua_error(lua);
}

static int protected_call(lua_State *lua)
{
    call_command(lua);
    return 1;
}

/* An error's first word is its code, so a single word gets one before it. */
static int error_reply(lua_State *lua)
{
    const char *text = luaL_checkstring(lua, 1);

    text += *text == '-';
    text = strchr(text, ' ') ? text : lua_pushfstring(lua, "ERR %s", text);
    push_tagged(lua, "err", text, strlen(text));
    return 1;
}

static int status_reply(lua_State *lua)
{
    const char *text = luaL_checkstring(lua, 1);

    push_tagged(lua, "ok", text, strlen(text));
    return 1;
}

static int sha1hex(lua_State *lua)
{
    struct larder_member text = {0};

    text.bytes = luaL_checklstring(lua, 1, &text.length);
    lua_pushstring(lua, digest_of(&text).hex);
    return 1;
}

/* Scripts for Redis 3 to 6 call this before they read the time. */
static int replicate_commands(lua_State *lua)
{
    lua_pushboolean(lua, true);
    return 1;
}

static int open_redis(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"call", call},
                                         {"pcall", protected_call},
                                         {"error_reply", error_reply},
                                         {"status_reply", status_reply},
                                         {"sha1hex", sha1hex},
                                         {"replicate_commands", replicate_commands},
                                         {0}};

    lua_newtable(lua);
    luaL_register(lua, NULL, functions);
    return 1;
}

/* ---- Running ---- */

/* The line of a shebang is left out, apart from its line break. */
static void compile(lua_State *lua, const struct larder_member *source)
{
    const char *text = source->bytes;
    size_t skipped = strncmp(text, SHEBANG, strlen(SHEBANG)) == 0 ? strcspn(text, "\n") : 0;

    sandbox_compile(lua, text + skipped, source->length - skipped);
}

/* Notes an error with the line of the script that raised it. */
static int note_failure(lua_State *lua)
{
    const char *error = tagged(lua, "err"), *text = lua_tostring(lua, -1);
    lua_Debug where = {.currentline = -1};

    for (int level = 1; where.currentline < 0 && lua_getstack(lua, level, &where); level++)
        lua_getinfo(lua, "l", &where);
    sandbox_shield(lua, true);
    snprintf(current->failure, sizeof current->failure, "%s%.1024s script: %s, on @user_script:%d.",
             error ? "" : "ERR ",
             error  ? error
             : text ? text
                    : "unknown error",
             current->digest->hex, where.currentline);
    sandbox_shield(lua, false);
    return 1;
}

static void set_words(lua_State *lua, const char *name, const struct larder_member *words,
                      size_t count)
{
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushlstring(lua, words[i].bytes, words[i].length);
        lua_rawseti(lua, -2, (int)i + 1);
    }
    sandbox_set_global(lua, name);
}

/* A script that has been compiled is in the registry, under its digest. */
static int run_script(lua_State *lua)
{
    struct run *run = lua_touserdata(lua, 1);
    const struct request *r = run->r;

    set_words(lua, "KEYS", r->words.at + FIRST_KEY, run->keys);
    set_words(lua, "ARGV", WORDS_FROM(r, FIRST_KEY + run->keys));
    lua_pushcfunction(lua, note_failure);
    lua_getfield(lua, LUA_REGISTRYINDEX, run->digest->hex);
    if (lua_isnil(lua, -1)) {
        lua_pop(lua, 1);
        compile(lua, run->source);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, LUA_REGISTRYINDEX, run->digest->hex);
    }

    int status = lua_pcall(lua, 0, 1, -2);
    if (status != 0)
        return luaL_error(
            lua, "%s", status == LUA_ERRMEM ? SANDBOX_TOO_BIG : "the script's calls nest too deep");
    sandbox_shield(lua, true);
    pop_reply(lua, r->reply, 0);
    return 0;
}

static int check_script(lua_State *lua)
{
    compile(lua, lua_touserdata(lua, 1));
    return 0;
}

void interpreter_check(struct request *r, const struct larder_member *source)
{
    char error[REPLY_TEXT_MAX];

    if (!sandbox_enter(&r->sandbox, open_redis, check_script, (void *)source, error, sizeof error))
        refuse(r, "ERR %s", error);
}

void interpreter_run(struct request *r, const struct digest *digest,
                     const struct larder_member *source, size_t keys)
{
    struct run run = {
        r, digest, source, keys, keys ? &r->words.at[FIRST_KEY] : NULL, !(r->verb->flags & WRITES)};
    char error[REPLY_TEXT_MAX] = "ERR ";

    current = &run;

    bool ended =
        sandbox_enter(&r->sandbox, open_redis, run_script, &run, error + 4, sizeof error - 4);
    current = NULL;
    free(run.call.at);
    /* Only dropping the whole transaction undoes its writes, so inside EXEC it takes its key's part
     * along. */
    if (!ended)
        refuse_for(r, run.wrote ? LARDER_CHANGED : LARDER_INVALID,
                   *run.failure ? run.failure : error);
}

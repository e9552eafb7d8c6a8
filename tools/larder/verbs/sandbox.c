#include "verbs/sandbox.h"

#include <bsd/stdlib.h>
#include <bsd/sys/queue.h>
#include <lualib.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cli/command.h"

#ifndef sigev_notify_thread_id /* glibc has the field, but long lacked this name for it. */
#define sigev_notify_thread_id _sigev_un._tid
#endif

#define TOO_LONG                                                                                   \
    "the script ran past its limit of 100 million steps or 2 seconds; do less in each call"

enum {
    STEPS_MAX = 100000000,
    STEPS_PER_HOOK = 10000,
    TICK_MS = 250, /* Of the thread's own processor time. */
    TICKS_MAX = 8,
    MEMORY_MAX = 64 << 20,
    MEMORY_KEPT = 8 << 20, /* A state that is larger after a script is dropped. */
    PATTERN_MAX = 1024,    /* Lua's matcher recurses for each item of a pattern, with no limit. */
};

/* Every block is listed, so that a state can be freed even if it was left in the middle of a
 * change. */
struct block {
    alignas(max_align_t) LIST_ENTRY(block) link;
};

struct sandbox {
    lua_State *lua;
    LIST_HEAD(, block) blocks;
    size_t memory;
    long steps;
    unsigned short random[3];

    /*
     * The hook stops a script between steps. One step can take for ever in Lua's pattern matcher,
     * so a tick later the timer's handler jumps out, unless the thread is in code that is not
     * Lua's.
     */
    timer_t timer;
    volatile sig_atomic_t ticks, shields;
    sigjmp_buf way_out;
};

static __thread struct sandbox *volatile running;

/* ---- Limits ---- */

static void *resize_block(struct sandbox *sandbox, struct block *block, size_t size)
{
    if (block)
        LIST_REMOVE(block, link);
    if (!size) {
        free(block);
        return NULL;
    }
    block = allocated(realloc(block, sizeof *block + size));
    LIST_INSERT_HEAD(&sandbox->blocks, block, link);
    return block + 1;
}

static void *allocate(void *arg, void *old, size_t old_size, size_t size)
{
    struct sandbox *sandbox = arg;

    if (size > old_size && size - old_size > MEMORY_MAX - sandbox->memory)
        return NULL;
    sandbox->memory += size - old_size;
    sandbox->shields++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);

    void *memory = resize_block(sandbox, old ? (struct block *)old - 1 : NULL, size);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sandbox->shields--;
    return memory;
}

static struct sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;

    lua_getallocf(lua, &sandbox);
    return sandbox;
}

/* Past a limit, every step fails, so pcall() cannot keep a script going. */
static void count_steps(lua_State *lua, lua_Debug *where)
{
    struct sandbox *sandbox = sandbox_of(lua);

    (void)where;
    sandbox->steps += STEPS_PER_HOOK;
    if (sandbox->steps > STEPS_MAX || sandbox->ticks > TICKS_MAX) {
        lua_sethook(lua, count_steps, LUA_MASKCOUNT, 1);
        luaL_error(lua, TOO_LONG);
    }
}

/* Lua allows lua_sethook() in a signal handler. */
static void tick(int number)
{
    struct sandbox *sandbox = running;

    (void)number;
    if (!sandbox || ++sandbox->ticks <= TICKS_MAX)
        return;
    if (sandbox->ticks > TICKS_MAX + 1 && !sandbox->shields)
        siglongjmp(sandbox->way_out, 1);
    lua_sethook(sandbox->lua, count_steps, LUA_MASKCOUNT, 1);
}

static bool start_timer(struct sandbox *sandbox)
{
    const struct timespec period = {.tv_nsec = TICK_MS * 1000000L};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};

    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
    sigaction(SIGVTALRM,
              &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART | SA_NODEFER}, NULL);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sandbox->timer) != 0)
        return false;
    timer_settime(sandbox->timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

void sandbox_shield(lua_State *lua, bool shielded)
{
    sandbox_of(lua)->shields += shielded ? 1 : -1;
}

void sandbox_check_time(lua_State *lua)
{
    if (sandbox_of(lua)->ticks > TICKS_MAX)
        luaL_error(lua, TOO_LONG);
}

/* ---- What a script can reach ---- */

static int refuse_change(lua_State *lua)
{
    return luaL_error(lua, "Attempt to modify a readonly table");
}

static int refuse_global(lua_State *lua)
{
    return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'",
                      luaL_optstring(lua, 2, "nil"));
}

/* Makes the value on top read from the table below it and refuse writes, and leaves only that
 * value. */
static void make_proxy(lua_State *lua)
{
    lua_newtable(lua);
    lua_pushvalue(lua, -3);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_change);
    lua_setfield(lua, -2, "__newindex");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_remove(lua, -2);
}

/* The proxy is a userdata, which rawset() and table.insert() cannot change. */
static void add_read_only(lua_State *lua, int globals, const char *name)
{
    lua_newuserdata(lua, 0);
    make_proxy(lua);
    lua_setfield(lua, globals, name);
}

/* Calls its upvalue, a function of the string library whose second argument is a pattern. */
static int match_within_limit(lua_State *lua)
{
    if (lua_objlen(lua, 2) > PATTERN_MAX)
        return luaL_error(lua, "the pattern is longer than %d bytes", PATTERN_MAX);
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

/* Lua's own would overflow an int as it counts, and write past its stack. */
static int unpack_within_limit(lua_State *lua)
{
    int64_t first = luaL_optint(lua, 2, 1), last = luaL_optint(lua, 3, (int)lua_objlen(lua, 1));

    luaL_checktype(lua, 1, LUA_TTABLE);
    if (last - first >= LUAI_MAXCSTACK || !lua_checkstack(lua, (int)MAX(last - first + 1, 0)))
        return luaL_error(lua, "too many results to unpack");
    for (int64_t i = first; i <= last; i++)
        lua_rawgeti(lua, 1, (int)i);
    return (int)MAX(last - first + 1, 0);
}

/* Lua's own two use rand(), whose lock must not be held when the timer jumps out. */
static int draw(lua_State *lua)
{
    lua_Number share = erand48(sandbox_of(lua)->random);

    if (lua_gettop(lua) == 0) {
        lua_pushnumber(lua, share);
        return 1;
    }

    lua_Number least = lua_gettop(lua) > 1 ? luaL_checkint(lua, 1) : 1,
               most = luaL_checkint(lua, -1);
    luaL_argcheck(lua, least <= most, lua_gettop(lua), "interval is empty");
    lua_pushnumber(lua, least + floor(share * (most - least + 1)));
    return 1;
}

static int seed(lua_State *lua)
{
    lua_Integer number = luaL_checkinteger(lua, 1);

    for (size_t i = 0; i < COUNT_OF(sandbox_of(lua)->random); i++)
        sandbox_of(lua)->random[i] = (unsigned short)((uint64_t)number >> 16 * i);
    return 0;
}

static void open_library(lua_State *lua, lua_CFunction open, const char *name)
{
    lua_pushcfunction(lua, open);
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
}

static void open_strings(lua_State *lua)
{
    static const char *const matchers[] = {"find", "match", "gmatch", "gfind", "gsub"};

    open_library(lua, luaopen_string, LUA_STRLIBNAME);
    for (size_t i = 0; i < COUNT_OF(matchers); i++) {
        lua_getfield(lua, -1, matchers[i]);
        lua_pushcclosure(lua, match_within_limit, 1);
        lua_setfield(lua, -2, matchers[i]);
    }

    /* Every string's metatable leads to this library. */
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 2);
}

/* Leaves two tables in the registry: the globals, and the empty one through which scripts see them.
 */
static int furnish(lua_State *lua)
{
    static const char *const basics[] = {
        "assert",   "error",    "getmetatable", "ipairs", "next",    "pairs",
        "pcall",    "rawequal", "rawget",       "rawset", "select",  "setmetatable",
        "tonumber", "tostring", "type",         "xpcall", "_VERSION"};
    lua_CFunction library = *(lua_CFunction *)lua_touserdata(lua, 1);

    open_library(lua, luaopen_base, "");
    lua_newtable(lua);

    int globals = lua_gettop(lua);
    for (size_t i = 0; i < COUNT_OF(basics); i++) {
        lua_getglobal(lua, basics[i]);
        lua_setfield(lua, globals, basics[i]);
    }
    lua_pushcfunction(lua, unpack_within_limit);
    lua_setfield(lua, globals, "unpack");
    open_strings(lua);
    add_read_only(lua, globals, LUA_STRLIBNAME);
    open_library(lua, luaopen_table, LUA_TABLIBNAME);
    add_read_only(lua, globals, LUA_TABLIBNAME);
    open_library(lua, luaopen_math, LUA_MATHLIBNAME);
    luaL_register(lua, NULL, (const luaL_Reg[]){{"random", draw}, {"randomseed", seed}, {0}});
    add_read_only(lua, globals, LUA_MATHLIBNAME);
    open_library(lua, library, "redis");
    add_read_only(lua, globals, "redis");
    lua_pushvalue(lua, globals);
    add_read_only(lua, globals, "_G");

    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_global);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, globals);
    lua_pushvalue(lua, globals);
    lua_setfield(lua, LUA_REGISTRYINDEX, "globals");
    lua_newtable(lua);
    make_proxy(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, "environment");
    return 0;
}

void sandbox_set_global(lua_State *lua, const char *name)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, "globals");
    lua_insert(lua, -2);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

/* Lua does not check bytecode, so only text is taken. */
void sandbox_compile(lua_State *lua, const char *source, size_t length)
{
    if (length && *source == LUA_SIGNATURE[0])
        luaL_error(lua, "Error compiling script (new function): it is bytecode; send its text");
    if (luaL_loadbuffer(lua, source, length, "@user_script") != 0)
        luaL_error(lua, "Error compiling script (new function): %s", lua_tostring(lua, -1));
    lua_getfield(lua, LUA_REGISTRYINDEX, "environment");
    lua_setfenv(lua, -2);
}

/* ---- Making, entering and freeing ---- */

/* No script can make an object with a finaliser, so the blocks are all that lua_close() would free.
 */
void sandbox_free(struct sandbox *sandbox)
{
    struct block *block, *next;

    if (!sandbox)
        return;
    timer_delete(sandbox->timer);
    LIST_FOREACH_SAFE (block, &sandbox->blocks, link, next)
        free(block);
    free(sandbox);
}

static struct sandbox *sandbox_new(lua_CFunction library)
{
    struct sandbox *sandbox = allocated(calloc(1, sizeof *sandbox));

    if (!start_timer(sandbox)) {
        free(sandbox);
        return NULL;
    }
    arc4random_buf(sandbox->random, sizeof sandbox->random);
    sandbox->lua = allocated(lua_newstate(allocate, sandbox));
    if (lua_cpcall(sandbox->lua, furnish, &library) != 0)
        fail("Lua cannot start: %s", lua_tostring(sandbox->lua, -1));
    return sandbox;
}

bool sandbox_enter(struct sandbox **sandbox, lua_CFunction library, lua_CFunction run, void *arg,
                   char *error, size_t error_size)
{
    if (!*sandbox && !(*sandbox = sandbox_new(library))) {
        snprintf(error, error_size, "a script needs a timer; raise the limit on pending signals");
        return false;
    }
    if (sigsetjmp((*sandbox)->way_out, false)) {
        running = NULL;
        sandbox_free(*sandbox);
        *sandbox = NULL;
        snprintf(error, error_size, TOO_LONG);
        return false;
    }

    lua_State *lua = (*sandbox)->lua;
    (*sandbox)->steps = (*sandbox)->ticks = (*sandbox)->shields = 0;
    lua_sethook(lua, count_steps, LUA_MASKCOUNT, STEPS_PER_HOOK);
    running = *sandbox;

    int status = lua_cpcall(lua, run, arg);
    running = NULL;
    if (status != 0)
        snprintf(error, error_size, "%s",
                 status == LUA_ERRMEM ? SANDBOX_TOO_BIG : lua_tostring(lua, -1));
    lua_settop(lua, 0);
    if ((*sandbox)->memory > MEMORY_KEPT) {
        sandbox_free(*sandbox);
        *sandbox = NULL;
    }
    return status == 0;
}

-- Calls on either dictionary in one of nginx's workers, for sections/nginx.c.
-- The arguments are the lengths of a key and of a value, and the workers' sockets.
--
-- The worker is sent a line with every key, end to end, and one with draws of them. It answers once
-- the keys are stored. Each later line is "DICTIONARY VERB COUNT", and the answer is how many of
-- those calls failed.
local ffi = require("ffi")
ffi.cdef([[
    void *fdopen(int fd, const char *mode);
    long getline(char **line, size_t *size, void *stream);
    void free(void *memory);
    int dprintf(int fd, const char *format, ...);
]])

local key_size, value_size = ...
local socket = select(ngx.worker.id() + 3, ...)
local stream = ffi.C.fdopen(socket, "r")

-- Gives the line in C's heap, and its length without the newline.
local function next_line()
    local line, size = ffi.new("char *[1]"), ffi.new("size_t[1]")
    local length = tonumber(ffi.C.getline(line, size, stream))
    return line[0], length - 1
end

local function answer(number)
    ffi.C.dprintf(socket, "%.0f\n", number)
end

local keys, keys_length = next_line()
local draws, draws_length = next_line()
local value = string.rep("v", value_size)
local counters = {string.rep("i", key_size), string.rep("f", key_size)}

-- Each key becomes a string just before its call, as a request's does. Keeping them all as strings
-- would slow the collector, and so every call that returns one.
local CALLS = {
    get = "dict:get(string_at(draws + at, key_size))",
    set = "dict:set(string_at(draws + at, key_size), value)",
    incr = "dict:incr(counters[1], 1)",
    incr_float = "dict:incr(counters[2], 0.013)",
}

-- Each loop is compiled from its own text, so that no two share a trace.
local LOOP = [[
    local dict, draws, length, key_size, value, counters = ...
    local string_at, position = require("ffi").string, 0
    return function(count)
        local at, failures = position, 0
        for _ = 1, count do
            at = at + key_size < length and at + key_size or 0
            if not %s then
                failures = failures + 1
            end
        end
        position = at
        return failures
    end
]]

local loops = {}
for _, name in ipairs({"larder", "bench"}) do
    local dict = ngx.shared[name]
    -- Values that differ, since LuaJIT would allocate nothing for a string that it has already.
    for at = 0, keys_length - 1, key_size do
        local key = ffi.string(keys + at, key_size)
        dict:set(key, (key .. value):sub(1, value_size))
    end
    for _, key in ipairs(counters) do
        dict:set(key, 0)
    end
    loops[name] = {}
    for verb, call in pairs(CALLS) do
        local make = assert(loadstring(LOOP:format(call)))
        loops[name][verb] = make(dict, draws, draws_length, key_size, value, counters)
    end
end
answer(0)

while true do
    local line, length = next_line()
    if length < 0 then
        return
    end

    local name, verb, count = ffi.string(line, length):match("(%S+) (%S+) (%d+)")
    ffi.C.free(line)
    answer(loops[name][verb](tonumber(count)))
end

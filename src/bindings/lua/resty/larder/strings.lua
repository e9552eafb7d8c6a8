-- The methods that get and set a string, a number or a boolean.
local ffi = require("ffi")
local arguments = require("resty.larder.arguments")
local library = require("resty.larder.library")
local values = require("resty.larder.values")

local C, explain = library.C, library.explain
local cache_of, key_of, ttl_ms = arguments.cache, arguments.key, arguments.ttl_ms
local decode, encode = values.decode, values.encode
local error, ffi_string, tonumber = error, ffi.string, tonumber

local OK, MISS, SHORT_BUFFER = C.LARDER_OK, C.LARDER_MISS, C.LARDER_SHORT_BUFFER
local ALWAYS, IF_ABSENT, IF_PRESENT = C.LARDER_ALWAYS, C.LARDER_IF_ABSENT, C.LARDER_IF_PRESENT
local ANY_AGE = -1ULL
local BUFFER_SIZE = 64 * 1024

-- No method yields while it uses these, so all requests share them.
local buffer = ffi.new("char[?]", BUFFER_SIZE)
local item = ffi.new("struct larder_item")
local eviction = ffi.new("struct larder_eviction")
local options = ffi.new("struct larder_put_options", {eviction = eviction})

ffi.cdef([[
    char *larder_malloc(size_t size) asm("malloc");
    void larder_free(char *memory) asm("free");
]])

-- Uses the heap, so that the collector has one copy of the value to deal with and not two. The room
-- to spare is for a value that is growing.
local function read_long(cache, key, stale_ms)
    local status, bytes
    repeat
        local size = item.length + item.length / 2
        local memory = ffi.C.larder_malloc(size)
        if memory == nil then
            error("not enough memory for a copy of the value")
        end
        status = C.larder_read_stale(cache, key, #key, memory, size, stale_ms, item)
        bytes = status == OK and ffi_string(memory, item.length)
        ffi.C.larder_free(memory)
    until status ~= SHORT_BUFFER
    return status, bytes
end

-- Returns the value and its flags, or nil and any error. Even a plain get is a stale read, as that
-- leaves an expired value for get_stale().
local function read(cache, key, stale_ms)
    local status = C.larder_read_stale(cache, key, #key, buffer, BUFFER_SIZE, stale_ms, item)
    local bytes
    if status == OK then
        bytes = ffi_string(buffer, item.length)
    elseif status == SHORT_BUFFER then
        status, bytes = read_long(cache, key, stale_ms)
    end
    if status ~= OK then
        return nil, status ~= MISS and explain(status, "value is a list") or nil
    end

    local value = decode(bytes, item.flags)
    if value == nil then
        return nil
    end
    return value, values.flags_from(tonumber(item.note))
end

local function get(dict, given_key)
    local cache = cache_of(dict)
    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    end

    local value, flags = read(cache, key, 0)
    if flags then
        return value, flags
    end
    return value
end

local function get_stale(dict, given_key)
    local cache = cache_of(dict)
    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    end

    local value, flags = read(cache, key, ANY_AGE)
    if value ~= nil then
        return value, flags, item.stale
    elseif flags then
        return nil, flags
    end
    return nil
end

-- As in nginx, a failed condition is reported first, and an outdated value does not stay.
local function refuse_for_space(cache, key, when, status)
    if when == IF_ABSENT then
        return C.larder_exists(cache, key, #key) == OK and C.LARDER_EXISTS or status
    end
    return C.larder_del(cache, key, #key) == MISS and when == IF_PRESENT and MISS or status
end

local function remove(cache, key, when)
    if when ~= ALWAYS then
        return false, "attempt to add or replace nil values", false
    end

    local status = C.larder_del(cache, key, #key)
    if status == OK or status == MISS then
        return true, nil, false
    end
    return false, explain(status), false
end

local function store(dict, when, safe, given_key, value, exptime, flags)
    local cache = cache_of(dict)
    if exptime and exptime < 0 then
        error('bad "exptime" argument', 2)
    end

    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    elseif value == nil then
        return remove(cache, key, when)
    end

    local bytes, encoding = encode(value)
    if not bytes then
        return nil, "bad value type"
    end
    options.when, options.flags = when, encoding
    options.ttl_ms = exptime and ttl_ms(exptime) or 0
    options.note = flags and values.note_from(tonumber(flags) or error('bad "flags" argument', 2))
        or 0
    eviction.forbidden, eviction.count = safe, 0

    local status = C.larder_put(cache, key, #key, bytes, #bytes, options)
    local forcible = tonumber(eviction.count) > 0
    if status == OK then
        return true, nil, forcible
    elseif status == C.LARDER_FULL or status == C.LARDER_TOO_BIG then
        status = refuse_for_space(cache, key, when, status)
    end
    return false, explain(status), forcible
end

local methods = {get = get, get_stale = get_stale}

function methods.set(dict, key, value, exptime, flags)
    return store(dict, ALWAYS, false, key, value, exptime, flags)
end

function methods.safe_set(dict, key, value, exptime, flags)
    return store(dict, ALWAYS, true, key, value, exptime, flags)
end

function methods.add(dict, key, value, exptime, flags)
    return store(dict, IF_ABSENT, false, key, value, exptime, flags)
end

function methods.safe_add(dict, key, value, exptime, flags)
    return store(dict, IF_ABSENT, true, key, value, exptime, flags)
end

function methods.replace(dict, key, value, exptime, flags)
    return store(dict, IF_PRESENT, false, key, value, exptime, flags)
end

function methods.delete(dict, key)
    return store(dict, ALWAYS, false, key)
end

return methods

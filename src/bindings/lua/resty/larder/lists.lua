-- The methods of lists.
local ffi = require("ffi")
local arguments = require("resty.larder.arguments")
local library = require("resty.larder.library")
local values = require("resty.larder.values")

local C, explain = library.C, library.explain
local cache_of = arguments.cache

local OK = C.LARDER_OK
local NOT_A_LIST = "value not a list"
local KEPT_MAX = 64 * 1024 -- The memory of a longer element is freed after its pop.

local element, length = ffi.new("struct larder_member"), ffi.new("uint64_t[1]")
local popped = ffi.gc(ffi.new("struct larder_members"), C.larder_members_free)

-- nginx writes these methods in C, and so checks their arguments more strictly than the others'.
local function key_among(expected, ...)
    local count, key = select("#", ...), select(2, ...)
    if count ~= expected then
        error(("expecting %d arguments, but only seen %d"):format(expected, count), 3)
    elseif key ~= nil and type(key) ~= "string" and type(key) ~= "number" then
        error(("bad key argument (string expected, got %s)"):format(type(key)), 3)
    end
    return arguments.key(key)
end

local function push(call, ...)
    local key, fault = key_among(3, ...)
    local dict, _, value = ...
    local cache, bytes = cache_of(dict), values.encode_element(value)
    if not key or not bytes then
        return nil, fault or "bad value type"
    end
    -- Nothing is allocated before the call, so the collector cannot free the string meanwhile.
    element.bytes, element.length = bytes, #bytes

    local status = call(cache, key, #key, element, 1, length)
    if status ~= OK then
        return nil, explain(status, NOT_A_LIST)
    end
    return tonumber(length[0])
end

local function pop(call, ...)
    local key, fault = key_among(2, ...)
    local cache = cache_of((...))
    if not key then
        return nil, fault
    end

    local status = call(cache, key, #key, 1, popped)
    if status == C.LARDER_MISS then
        return nil
    elseif status ~= OK then
        return nil, explain(status, NOT_A_LIST)
    end

    local bytes = ffi.string(popped.at.bytes, popped.at.length)
    if #bytes > KEPT_MAX then
        C.larder_members_free(popped)
    end
    return values.decode_element(bytes)
end

local methods = {}

function methods.lpush(...)
    return push(C.larder_lpush, ...)
end

function methods.rpush(...)
    return push(C.larder_rpush, ...)
end

function methods.lpop(...)
    return pop(C.larder_lpop, ...)
end

function methods.rpop(...)
    return pop(C.larder_rpop, ...)
end

function methods.llen(...)
    local key, fault = key_among(2, ...)
    local cache = cache_of((...))
    if not key then
        return nil, fault
    end

    local status = C.larder_llen(cache, key, #key, length)
    if status ~= OK then
        return nil, explain(status, NOT_A_LIST)
    end
    return tonumber(length[0])
end

return methods

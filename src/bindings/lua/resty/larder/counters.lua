-- The method incr. The key keeps its TTL and its flags.
local ffi = require("ffi")
local arguments = require("resty.larder.arguments")
local library = require("resty.larder.library")
local strings = require("resty.larder.strings")
local values = require("resty.larder.values")

local C = library.C
local cache_of, key_of, is_integer = arguments.cache, arguments.key, values.is_integer
local error, tonumber, type = error, tonumber, type

local OK, MISS, NOT_INTEGER = C.LARDER_OK, C.LARDER_MISS, C.LARDER_NOT_INTEGER

local ONLY_A_NUMBER = ffi.new("struct larder_incr_options", {must_exist = true, must_be_int = true})
local integer, float = ffi.new("int64_t[1]"), ffi.new("double[1]")
local TEXT_SIZE = 400
local text, item = ffi.new("char[?]", TEXT_SIZE), ffi.new("struct larder_item")
local swap = ffi.new("struct larder_put_options", {when = C.LARDER_IF_UNCHANGED, keep_ttl = true})

-- Each of these returns a status and the sum.

-- larder_incr_float() would refuse an infinite number, and leave a whole sum marked as a float.
local function add_by_swapping(cache, key, delta)
    local status, sum
    repeat
        status = C.larder_read_token(cache, key, #key, text, TEXT_SIZE, item)
        if status ~= OK then
            return status == C.LARDER_SHORT_BUFFER and NOT_INTEGER or status
        end

        local number = values.decode(ffi.string(text, item.length), item.flags)
        if type(number) ~= "number" then
            return NOT_INTEGER
        end
        sum = number + delta

        local bytes, flags = values.encode(sum)
        swap.flags, swap.token, swap.note = flags, item.token, item.note
        status = C.larder_put(cache, key, #key, bytes, #bytes, swap)
    until status ~= C.LARDER_CHANGED
    return status, sum
end

local function add(cache, key, delta)
    if is_integer(delta) then
        local status = C.larder_incr_with(cache, key, #key, delta, ONLY_A_NUMBER, integer)
        if status ~= NOT_INTEGER and status ~= C.LARDER_OVERFLOW then
            return status, tonumber(integer[0])
        end
    end
    return add_by_swapping(cache, key, delta)
end

local function number_from(argument, name)
    local number = tonumber(argument)
    if not number then
        error(("bad %s arg: number expected, got %s"):format(name, type(argument)), 3)
    end
    return number
end

local methods = {}

function methods.incr(dict, given_key, delta, init, init_ttl)
    local cache = cache_of(dict)
    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    end

    -- nginx leaves this check to the FFI, and its tests expect the FFI's message.
    float[0] = tonumber(delta)
    delta, init = float[0], init and number_from(init, "init")
    if init_ttl ~= nil then
        init_ttl = number_from(init_ttl, "init_ttl")
        if init_ttl < 0 then
            error('bad "init_ttl" argument', 2)
        elseif not init then
            error('must provide "init" when providing "init_ttl"', 2)
        end
    end

    local status, sum = add(cache, key, delta)
    if status == OK and init then
        return sum, nil, false
    elseif status == OK then
        return sum
    elseif status ~= MISS or not init then
        return nil, library.explain(status, "not a number")
    end

    local added, refusal, forcible = strings.add(dict, key, init + delta, init_ttl)
    if added then
        return init + delta, nil, forcible
    elseif refusal == "exists" then
        return methods.incr(dict, key, delta, init, init_ttl)
    end
    return nil, refusal
end

return methods

-- The methods on a key of any type, and those on the whole dictionary.
local ffi = require("ffi")
local arguments = require("resty.larder.arguments")
local library = require("resty.larder.library")

local C, explain = library.C, library.explain
local cache_of, key_of = arguments.cache, arguments.key

local OK, MISS = C.LARDER_OK, C.LARDER_MISS
local KEYS_DEFAULT = 1024
local FLUSH_LOOKS_MAX = 10000

local item, cursor = ffi.new("struct larder_item"), ffi.new("uint64_t[1]")
local found, found_length = ffi.new("char[?]", library.KEY_MAX), ffi.new("size_t[1]")
local not_live = ffi.new("bool[1]")

local methods = {}

-- A peek leaves an expired value for get_stale().
function methods.ttl(dict, given_key)
    local cache = cache_of(dict)
    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    end

    local status = C.larder_peek(cache, key, #key, nil, 0, item)
    if status ~= OK then
        return nil, explain(status)
    end
    return tonumber(item.ttl_ms) / 1000
end

function methods.expire(dict, given_key, exptime)
    local cache = cache_of(dict)
    if not exptime then
        error('bad "exptime" argument', 2)
    end

    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    end

    local status = C.larder_touch(cache, key, #key, arguments.ttl_ms(exptime))
    if status ~= OK then
        return nil, explain(status)
    end
    return true
end

-- A count of 0 or less has no limit.
local function limit_from(max_count)
    local count = tonumber(max_count)
    if not count then
        error(("bad max_count argument (number expected, got %s)"):format(type(max_count)), 3)
    end
    return count >= 1 and math.floor(count) or math.huge
end

-- Callers take the results of the next two for granted, so a failure is logged and not returned.
local function log_unless_ended(status)
    if status ~= OK and status ~= MISS then
        ngx.log(ngx.ERR, "larder cannot scan the dictionary: ", explain(status))
    end
end

function methods.get_keys(dict, max_count)
    local cache, limit = cache_of(dict), limit_from(max_count or KEYS_DEFAULT)
    local keys, status = {}, OK
    cursor[0] = 0
    while status == OK and #keys < limit do
        status = C.larder_scan(cache, cursor, found, found_length, nil)
        if status == OK then
            keys[#keys + 1] = ffi.string(found, found_length[0])
        end
    end
    log_unless_ended(status)
    return keys
end

-- Looking an expired key up removes it. Timers call this, so it looks at only so many keys, and the
-- next call goes on from there.
function methods.flush_expired(dict, max_count)
    local cache, limit = cache_of(dict), limit_from(max_count or 0)
    local flushed, looked, status = 0, 0, OK
    cursor[0] = dict.flush_cursor or 0
    while status == OK and flushed < limit and looked < FLUSH_LOOKS_MAX do
        status = C.larder_scan_with_leases(cache, cursor, found, found_length, nil, not_live)
        looked = looked + 1
        local expired = status == OK and not_live[0]
        if expired and C.larder_exists(cache, found, found_length[0]) == MISS then
            flushed = flushed + 1
        end
    end
    dict.flush_cursor = status == OK and looked == FLUSH_LOOKS_MAX and cursor[0] or nil
    log_unless_ended(status)
    return flushed
end

function methods.flush_all(dict)
    local status = C.larder_clear(cache_of(dict))
    if status ~= OK then
        ngx.log(ngx.ERR, "larder cannot flush the dictionary: ", explain(status))
    end
end

function methods.capacity(dict)
    local info = ffi.new("struct larder_info")
    local status = C.larder_info(cache_of(dict), info)
    if status ~= OK then
        return nil, explain(status)
    end
    return tonumber(info.size)
end

-- Writers reuse dead space before they evict, so it counts as free.
function methods.free_space(dict)
    local stats = ffi.new("struct larder_stats")
    local status = C.larder_stats(cache_of(dict), stats)
    if status ~= OK then
        return nil, explain(status)
    end
    return tonumber(stats.free_bytes + stats.dead_bytes)
end

return methods

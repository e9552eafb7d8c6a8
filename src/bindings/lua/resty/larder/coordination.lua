-- Locks and rate limits. They wait on nginx's timers, so the worker goes on serving meanwhile.
local ffi = require("ffi")
local arguments = require("resty.larder.arguments")
local library = require("resty.larder.library")

local C = library.C
local cache_of, key_of, ttl_ms = arguments.cache, arguments.key, arguments.ttl_ms

local OK = C.LARDER_OK
local TIMER_MIN = 0.001 -- nginx's timers count milliseconds.
local NEVER = -1ULL
local CANNOT_YIELD = {
    init = true, init_worker = true, exit_worker = true, set = true, balancer = true,
    header_filter = true, body_filter = true, log = true, ssl_session_store = true,
}

-- Both take a number's text too, which is what nginx's variables hold.
local function check_seconds(given, name)
    local value = tonumber(given)
    if not value or value ~= value or value < 0 then
        error(('bad "%s" argument: give 0 or more seconds'):format(name), 3)
    end
    return value
end

local function check_count(given, name)
    local value = tonumber(given)
    if not value or value % 1 ~= 0 or value < 0 or value > 2 ^ 53 then
        error(('bad "%s" argument: give a whole number from 0 to 2^53'):format(name), 3)
    end
    return value
end

-- In seconds. Unlike ngx.now(), it is neither cached nor moved by setting the date.
local function now()
    return tonumber(C.larder_link_clock()) / 1e6
end

-- Returns an error if the request's phase cannot yield.
local function pause(seconds)
    local phase = ngx.get_phase()
    if CANNOT_YIELD[phase] then
        return ("cannot wait in the phase %s; give a timeout of 0"):format(phase)
    end
    ngx.sleep(math.max(seconds, TIMER_MIN))
end

---- Locks ----

local Lock = {}
Lock.__index = Lock

local function outcome(status)
    if status ~= OK then
        return nil, status == C.LARDER_NOT_HELD and "unlocked" or library.last_error()
    end
    return true
end

function Lock:unlock()
    return outcome(C.larder_unlock(cache_of(self.dict), self.name, #self.name, self.fence))
end

function Lock:expire(exptime)
    local cache, ms = cache_of(self.dict), ttl_ms(check_seconds(exptime, "exptime"))
    return outcome(C.larder_extend_lock(cache, self.name, #self.name, self.fence, ms, false))
end

local methods = {}

-- The options and their defaults are those of lua-resty-lock.
function methods.lock(dict, given_name, options)
    local cache, chosen = cache_of(dict), {timeout = 5, exptime = 30}
    if options ~= nil and type(options) ~= "table" then
        error('bad "options" argument: give a table, such as {timeout = 5}', 2)
    end
    for option, value in pairs(options or {}) do
        if not chosen[option] then
            error(("a lock has no option %q; use timeout or exptime"):format(option), 2)
        end
        chosen[option] = check_seconds(value, option)
    end

    local name, fault = key_of(given_name)
    if not name then
        return nil, fault
    end

    -- Other requests run during a pause, so nothing here is shared with them.
    local wait, fence = ffi.new("struct larder_wait"), ffi.new("uint64_t[1]")
    local request = ffi.new("struct larder_lock_options")
    request.ttl_ms, request.wait = ttl_ms(chosen.exptime), wait

    local deadline = now() + chosen.timeout
    repeat
        local status = C.larder_lock(cache, name, #name, request, fence)
        if status == OK then
            return setmetatable({dict = dict, name = name, fence = fence[0]}, Lock)
        elseif status ~= C.LARDER_EXISTS then
            return nil, library.last_error()
        end

        local left = deadline - now()
        fault = left <= 0 and "timeout" or pause(math.min(tonumber(wait.pause_us) / 1e6, left))
    until fault
    return nil, fault
end

local function after_work(lock, succeeded, ...)
    lock:unlock()
    if not succeeded then
        error((...), 0)
    end
    return ...
end

-- A lock belongs to the worker, which outlives a request that fails. This releases it even then.
function methods.with_lock(dict, name, options, work, ...)
    if type(work) ~= "function" then
        error('bad "work" argument: give a function, after the name and the options', 2)
    end

    local lock, fault = methods.lock(dict, name, options)
    if not lock then
        return nil, fault
    end
    return after_work(lock, pcall(work, lock, ...))
end

---- Rate limits ----

local verdict = ffi.new("struct larder_verdict")

function methods.rate_limit(dict, given_key, limit, period, cost, timeout)
    local cache = cache_of(dict)
    limit = check_count(limit, "limit")
    cost, timeout = check_count(cost or 1, "cost"), check_seconds(timeout or 0, "timeout")

    local period_ms = ttl_ms(check_seconds(period, "period"))
    if period_ms == 0 then
        error('bad "period" argument: give a finite time of over 0 seconds', 2)
    end

    local key, fault = key_of(given_key)
    if not key then
        return nil, fault
    end

    local deadline = timeout > 0 and now() + timeout
    repeat
        local status = C.larder_rate_limit(cache, key, #key, limit, period_ms, cost, verdict)
        if status ~= OK then
            return nil, library.explain(status, "value not a rate limit")
        end

        local retry_ms = verdict.retry_after_ms
        local retry_after = retry_ms == NEVER and math.huge or tonumber(retry_ms) / 1000
        if verdict.allowed or not deadline or now() + retry_after >= deadline then
            return verdict.allowed, tonumber(verdict.remaining), retry_after
        end
        fault = pause(retry_after)
    until fault
    return nil, fault
end

return methods

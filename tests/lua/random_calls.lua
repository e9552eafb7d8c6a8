-- Returns a function that makes seeded calls on a dictionary, and gives a line for each.
local NIL = {}

local KEYS = {"a", "b", "c", "d", 7, 1.5, "7", "\0\255", ("k"):rep(200), ("k"):rep(4096)}
local ODD_KEYS = {NIL, "", true, ("k"):rep(65536)}
local NUMBERS = {
    0, 1, -1, 2, 42, -7, 2 ^ 31, 1e15, 0.1, -2.5, 1 / 3, 1e-300, 1e308, -1e308, 2 ^ 70,
    tonumber("-0"), math.huge, -math.huge, 0 / 0,
}
local OTHERS = {
    "", "text", "12", "1.5", "true", "\0", "\0larder:n1", "\0larder:s", ("v"):rep(600),
    ("v"):rep(70000), true, false, NIL, {}, print,
}
-- Far enough apart that the time of a run does not blur them.
local LIFETIMES = {NIL, NIL, NIL, 0, 1e5, 2e5 + 0.25, 2 ^ 40, math.huge, -1, false}
local FLAGS = {NIL, NIL, NIL, 0, 1, 65536, 2 ^ 31 - 1, -1, -2 ^ 31, 2.5, -2.5, 2 ^ 40}

-- Comes first, and is never used again. nginx then removes no expired key as it goes, since it only
-- looks at the least recently used.
local OLDEST = "oldest"

local function pick(choices)
    local choice = choices[math.random(#choices)]
    if choice == NIL then
        return nil
    end
    return choice
end

local function key()
    return pick(math.random(30) == 1 and ODD_KEYS or KEYS)
end

local function value()
    return pick(math.random(2) == 1 and NUMBERS or OTHERS)
end

local function delta()
    return math.random(3) == 1 and pick(NUMBERS) or pick({1, -3, 0.5, "2", "two"})
end

local function show(...)
    local words = {}
    for i = 1, select("#", ...) do
        local word = select(i, ...)
        if type(word) == "string" and word:find("^[ -~]*$") and #word < 80 then
            words[i] = '"' .. word .. '"'
        elseif type(word) == "string" then
            words[i] = #word .. " bytes " .. ngx.md5(word)
        elseif type(word) == "number" then
            words[i] = ("%.17g"):format(word)
        else
            words[i] = tostring(word):match("%a+")
        end
    end
    return table.concat(words, ", ")
end

local STORES = {"set", "set", "safe_set", "add", "safe_add", "replace"}

-- Each takes a function that makes a call, and a key.
local WRITES = {
    function(call, k) call(pick(STORES), k, value(), pick(LIFETIMES), pick(FLAGS)) end,
    function(call, k) call(pick(STORES), k, pick({1, 10, 0.5})) end,
    function(call, k) call("incr", k, delta()) end,
    function(call, k) call("incr", k, delta(), pick({0, 5, 0.25, "1", "one"})) end,
    function(call, k) call("incr", k, delta(), pick({0, NIL}), pick({0, 1e5, "1e5", -1, "x"})) end,
    function(call, k) call("delete", k) end,
    function(call, k) call(pick({"lpush", "rpush"}), k, value()) end,
    function(call, k) call(pick({"lpop", "rpop", "llen"}), k) end,
}

local function step(dict, call)
    local dice, k = math.random(100), key()
    if dice <= 55 then
        pick(WRITES)(call, k)
    elseif dice <= 60 then
        for _ = 1, 4 do
            call(pick({"lpush", "rpush"}), k, value())
        end
    elseif dice <= 85 then
        call(pick({"get", "get_stale", "ttl"}), k)
    elseif dice <= 92 then
        call("expire", k, pick(LIFETIMES))
    elseif dice <= 96 then
        call("get_keys", pick({0, 1024}))
    elseif dice <= 98 then
        k = pick(KEYS)
        call("set", k, pick({"text", 5, 0.5, false}), 0.001, pick(FLAGS))
        ngx.update_time()
        ngx.sleep(0.003)
        call("get", k)
        call("get_stale", k)
        if math.random(3) == 1 then
            call("flush_expired")
        end
        pick(WRITES)(call, k)
        call("get", k)
        dict:flush_expired()
    elseif dice == 99 then
        call("flush_all")
        dict:flush_expired()
        dict:set(OLDEST, true)
    else
        call(pick({"lpush", "llen"}), k, value(), "one too many")
    end
end

-- Leaves out what may differ: the order of keys, the passing of time, and the wording of an error
-- that nginx's C raises.
local function outcome(method, succeeded, ...)
    local first = ...
    if not succeeded then
        return "raises " .. (first:match('bad ".*') or first:match("bad init.*") or
            first:match("must provide.*") or first:match("expecting .*") or "")
    elseif method == "get_keys" then
        table.sort(first)
        return show(unpack(first))
    elseif method == "ttl" and first then
        return show(math.floor(first / 1e4 + 0.5), select(2, ...))
    end
    return show(...)
end

return function(dict, seed, steps)
    local lines = {}
    local function call(method, ...)
        local result = outcome(method, pcall(dict[method], dict, ...))
        lines[#lines + 1] = ("%s(%s): %s"):format(method, show(...), result)
    end

    math.randomseed(seed)
    dict:set(OLDEST, true)
    for _ = 1, steps do
        step(dict, call)
    end
    return lines
end

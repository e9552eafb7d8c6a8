-- A larder cache in the place of a lua_shared_dict. docs/nginx.md is the manual.
local ffi = require("ffi")
local library = require("resty.larder.library")
local settings = require("resty.larder.settings")

local C = library.C

-- As with nginx's own dictionaries, the metatable holds the methods.
local Dictionary = {}
Dictionary.__index = Dictionary
for _, part in ipairs({"strings", "counters", "lists", "keyspace", "coordination"}) do
    for name, method in pairs(require("resty.larder." .. part)) do
        Dictionary[name] = method
    end
end

-- Every dictionary that is open, by its name and settings. Closing one would release its locks, so
-- each lasts as long as the Lua VM.
local opened = {}

-- A reload ends the master's old VM, which must then withdraw the old settings. LuaJIT finalizes
-- userdata after cdata, so finalizers such as lua-resty-lock's still find the dictionary open.
local function close_with_vm(dict)
    dict.closer = newproxy(true)
    getmetatable(dict.closer).__gc = function()
        C.larder_close(dict.cache)
        dict.cache = nil
    end
end

local function open(name, given)
    if type(name) ~= "string" or name:find("\0", 1, true) then
        return nil, 'the name must be a word such as "pages", or a path'
    end

    local chosen, fault = settings.read(given)
    if not chosen then
        return nil, fault
    end

    local identity = name .. "\0" .. settings.identity(chosen)
    if not opened[identity] then
        local handle = ffi.new("struct larder *[1]")
        if C.larder_open(name, ffi.new("struct larder_options", chosen), handle) ~= C.LARDER_OK then
            return nil, library.last_error()
        end
        opened[identity] = setmetatable({cache = handle[0]}, Dictionary)
        close_with_vm(opened[identity])
    end
    return opened[identity]
end

local function warn_of_surprises(name, dict)
    local info = ffi.new("struct larder_info")
    if C.larder_info(dict.cache, info) == C.LARDER_OK and info.pending_reason ~= nil then
        ngx.log(ngx.WARN, "larder has not yet applied a setting of ", name, ": ",
            ffi.string(info.pending_reason))
    end
    if ngx.shared[name] and getmetatable(ngx.shared[name]) ~= Dictionary then
        ngx.log(ngx.WARN, "larder takes the place of the lua_shared_dict ", name, "; remove that")
    end
end

local larder = {_VERSION = library.VERSION}

-- Opens or creates a cache, makes it ngx.shared[name], and returns it. A failure raises an error,
-- which in init_by_lua keeps nginx from starting.
function larder.shared(name, options)
    local dict, fault = open(name, options)
    if not dict then
        error(("larder cannot open the dictionary %q: %s"):format(tostring(name), fault), 2)
    end
    warn_of_surprises(name, dict)
    ngx.shared[name] = dict
    return dict
end

return larder

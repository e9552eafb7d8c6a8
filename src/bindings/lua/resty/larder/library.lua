-- The C library, and its failures in the words of ngx.shared.DICT.
local ffi = require("ffi")
local header = require("resty.larder.header")

-- A build leaves it beside this file, and an install puts it with the C modules.
local function find()
    local name = "resty/larder/native-" .. header.VERSION
    local beside = package.path:gsub("%.lua%f[;%z]", ".so")
    local path, tried = package.searchpath(name, beside .. ";" .. package.cpath, "")
    if not path then
        error("resty.larder cannot find its library; add its folder to lua_package_cpath:" .. tried)
    end
    return path
end

local C = ffi.load(find())
local library = {C = C, VERSION = header.VERSION, KEY_MAX = header.KEY_MAX}

function library.last_error()
    return ffi.string(C.larder_last_error())
end

-- Libraries compare errors with these.
local WORDS = {
    [C.LARDER_MISS] = "not found",
    [C.LARDER_EXISTS] = "exists",
    [C.LARDER_FULL] = "no memory",
    [C.LARDER_TOO_BIG] = "no memory",
}

-- The error for a status. `wrong_type` is the call's own, for a key that holds something else.
function library.explain(status, wrong_type)
    if wrong_type and (status == C.LARDER_WRONG_TYPE or status == C.LARDER_NOT_INTEGER) then
        return wrong_type
    end
    return WORDS[status] or library.last_error()
end

return library

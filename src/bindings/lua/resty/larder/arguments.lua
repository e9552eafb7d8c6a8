-- The arguments that the methods share: the dictionary itself, a key and a lifetime.
local library = require("resty.larder.library")

local error, tostring, type = error, tostring, type

local KEY_MAX = library.KEY_MAX
local NGINX_KEY_MAX = 65535

local arguments = {}

-- The handle of a method's dictionary.
function arguments.cache(dict)
    local cache = type(dict) == "table" and dict.cache
    if not cache then
        error('bad "zone" argument', 3)
    end
    return cache
end

-- Keeps the start of a key that is too long for the library, and puts two digests in place of the
-- rest: neither alone resists collisions.
local function shorten(key)
    local digests = ngx.md5(key) .. ngx.encode_base64(ngx.sha1_bin(key))
    return key:sub(1, KEY_MAX - #digests) .. digests
end

-- The key to give the library, or nil and the error.
function arguments.key(key)
    if type(key) ~= "string" then
        if key == nil then
            return nil, "nil key"
        end
        key = tostring(key)
    end
    if #key == 0 then
        return nil, "empty key"
    elseif #key <= KEY_MAX then
        return key
    elseif #key <= NGINX_KEY_MAX then
        return shorten(key)
    end
    return nil, "key too long"
end

-- Seconds as a TTL in milliseconds. As in nginx, 0, a negative time and math.huge mean no expiry.
function arguments.ttl_ms(seconds)
    local ms = seconds * 1000
    if ms >= 1 then
        return ms < 2 ^ 63 and ms or 0
    end
    return ms > 0 and 1 or 0
end

return arguments

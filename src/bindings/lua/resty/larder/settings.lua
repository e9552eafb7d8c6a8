-- From the options of larder.shared() to the fields of struct larder_options.
local ffi = require("ffi")
local library = require("resty.larder.library")
local workers = require("resty.larder.workers")

local C = library.C
local OFF = -1ULL

-- Each of these gives a field's value, or nil and what is wrong.

local function text(value)
    if type(value) ~= "string" or value == "" or value:find("\0", 1, true) then
        return nil, "give it as a string that is not empty"
    end
    return value
end

local function size(value)
    local bytes = ffi.new("uint64_t[1]")
    local written = type(value) == "number" and ("%.17g"):format(value) or text(value)
    if written and C.larder_parse_size(written, bytes) ~= C.LARDER_OK then
        return nil, library.last_error()
    end
    if bytes[0] == 0 then
        return nil, 'give a size, such as "32M"'
    end
    return bytes[0]
end

local function size_or_off(value)
    if not value or tonumber(value) == 0 or tostring(value):lower():match("^%s*off%s*$") then
        return OFF
    end
    return size(value)
end

-- Lua has no octal numbers: 0660 is six hundred and sixty.
local function mode(value)
    local digits = type(value) == "string" and value:match("^%s*0?([0-7][0-7][0-7])%s*$")
    if not digits or digits == "000" then
        return nil, 'give the permissions in octal, as a string such as "0660"'
    end
    return tonumber(digits, 8)
end

-- nginx's folder depends on how it was started.
local function path_or_off(value)
    if not value or tostring(value):lower():match("^%s*off%s*$") then
        return OFF
    elseif not text(value) or value:sub(1, 1) ~= "/" then
        return nil, "give a file's absolute path, or false"
    end
    return value
end

local NAMES = {
    "size", "policy", "owner", "mode", "compress_above", "events_size", "disk", "disk_size",
}
local READERS = {
    size = size,
    policy = text,
    owner = text,
    mode = mode,
    compress_above = size_or_off,
    events_size = size_or_off,
    disk = path_or_off,
    disk_size = size_or_off,
}

local settings = {}

-- Returns a table of fields, or nil and what is wrong.
function settings.read(given)
    if given ~= nil and type(given) ~= "table" then
        return nil, 'the options must be a table, such as {size = "32M"}'
    end

    local fields = {}
    for name, value in pairs(given or {}) do
        if not READERS[name] then
            return nil, ("there is no option %q; use %s"):format(name, table.concat(NAMES, ", "))
        end

        local field, fault = READERS[name](value)
        if not field then
            return nil, ("the option %s is not valid: %s"):format(name, fault)
        end
        fields[name] = field
    end
    if fields.disk and type(fields.disk) ~= "string" then
        fields.disk, fields.disk_size = nil, OFF
    end
    -- Otherwise the file would be root's, until a worker made it anew after `larder rm`. The master
    -- would then refuse that one.
    fields.owner = fields.owner or workers.owner()
    return fields
end

-- A string that is the same for the same fields.
function settings.identity(fields)
    local values = {}
    for i, name in ipairs(NAMES) do
        values[i] = tostring(fields[name])
    end
    return table.concat(values, "\0")
end

return settings

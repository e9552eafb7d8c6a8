-- Lua's values as bytes and flags. Strings and numbers are plain, for other languages to read.
local library = require("resty.larder.library")

local C = library.C
local floor, format, tonumber, type = math.floor, string.format, tonumber, type

local BYTES, INTEGER, FLOAT = C.LARDER_FLAGS_BYTES, C.LARDER_FLAGS_INTEGER, C.LARDER_FLAGS_FLOAT
-- Never change these: a cache outlives the module that wrote it.
local BOOLEAN = C.LARDER_FLAGS_LUA
local MARK = "\0larder:"

local BOOLEANS = {["true"] = true, ["false"] = false}

local values = {}

-- Is it whole, and small enough that a double holds its neighbours too?
function values.is_integer(number)
    return number == floor(number) and number > -2 ^ 53 and number < 2 ^ 53
end

-- LuaJIT's conversions ignore the locale, and read back "inf", "nan" and "-0".
local function encode_number(number)
    if values.is_integer(number) and (number ~= 0 or 1 / number > 0) then
        return format("%d", number), INTEGER
    end

    local text = format("%.15g", number)
    return tonumber(text) == number and text or format("%.17g", number), FLOAT
end

-- Returns the bytes and the flags, or nil for a type that a dictionary does not hold.
function values.encode(value)
    local kind = type(value)
    if kind == "string" then
        return value, BYTES
    elseif kind == "number" then
        return encode_number(value)
    elseif kind == "boolean" then
        return value and "true" or "false", BOOLEAN
    end
    return nil
end

-- Returns nil if the bytes do not match their flags. Another language's object stays bytes.
function values.decode(bytes, flags)
    if flags == INTEGER or flags == FLOAT then
        return tonumber(bytes)
    elseif flags == BOOLEAN then
        return BOOLEANS[bytes]
    end
    return bytes
end

-- The user's flags are the item's note, which for negative flags is 2^32 more than their magnitude.
-- Flags that fit 32 bits neither way become what they do in nginx.
function values.note_from(flags)
    if flags > -1 and flags < 2 ^ 32 then
        return flags > 0 and flags or 0
    end
    return 2 ^ 32 - (flags < 0 and flags > -2 ^ 31 and math.ceil(flags) or -2 ^ 31)
end

-- Returns nil for no flags, and for another language's note.
function values.flags_from(note)
    if note == 0 or note > 2 ^ 32 + 2 ^ 31 then
        return nil
    end
    return note < 2 ^ 32 and note or 2 ^ 32 - note
end

-- A list's elements have no flags. So a number follows the mark and "n", and the rare string that
-- starts with the mark follows another and "s".
function values.encode_element(value)
    if type(value) == "number" then
        return MARK .. "n" .. encode_number(value)
    elseif type(value) == "string" then
        return value:sub(1, #MARK) == MARK and MARK .. "s" .. value or value
    end
    return nil
end

function values.decode_element(bytes)
    local start = bytes:sub(1, #MARK + 1)
    if start == MARK .. "n" then
        return tonumber(bytes:sub(#start + 1)) or bytes
    end
    return start == MARK .. "s" and bytes:sub(#start + 1) or bytes
end

return values

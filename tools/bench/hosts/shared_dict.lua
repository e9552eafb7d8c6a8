-- lua_shared_dict in one of nginx's workers. peers/hosted.h gives the protocol.
-- The arguments are the workers' sockets.
local ffi = require("ffi")
ffi.cdef([[
    void *fdopen(int fd, const char *mode);
    long getline(char **line, size_t *size, void *stream);
    long write(int fd, const void *bytes, size_t count);
]])

local socket = select(ngx.worker.id() + 1, ...)
local dict = ngx.shared.bench

local function perform(verb, key, length)
    if verb ~= "set" then
        local value = dict:get(key)
        if value or verb == "get" then
            return value and #value == length
        end
    end
    return dict:set(key, string.rep("v", length)) and verb == "set"
end

local function answer(text)
    ffi.C.write(socket, text .. "\n", #text + 1)
end

local stream, line, size = ffi.C.fdopen(socket, "r"), ffi.new("char *[1]"), ffi.new("size_t[1]")
answer(tostring(ngx.worker.pid()))
while ffi.C.getline(line, size, stream) > 0 do
    local outcomes = {}
    for verb, key, length in ffi.string(line[0]):gmatch("(%S+) (%S+) (%d+)") do
        outcomes[#outcomes + 1] = perform(verb, key, tonumber(length)) and 1 or 0
    end
    answer(table.concat(outcomes))
end

-- Runs a request's body as Lua, and answers as pcall() does, in a JSON array.
local cjson = require("cjson")

local function as_array(...)
    local results = {}
    for i = 1, select("#", ...) do
        local result = select(i, ...)
        results[i] = result == nil and cjson.null or result
    end
    return results
end

return function()
    ngx.req.read_body()

    local code = assert(loadstring("local dict = ngx.shared.pages " .. ngx.req.get_body_data()))
    ngx.print(cjson.encode(as_array(pcall(code))))
end

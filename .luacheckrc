std = "ngx_lua"
max_line_length = 100

-- wrk calls these, and gives `wrk`.
files["tools/demo/load.lua"] = {globals = {"init", "request", "done"}, read_globals = {"wrk"}}

-- larder.shared() adds a dictionary to nginx's own.
files["src/bindings/lua/resty/larder.lua"] = {globals = {"ngx.shared"}}

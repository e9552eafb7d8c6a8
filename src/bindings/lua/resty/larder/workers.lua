-- Which user nginx's workers will run as.
--
-- nginx does not tell Lua, so this reads the core module's configuration. Forks such as OpenResty
-- add fields to that, so each is found through the table of directives, which has their offsets.
local ffi = require("ffi")

ffi.cdef([[
    struct larder_ngx_directive {
        size_t name_length;
        const char *name;
        uintptr_t type, handler, configuration, offset, post;
    };
    struct larder_ngx_module {
        uintptr_t context_index, index, name, spare[2], version, signature, context;
        const struct larder_ngx_directive *directives;
    };
    extern const struct larder_ngx_module larder_ngx_core asm("ngx_core_module");
    extern char ***larder_ngx_cycle asm("ngx_cycle"); /* Begins with each module's configuration. */
    uint32_t larder_geteuid(void) asm("geteuid");
]])

local C = ffi.C
local UNSET = 0xffffffff

local function field_of(name, pointer_type)
    local directive = C.larder_ngx_core.directives
    while ffi.string(directive.name) ~= name do
        directive = directive + 1
    end
    return ffi.cast(pointer_type, C.larder_ngx_cycle[0][C.larder_ngx_core.index] + directive.offset)
end

local workers = {}

-- As larder_options.owner has it, or nil if they keep this process's user.
function workers.owner()
    if C.larder_geteuid() ~= 0 or field_of("master_process", "intptr_t *")[0] == 0 then
        return nil
    end

    -- The directive `user` records no offset. Its two ids come just before this field.
    local ids = field_of("working_directory", "uint32_t *") - 2
    if ids[0] == UNSET then
        return ngx.config.nginx_configure():match("%-%-user=([%w_.-]+)") or "nobody"
    end
    return ids[0] .. ":" .. ids[1]
end

return workers

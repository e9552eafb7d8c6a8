-- For wrk: asks for pages by Zipf's law, and prints its results on one line.
-- Usage: wrk --script load.lua URL PAGES
local SKEW = 1.2
local requests, weight_up_to = {}, {[0] = 0}

function init(args)
    for page = 1, tonumber(args[1]) do
        requests[page] = wrk.format("GET", "/primes/" .. page)
        weight_up_to[page] = weight_up_to[page - 1] + page ^ -SKEW
    end
end

function request()
    local low, high = 1, #requests
    local draw = math.random() * weight_up_to[high]
    while low < high do
        local middle = math.floor((low + high) / 2)
        if weight_up_to[middle] <= draw then
            low = middle + 1
        else
            high = middle
        end
    end
    return requests[low]
end

-- Requests a second, answers that were errors, and connections that broke.
function done(summary)
    local errors = summary.errors
    print(string.format("%d %d %d", summary.requests * 1e6 / summary.duration, errors.status,
        errors.connect + errors.read + errors.write))
end

# frozen_string_literal: true

# Usage: ruby rails_store.rb SOCKET
require "active_support"
require "active_support/cache"
require "active_support/core_ext/numeric/time"
require "json"

raise_it = ->(exception:, **) { raise exception }
store = ActiveSupport::Cache.lookup_store(:redis_cache_store, url: "unix://#{ARGV[0]}",
                                                              namespace: "app",
                                                              error_handler: raise_it)
store.write_multi("a" => 1, "b" => [2])
results = [store.fetch("c", expires_in: 1.hour) { "made" }, store.read_multi("a", "b", "d")]
results << store.write("a", 5, unless_exist: true)
results << Array.new(2) { store.increment("hits", 1, expires_in: 1.minute) }
store.delete_matched("[ab]")
results << store.exist?("a")
puts JSON.generate(results)

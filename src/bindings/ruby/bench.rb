# frozen_string_literal: true

# LarderStore beside RedisCacheStore, in one process, with Redis on a unix socket. Each figure is
# the median of several rounds, and the stores take turns within a round.

require "active_support"
require "active_support/cache"
require "active_support/core_ext/numeric/time"
require "tmpdir"

ROUNDS = 9
ROUND_SECONDS = 0.05
KEYS = Array.new(1000) { |number| format("page:%015d", number) }
HOUR = 1.hour
STRING = "x" * 100
HASH = { id: 7, name: "x" * 40, tags: %w[a b c], price: 9.5 }.freeze

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

# Returns the nanoseconds that one call takes.
def one_round(store)
  calls = 0
  start = now
  while (elapsed = now - start) < ROUND_SECONDS
    KEYS.each { |key| yield store, key }
    calls += KEYS.size
  end
  elapsed * 1e9 / calls
end

def compare(stores, title, target, &operation)
  rounds = Array.new(ROUNDS) { stores.map { |store| one_round(store, &operation) } }
  ours, theirs = rounds.transpose.map { |times| times.sort[ROUNDS / 2] }
  ratio = theirs / ours
  printf("%<title>-38s%<ours>10.0f%<theirs>10.0f%<ratio>8.1f x", title: title, ours: ours, theirs: theirs, ratio: ratio)
  puts target && "#{target.to_s.rjust(4)} x  #{ratio >= target ? 'met' : 'MISSED'}"
end

# A store's failure is a quick nil, which must not pass for speed.
def verify(stores, &check)
  stores.each { |store| abort "#{store.class} lost a value" unless KEYS.all? { |key| check.call(store, key) } }
end

def compare_values(stores, kind, value, options = nil)
  compare(stores, "write, #{kind}", 7) { |store, key| store.write(key, value, options) }
  verify(stores) { |store, key| store.read(key) == value }
  compare(stores, "read, #{kind}", 10) { |store, key| store.read(key) }
end

def compare_others(stores)
  compare(stores, "fetch, a hit, 100 B", nil) { |store, key| store.fetch(key) { STRING } }
  compare(stores, "write, 100 B, version", nil) { |store, key| store.write(key, STRING, version: "7") }
  compare(stores, "read, 100 B, version", nil) { |store, key| store.read(key, version: "7") }
end

def compare_counters(stores)
  stores.each(&:clear)
  compare(stores, "increment", 40) { |store, key| store.increment(key) }
  stores.each(&:clear)
  compare(stores, "increment, expires_in", 40) { |store, key| store.increment(key, 1, expires_in: HOUR) }
  verify(stores) { |store, key| store.read(key, raw: true).to_i >= ROUNDS }
end

def with_redis(socket)
  server = IO.popen(["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""])
  server.each_line.find { |line| line.match?(/ready to accept/i) } or abort "redis-server did not start"
  yield
ensure
  Process.kill(:TERM, server.pid) && server.close if server
end

Dir.mktmpdir(nil, "/dev/shm") do |folder|
  with_redis("#{folder}/redis") do
    stores = [ActiveSupport::Cache.lookup_store(:larder_store, "#{folder}/larder"),
              ActiveSupport::Cache.lookup_store(:redis_cache_store, path: "#{folder}/redis")]
    puts "Ruby #{RUBY_VERSION}: Rails #{ActiveSupport.version}, redis-rb #{Redis::VERSION}, #{KEYS.size} keys"
    puts "#{' ' * 38} larder ns  Redis ns     ratio target"
    compare_values(stores, "hash", HASH)
    compare_values(stores, "100 B, expires_in", STRING, { expires_in: HOUR })
    compare_values(stores, "100 B", STRING)
    compare_others(stores)
    compare_counters(stores)
  end
end

# frozen_string_literal: true

require "store_support"

class StoreTest < StoreTestCase
  class Counted
    class << self
      attr_accessor :dumps
    end

    def marshal_dump = (self.class.dumps = self.class.dumps.to_i + 1) && ("some text" * 1000)
    def marshal_load(_text); end
  end

  Model = Struct.new(:cache_key, :cache_version)
  NAMES = ["a", :a, "é", "é".b, ["a", 1], Model.new("m", 1), Model.new("m", 2), "k" * 5000, "#{'k' * 5000}!"].freeze
  VALUES = [nil, false, 7, 1.5, "text", "\xFF".b, "x" * 2000, "<b>".html_safe, { a: [1] }, ["y" * 2000]].freeze
  OPTIONS = [nil, nil, { expires_in: 1000 }, { expires_in: 0 }, { version: 3 }, { namespace: "other" },
             { namespace: nil }, { compress: false }].freeze
  STORES = [{}, { namespace: "app" }, { namespace: -> { "app" }, expires_in: 1500 }, { coder: Marshal }].freeze

  # Each step is one call, at a time that only moves on.
  def random_steps(seed)
    random = Random.new(seed)
    time = Time.now
    Array.new(600) do
      time += 700 if random.rand(20).zero?
      [time, %i[read read write write fetch exist? delete read_multi].sample(random: random),
       *[NAMES, VALUES, OPTIONS].map { _1.sample(random: random) }]
    end
  end

  def results(store, steps)
    steps.map do |time, method, name, value, options|
      result = Time.stub(:now, time) do
        case method
        when :write then store.write(name, value, options)
        when :read_multi then store.read_multi(name, "a", **options.to_h)
        when :delete then [store.delete(name, options), store.exist?(name, options)].last
        else store.public_send(method, name, options) { value }
        end
      end
      [method, result.class, result]
    end
  end

  def test_random_calls_agree_with_rails_memory_store_whether_or_not_they_are_observed
    STORES.each_with_index do |options, seed|
      steps = random_steps(seed)
      expected = results(ActiveSupport::Cache::MemoryStore.new(options.dup), steps)
      assert_equal expected, results(lookup("quick#{seed}", **options), steps)
      observed { assert_equal expected, results(lookup("observed#{seed}", **options), steps) }
    end
  end

  def test_subscribers_and_the_logger_see_each_call
    events = observed { store.write("k", 1) && store.read("k") && store.fetch("k") { 2 } && store.increment("k", 2) }
    assert_equal %w[write read read fetch_hit increment], events.map { _1.first[/cache_(\w+)/, 1] }
    assert_equal [true, 2], [events[1].last[:hit], events[4].last[:amount]]
    log = StringIO.new
    store.stub(:logger, Logger.new(log)) { store.read("k") && store.write("k", 1) && store.decrement("k") }
    assert_match(/read: k.*write: k.*decrement: k/m, log.string)
  end

  def test_an_entry_expires_in_the_cache_too
    [1, "x" * 2000].each do |value|
      store.write("k", value, expires_in: 1.hour)
      assert_in_delta 3600, store.larder.ttl("k"), PATIENCE
      store.write("k", value, expires_in: 0.001)
      wait_until { !store.larder.exist?("k") }
    end
  end

  def test_race_condition_ttl_serves_the_old_value_while_one_caller_computes
    ["old", ["old" * 1000]].each do |old|
      store.write("k", old, expires_in: 0.001, race_condition_ttl: PATIENCE)
      wait_until { store.read("k").nil? }
      result = store.fetch("k", expires_in: 1000, race_condition_ttl: PATIENCE) do
        [in_child { store.fetch("k", race_condition_ttl: PATIENCE) { :computed_again } }]
      end
      assert_equal [[old], [old]], [result, store.read("k")]
    end
  end

  def test_counters
    assert_equal [1, 3, 2], [store.increment("n", expires_in: 1000), store.increment("n", 2), store.decrement("n")]
    assert_equal 3, store.increment("n", 1, expires_in: 1.week)
    assert_operator store.larder.ttl("n"), :<=, 1000
    assert_equal [3, "3"], [store.read("n"), store.read("n", raw: true)]
    [{ raw: true }, {}].each do |options|
      store.write("n", 10, options)
      assert_equal 11, store.increment("n")
      observed { store.write("n", "20", options) }
      assert_equal 19, store.decrement("n")
    end
  end

  def test_a_number_with_a_version_is_counted_on
    store.write("n", 5, version: "v1", expires_in: 1000)
    assert_equal [6, 4], [store.increment("n"), store.decrement("n", 2)]
    assert_equal [4, nil], [store.read("n", version: "v1"), store.read("n", version: "v2")]
    assert_includes 500..1000, store.larder.ttl("n")
    assert_equal 1, store.increment("n", 1, version: "v2")
  end

  def test_a_number_that_is_kept_past_its_expiry_is_not_counted_on
    store.write("live", 100, expires_in: 1000, race_condition_ttl: 1000)
    store.write("over", 100, expires_in: 0.01, race_condition_ttl: 1000)
    sleep 0.02
    assert_equal [101, 1], [store.increment("live"), store.increment("over", 1, expires_in: 60)]
    assert_equal({ "live" => 101, "over" => 1 }, store.read_multi("live", "over"))
  end

  def test_a_counter_has_the_stores_namespace_and_lifetime
    app = lookup(namespace: "app", expires_in: 1000)
    assert_equal [1, 2, 1], [app.increment("n"), app.increment([:n]), app.increment("n", 1, namespace: nil)]
    assert_equal({ "app:n" => 2, "n" => 1 }, app.larder.get_many(%w[app:n n]))
    assert_in_delta 1000, app.larder.ttl("app:n"), PATIENCE
    assert_equal([1, 2], Array.new(2) { store.increment("k" * 5000) })
  end

  # This is what Rails' rate_limit does for each request.
  def test_each_increment_of_several_workers_gets_its_own_count
    store
    counts = in_children(4) { Array.new(500) { store.increment("rate-limit:ip", 1, expires_in: 1.hour) } }
    assert_equal [*1..2000], counts.flatten.sort
  end

  def test_unless_exist_has_one_winner_also_over_an_expired_entry
    store.write("k", :old, expires_in: 1000)
    refute store.write("k", :new, unless_exist: true)
    won = later(2000) { in_children(4) { |number| store.write("k", number, unless_exist: true) } }
    assert_equal [store.read("k")], won.each_index.select { won[_1] }
  end

  def test_delete_matched_and_clear_keep_to_the_namespace
    app = lookup(namespace: "a*")
    { /\Afo+\z/ => %w[foo], /bar/ => %w[foo/bar], "foo*" => %w[foo foo/bar], "*/b?[rz]" => %w[foo/bar .f/baz] }
      .each do |matcher, matched|
      names = ["foo", "foo/bar", ".f/baz", "nul\0", "bad\xFF"]
      names.each { app.write(_1, 1) && store.write("ab:#{_1}", 1) }
      assert_equal matched.size, app.delete_matched(matcher)
      assert_equal names - matched, app.read_multi(*names).keys
    end
    app.clear
    assert_equal 5, store.stats[:items]
    store.clear
    assert_empty store.larder.each_key.to_a
  end

  def test_a_value_that_no_longer_decodes_is_a_miss_to_every_call
    calls = { read: nil, exist?: false, read_multi: {} }
    capture_io do
      [{}, { compress: false }, { version: 1, compress: false }].each do |options|
        with_doomed_object { store.write("k", _1, expires_in: 1000, **options) }
        assert_equal(calls, calls.to_h { |method, _| [method, store.public_send(method, "k")] })
        assert store.write("k", 1, unless_exist: true)
        with_doomed_object { store.write("k", _1, expires_in: 1000, **options) }
        assert_equal 2, later(1001) { store.fetch("k", race_condition_ttl: 1000) { store.read("k") || 2 } }
      end
    end
  end

  def test_large_values_are_compressed_and_dumped_once
    store.write("k", Counted.new)
    assert_equal [1, Counted], [Counted.dumps, store.read("k").class]
    assert_operator store.stats[:payload_bytes], :<, 1000
  end

  def test_a_store_with_no_coder
    lookup(coder: nil).write("k", [1], version: 1)
    assert_equal [[1], nil], [1, 2].map { lookup(coder: nil).read("k", version: _1) }
  end

  def test_a_local_cache_is_there_only_on_request
    refute_respond_to store, :middleware
    store.write("k", 1)
    store.with_local_cache do
      assert_equal 1, store.read("k")
      lookup.write("k", 2)
      assert_equal 1, store.read("k")
    end
    assert_equal 2, store.read("k")
  end
end

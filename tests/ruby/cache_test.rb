# frozen_string_literal: true

require "support"

class CacheTest < LarderTest
  Text = Class.new(String)
  VALUES = ["", "é", "\xFF".b, "\xFF", "é".encode("ISO-8859-1"), "x" * 4096, "y" * 4097, "é" * 100_000, Text.new("a"),
            0, -1, 2**62, -(2**63), 10**40, 1.5, -0.0, 1e300, 5e-324, Float::INFINITY,
            nil, true, false, :name, [1, "a"], { a: { b: 2r } }].freeze

  def test_values_come_back_as_they_were
    VALUES.each do |value|
      cache.set("k", value)
      assert_equal Marshal.dump(value), Marshal.dump(cache.get("k", :absent))
    end
  end

  def test_a_string_keeps_its_instance_variables
    cache[:k] = (+"text").tap { _1.instance_variable_set(:@safe, true) }
    assert cache[:k].instance_variable_get(:@safe)
  end

  def test_a_stored_string_is_a_copy
    value = +"x" * 5000
    cache.set("k", value)
    value << "!"
    cache.get("k") << "?"
    assert_equal "x" * 5000, cache.get("k")
  end

  def test_conditions
    refute cache.replace("k", 1)
    assert cache.add("k", 2)
    refute cache.add("k", 3)
    value, token = cache.get_with_token("k")
    assert_equal 2, value
    assert cache.replace("k", 2)
    refute cache.cas("k", 4, token)
    assert cache.cas("k", [5], cache.get_with_token("k").last)
    assert_equal [5], cache.take("k")
    assert_equal :gone, cache.take("k", :gone)
    assert_nil cache.get_with_token("k")
  end

  def test_lifetimes
    cache.set("k", 1, ttl: 1000)
    assert_in_delta 1000, cache.ttl("k"), PATIENCE
    assert cache.touch("k", nil)
    assert_equal Float::INFINITY, cache.ttl("k")
    assert cache.touch("k", 0.0001)
    wait_until { !cache.exist?("k") }
    assert_nil cache.ttl("k")
    refute cache.touch("k", 1r)
  end

  def test_counters
    assert_equal 5, cache.incr("n", 5, ttl: 1000)
    assert_equal 4, cache.decr("n", ttl: 1_000_000)
    assert_operator cache.ttl("n"), :<=, 1000
    assert_in_delta 4.5, cache.incr("n", 0.5)
    assert_instance_of Float, cache.get("n")
    cache.set("n", "many")
    assert_raises(Larder::NotIntegerError) { cache.incr("n") }
    cache.set("n", (2**63) - 1)
    assert_raises(Larder::OverflowError) { cache.incr("n") }
  end

  def test_many_keys
    ["a:1", "a:é", "a:\xFF".b, "b"].each { cache.set(_1, nil) }
    assert_equal({ "a:1" => nil, b: nil }, cache.get_many(["a:1", :b, "c"]))
    assert_equal ["a:1", "a:é", "a:\xFF".b], cache.each_key("a:").sort
    assert_equal 3, cache.delete_prefix("a:")
    assert_equal 1, cache.stats[:items]
    cache.clear
    refute cache.delete("b")
  end

  def test_random_calls_agree_with_a_hash
    random = Random.new(1)
    model = {}
    3000.times do
      key = "k#{random.rand(5)}"
      value = VALUES.reject { _1.to_s.size > 5000 }.sample(random: random)
      case random.rand(4)
      when 0 then cache[key] = model[key] = value
      when 1 then assert_equal(!model.key?(key), cache.add(key, value)) && (model = { key => value }.merge(model))
      when 2 then assert_equal [model.delete(key) { :absent }], [cache.take(key, :absent)]
      else assert_equal model, cache.get_many(Array.new(5) { "k#{_1}" })
      end
    end
  end

  def test_processes_and_threads_count_exactly
    cache.set("cas", 0)
    in_children(3) do
      Array.new(2) do
        Thread.new do
          500.times do
            cache.incr("n")
            nil until cache.get_with_token("cas").then { |value, token| cache.cas("cas", value + 1, token) }
          end
        end
      end.each(&:join).size
    end
    assert_equal [3000, 3000], [cache["n"], cache["cas"]]
  end

  # Its first decoding is interrupted, as by Timeout.
  class Interrupted
    class << self
      attr_accessor :errors
    end

    def marshal_dump = 1
    def marshal_load(_) = self.class.errors.pop&.then { raise _1 }
  end

  def test_an_interruption_of_decoding_is_raised_and_the_value_stays
    cache.set("k", Interrupted.new)
    Interrupted.errors = [IOError]
    assert_raises(IOError) { cache.get("k") }
    assert_kind_of Interrupted, cache.get("k")
  end

  def test_an_integer_may_be_added_to_a_float
    assert_equal [0.5, 2.5, 1.5], [cache.incr("n", 0.5), cache.incr("n", 2), cache.decr("n")]
  end

  def test_a_value_that_no_longer_decodes_is_a_miss_and_is_logged_once
    with_doomed_object { |object| %w[get take token fetch].each { cache.set("secret-#{_1}", object) } }
    _, log = capture_io do
      assert_equal :absent, cache.get("secret-get", :absent)
      assert_nil cache.take("secret-take")
      assert_nil cache.get_with_token("secret-token")
      assert_equal 7, cache.fetch("secret-fetch") { 7 }
    end
    assert_equal ["secret-fetch"], cache.each_key.to_a
    assert_equal 7, cache.get("secret-fetch")
    assert_match(/\A[^\n]*no longer decodes.*Doomed[^\n]*\n\z/, log)
    refute_includes log, "secret"
  end

  def test_a_refused_write_leaves_the_key_as_it_was
    cache.set("k", 1)
    assert_match(/quarter|limit/, assert_raises(Larder::TooBigError) { cache.set("k", "x" * 500_000) }.message)
    assert_raises(TypeError) { cache.set("k", -> {}) }
    assert_raises(Larder::TooBigError) { cache.set("k" * (Larder::KEY_MAX + 1), 1) }
    assert_equal 1, cache.get("k")
    assert cache.set("k" * Larder::KEY_MAX, 1)
  end

  def test_a_full_cache_that_may_evict_nothing
    full = Larder::Cache.new("full", size: "1M", policy: :noeviction)
    fill(full)
    assert_raises(Larder::FullError) { full.set("k", "x" * 4000) }
    assert_equal 4000, full.fetch("k") { "x" * 4000 }.size
    assert_equal :held, full.lock("job") { :held }
  end

  def test_bad_arguments_are_named
    { -> { cache.get(7) } => /key must be a String/,
      -> { cache.set("k", 1, ttl: 0) } => /ttl must be more than 0/,
      -> { cache.set("k", 1, ttl: Float::NAN) } => /ttl must be more than 0/,
      -> { cache.set("k", 1, ttl: "60") } => /ttl must be a number/,
      -> { cache.set("k", 1, ttl: Time.now) } => /ttl must be a number/,
      -> { cache.incr("k", "1") } => /amount must be/,
      -> { cache.lock("k", timeout: -1) } => /timeout must be 0 or more/,
      -> { cache.fetch("k") } => /needs a block/,
      -> { cache.rate_limit("k", limit: -1, period: 1) } => /limit must be/,
      -> { cache.rate_limit("k", limit: 1, period: nil) } => /period must be/ }.each do |call, message|
      assert_match message, assert_raises(ArgumentError, TypeError, &call).message
    end
    assert_empty cache.each_key.to_a
  end
end

# frozen_string_literal: true

require "pathname"
require "support"

class OpeningTest < LarderTest
  def info(name = "pages", **options) = Larder::Cache.new(name, **options).then { |c| c.info.tap { c.close } }

  def test_options_as_people_type_them
    ["2M", "2mb", " 2 MiB\r\n", 2 << 20, 2.0 * (1 << 20), :"2m"].each_with_index do |size, number|
      assert_equal 2 << 20, info("size#{number}", size: size)[:size]
    end
    [0o640, "640", "0640", "0o640"].each_with_index do |mode, number|
      assert_equal 0o640, info("mode#{number}", size: "1M", mode: mode)[:mode]
    end
    assert_equal "allkeys-lru", info(size: "1M", policy: :ALLKEYS_LRU, owner: Process.euid)[:policy]
    assert_equal 1024, info(size: nil, compress_above: "1K")[:compress_above]
    assert_equal 0, info(compress_above: false)[:compress_above]
  end

  def test_a_bad_option_gives_its_cause_and_remedy
    { { size: "lots" } => /size: "lots" is not a size; write it as/,
      { size: 64 } => /did you mean 64M/,
      { size: 0 } => /size: 0 is too small/,
      { compress_above: true } => /compress_above: "true" is not a size/,
      { policy: "lru" } => /no policy "lru"; choose one of/,
      { mode: 660 } => /mode: 660 .* octal/,
      { mode: 440 } => /mode: 440 .* octal/,
      { owner: "no-such-user" } => /no user "no-such-user"/,
      { create: "no" } => /create: "no" is not valid; use true or false/,
      { sise: "1M" } => /no option :sise; use size, / }.each do |options, message|
      assert_match message, assert_raises(Larder::InvalidError) { Larder::Cache.new("pages", **options) }.message
    end
    refute_path_exists file_of("pages")
  end

  def test_a_bad_name_is_refused
    ["", "two words", "redis://:secret@host/0", 7, { size: "1M" }].each do |name|
      refute_includes assert_raises(Larder::InvalidError) { Larder::Cache.new(name) }.message, "secret"
    end
  end

  def test_a_path_stays_where_it_was
    near = Dir.chdir(File.dirname(file_of("pages"))) { Larder::Cache.new("./larder.pages", size: "1M") }
    near.set("k", 1)
    assert_equal file_of("pages"), near.name
    assert_equal 1, Larder::Cache.new(Pathname(file_of("pages"))).get("k")
  end

  def test_an_anonymous_cache_is_shared_with_children_alone
    anonymous = Larder::Cache.new(nil, size: "1M")
    in_child { anonymous.set("k", 1) }
    assert_equal 1, anonymous.get("k")
    assert_nil Larder::Cache.new(nil, size: "1M").get("k")
  end

  def test_only_attaching_and_only_reading
    assert_raises(Larder::NoCacheError) { Larder::Cache.new("pages", create: false) }
    cache.set("k", 1)
    reader = Larder::Cache.new("pages", read_only: true)
    assert_equal 1, reader.get("k")
    assert_raises(Larder::ReadOnlyError) { reader.set("k", 2) }
    Larder.remove("pages")
    assert_raises(Larder::NoCacheError) { Larder::Cache.new("pages", read_only: true) }
  end

  def test_a_cache_for_each_request_takes_no_more_descriptors
    descriptors = -> { Dir["/proc/self/fd/*"].count { File.identical?(_1, file_of("pages")) } }
    before = cache && descriptors.call
    caches = Array.new(100) { Larder::Cache.new("pages", size: "1M") }
    assert_equal [1, 1, 100], [before, descriptors.call, caches.map { _1.incr("n") }.last]
  end

  def test_the_last_close_unmaps_the_cache
    copy = cache.dup
    2.times { cache.close }
    assert_raises(Larder::ClosedError) { cache.get("k") }
    assert copy.set("k", 1)
    copy.close
    refute_includes File.read("/proc/self/maps"), file_of("pages")
    assert_equal 1, Larder::Cache.new("pages", size: "1M").get("k")
  end

  def test_an_edited_size_applies_once_the_old_users_have_gone
    old = Larder::Cache.new("pages", size: "4M")
    old.set("k", 1)
    assert_equal [4 << 20, 2 << 20], info(size: "2M").values_at(:size, :pending_size)
    old.close
    assert_equal [2 << 20, nil], info(size: "2M").values_at(:size, :pending_size)
    assert_equal 1, Larder::Cache.new("pages").get("k")
  end

  def test_a_removed_cache_comes_back_with_its_options
    cache.set("k", 1)
    larder("rm", "pages")
    assert_nil cache.get("k")
    assert_equal 1, cache.incr("k")
    assert_equal 1 << 20, cache.info[:size]
  end

  def test_a_damaged_file_is_named
    File.write(file_of("pages"), "x" * 9000)
    assert_includes assert_raises(Larder::CorruptError) { cache }.message, file_of("pages")
  end
end

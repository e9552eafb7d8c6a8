# frozen_string_literal: true

require "pathname"
require "store_support"

class DiskTest < StoreTestCase
  PAGES = 1500 # Of 4,000 bytes, which is three times the memory.

  # /tmp may be in memory, where there can be no tier.
  def setup = @disk = Pathname(Dir.mktmpdir(nil, "/var/tmp")).join("tier")

  def teardown = @disk.parent.rmtree

  def tiered(**options) = Larder::Cache.new("pages", size: "2M", disk: @disk, disk_size: "32M", **options)

  def page(number) = format("%07d ", number) * 500

  def fill(cache) = PAGES.times { |number| cache.set("page:#{number}", page(number)) }

  def kept(cache) = PAGES.times.count { |number| cache.get("page:#{number}") == page(number) }

  def test_values_come_back_through_each_kind_of_read
    cache = tiered
    values = { "text" => "é" * 5000, "bytes" => "\xff".b * 300_000, "object" => { rows: [*1..2000] } }
    values.each { |key, value| cache.set(key, value) }
    fill(cache)
    assert_equal values["text"], cache.take("text")
    assert_equal values["bytes"], cache.get_with_token("bytes").first
    assert_equal(values["object"], cache.fetch("object") { flunk })
    assert_equal [3, PAGES], [cache.stats[:disk_hits], kept(cache)]
    assert_equal [@disk.to_s, 32 << 20, nil], cache.info.values_at(:disk, :disk_size, :disk_problem)
  end

  # At this priority a time slice is 800 ms, so the other thread has few turns unless gets give up the GVL.
  def test_another_thread_runs_while_the_disk_is_read
    fill(tiered)
    cache = Larder::Cache.new("pages")
    turns = 0
    other = Thread.new do
      loop do
        turns += 1
        Thread.pass
      end
    end
    Thread.current.priority = 3
    yielding = (10 * PAGES).times.lazy.select do |number|
      turns.then { |before| cache.get("page:#{number % PAGES}") && turns > before }
    end
    assert_equal 20, yielding.first(20).size
  ensure
    Thread.current.priority = 0
    other&.kill&.join
  end

  def test_editing_the_options_grows_and_removes_the_tier
    tiered.tap { |cache| fill(cache) }.close
    assert_equal(PAGES, tiered(disk_size: "64mb").then { |cache| kept(cache).tap { cache.close } })
    assert_equal 64 << 20, @disk.size
    assert_includes 1...(PAGES / 2), kept(tiered(disk_size: false))
    refute_predicate @disk, :exist?
  end

  def test_off_names_no_file
    [false, "off", " Off"].each do |off|
      tiered.close
      assert_predicate @disk, :exist?
      assert_nil(tiered(disk: off).then { |cache| cache.info[:disk].tap { cache.close } })
      refute_predicate @disk, :exist?
    end
  end

  def test_options_that_will_not_do
    { { disk: "" } => /disk: "" is not a path/, { disk: true } => /disk: true is not a path/,
      { disk_size: "1G" } => /needs a file/ }.each do |options, cause|
      assert_match cause, assert_raises(Larder::InvalidError) { Larder::Cache.new("pages", **options) }.message
    end
  end

  def test_the_store_makes_its_file_with_its_first_write
    store = lookup(size: "2M", disk: @disk, disk_size: "32M", compress: false)
    assert_nil store.read("page:0")
    refute_predicate @disk, :exist?
    PAGES.times { |number| store.write("page:#{number}", page(number), expires_in: 1.hour) }
    assert_equal(PAGES, PAGES.times.count { |number| store.fetch("page:#{number}") { nil } == page(number) })
  end
end

# frozen_string_literal: true

require "store_support"

class StoreFailuresTest < StoreTestCase
  def handled = @handled ||= []

  def recording(name = "pages", **options)
    lookup(name, error_handler: ->(method:, exception:, **) { handled << [method, exception.class] }, **options)
  end

  def test_a_bad_option_fails_at_start_up
    { { size: "64 megs" } => /size: .* write it as/,
      { policy: "lru" } => /choose one of/,
      { url: "redis://localhost" } => /no option :url; use size/,
      { expires_in: "60" } => /expires_in: "60" .* number of seconds/,
      { compress_threshold: "1K" } => /number of bytes/,
      { error_handler: :log } => /give a lambda/ }.each do |options, message|
      assert_match message, assert_raises(Larder::InvalidError) { lookup(**options) }.message
    end
    assert_match(/needs a name: config/, assert_raises(Larder::InvalidError) { lookup(nil) }.message)
  end

  def test_options_may_come_from_yaml
    store = ActiveSupport::Cache::LarderStore.new("pages", { "SIZE" => "2M", "namespace" => "app", "owner" => nil })
    store.write("k", 1)
    assert_equal [1, 2 << 20], [store.larder.get("app:k"), store.larder.info[:size]]
  end

  def test_a_cache_that_cannot_be_created_is_a_warning_at_start_up
    assert_output(nil, /needs 524288M, and \d+M is free; lower size/) { lookup(size: "512G") }
    assert_output(nil, /No such file.*make that folder/) { lookup("#{folder}/absent/pages") }
    assert_silent { lookup }
  end

  def test_only_a_write_creates_the_cache
    assert_equal [nil, false, true], [store.read("k"), store.delete("k"), store.clear]
    refute_path_exists file_of("pages")
    store.write("k", 1)
    assert_path_exists file_of("pages")
  end

  def test_a_refused_write_removes_the_older_value
    store = recording(policy: "noeviction", compress: false)
    %w[big full].each { store.write(_1, "old") }
    fill(store.larder)
    refute store.write("big", "x" * 500_000)
    refute store.write("full", "x" * 50_000)
    assert_empty store.read_multi("big", "full")
    assert_equal [[:write_entry, Larder::TooBigError], [:write_entry, Larder::FullError]], handled
  end

  def test_a_damaged_cache_misses_until_it_is_removed
    File.write(file_of("pages"), "x" * 9000)
    store = nil
    assert_output(nil, /larder\.pages/) { store = recording }
    assert_equal [2, nil, false], [store.fetch("k") { 2 }, store.increment("k"), store.delete("k")]
    assert_equal [nil, nil], [store.delete_matched(/k/), store.clear]
    assert_equal %i[read_entry write_entry increment delete_entry delete_matched clear], handled.map(&:first)
    larder("rm", "pages")
    assert_equal 1, store.increment("k")
  end

  def test_failures_are_logged_once_a_minute_without_the_key
    store.write("secret", [])
    _, log = capture_io { 3.times { assert_nil store.increment("secret") } }
    assert_match(/\Alarder: increment failed.*NotIntegerError[^\n]*\n\z/, log)
    refute_includes log, "secret"
  end

  def test_a_command_that_runs_as_root_leaves_the_cache_to_its_owner
    need_root
    in_child { lookup(owner: "nobody").write("k", 1) }
    assert_equal(2, in_child { become_nobody && lookup(owner: "nobody").increment("k") })
  end

  def test_a_root_master_restarts_with_no_owner_option
    need_root
    in_child { become_nobody && lookup.write("k", 1) }
    assert_output(nil, /belongs to user nobody/) { store }
    assert_equal(2, in_child { become_nobody && store.increment("k") })
  end
end

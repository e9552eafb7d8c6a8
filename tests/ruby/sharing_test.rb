# frozen_string_literal: true

require "support"

class SharingTest < LarderTest
  def python(code)
    run_command(ENV.fetch("PYTHON"), "-B", "-c", "import larder; c = larder.Cache('pages')\n#{code}",
                env: { "PYTHONPATH" => "#{BUILD}/python" })
  end

  def php(code)
    run_command("php", "-n", "-dextension=#{BUILD}/php/apcu.so", "-dapc.enable_cli=1", "-dlarder.name=pages",
                "-r", code)
  end

  def test_others_read_rubys_strings_and_numbers
    { text: "é", bytes: "\xFF".b, int: -7, big: 10**30, float: 1e20 }.each { |key, value| cache.set(key, value) }
    assert_equal "['\\xe9', b'\\xff', -7, #{10**30}, 1e+20]",
                 python("print(ascii([c[k] for k in 'text bytes int big float'.split()]))")
    assert_equal '["\u00e9",-6]', php('echo json_encode([apcu_fetch("text"), apcu_inc("int")]);')
    assert_equal "-5", larder("incr", "pages", "int")
    assert_equal(-5, cache.get("int"))
  end

  def test_ruby_reads_theirs
    cache
    python("c.set_many({'text': '\\xe9', 'bytes': b'\\xff', 'int': 10**30, 'float': 1e-7, 'list': [1], 'odd': 1})\n" \
           "c.append('odd', b'x'); c.hset('hash', 'a', 1)")
    php('apcu_store(["php" => "text", "count" => 3]);')
    assert_equal({ text: "é", bytes: "\xFF".b, int: 10**30, float: 1e-7, odd: "1x", php: "text", count: 3 },
                 cache.get_many(%i[text bytes int float odd php count]))
    assert_equal Encoding::BINARY, cache.get("list").encoding
    assert_raises(Larder::WrongTypeError) { cache.get("hash") }
  end

  def test_locks_and_rate_limits_hold_across_languages
    cache.rate_limit("api", limit: 2, period: 3600)
    cache.lock("job") do
      assert_equal "False True", python("print(c.lock('job').acquire(blocking=False), c.rate_limit('api', 2, 3600)[0])")
      assert_equal "[false,false]",
                   php('echo json_encode([larder_lock("job"), larder_rate_limit("api", 2, 3600)["allowed"]]);')
    end
  end

  def test_the_store_shares_them_too
    require "active_support/cache/larder_store"
    store = ActiveSupport::Cache.lookup_store(:larder_store, "pages", size: "1M")
    store.write("rails", "text", expires_in: 1000)
    store.increment("count")
    php('apcu_store("php", "brief", 1000);')
    store.write("timed", "text", expires_in: 1000)
    assert_includes 500..1000, Integer(php('echo apcu_key_info("timed")["ttl"];'))
    assert_equal "text 2", python("print(c['rails'], c.incr('count'))")
    assert_equal({ "count" => 2, "php" => "brief" }, store.read_multi("count", "php"))
  end
end

# frozen_string_literal: true

require "json"
require "socket"
require "support"

# app/config.ru under each server, whose master is root and whose workers are not.
class ServersTest < LarderTest
  WORKERS = 2
  PUMA = <<~RUBY.freeze
    workers #{WORKERS}
    threads 2, 2
    bind "unix://socket"
    worker_timeout #{PATIENCE}
    worker_boot_timeout #{PATIENCE}
    on_worker_boot do
      Process::GID.change_privilege(#{NOBODY.gid})
      Process::UID.change_privilege(#{NOBODY.uid})
    end
  RUBY
  UNICORN = <<~RUBY.freeze
    worker_processes #{WORKERS}
    listen File.expand_path("socket")
    pid File.expand_path("pid")
    timeout #{PATIENCE}
    preload_app true
    user "nobody", #{Etc.getgrgid(NOBODY.gid).name.inspect}
  RUBY

  # Its workers load the application, and a phased restart replaces them one at a time.
  def test_puma
    deploy(%w[puma --config server.rb], "#{PUMA}preload_app! false\n") { Process.kill(:USR1, @master) }
  end

  # A restart executes the master again.
  def test_puma_with_preloading
    deploy(%w[puma --config server.rb], "#{PUMA}preload_app!\n") { Process.kill(:USR2, @master) }
  end

  # A second master starts beside the first, which is then told to go.
  def test_unicorn
    deploy(%w[unicorn --config-file server.rb], UNICORN) do
      Process.kill(:USR2, @master)
      wait_until { File.read("#{folder}/log").scan("master process ready").size == 2 }
      Process.kill(:QUIT, @master)
    end
  end

  def teardown
    return unless @master

    Process.kill(:KILL, -@master)
    Process.wait(@master)
    puts File.read("#{folder}/log") unless passed?
  end

  private

  def deploy(command, configuration, &reload)
    need_root
    start(command, configuration)
    check_sharing
    check_a_kill
    check_a_full_cache_through_a_reload(&reload)
    check_a_removal
    refute_match(/larder:|Error/, File.read("#{folder}/log"))
  end

  # The workers may be unable to read the checkout, so they get copies.
  def start(command, configuration)
    FileUtils.cp_r(["#{BUILD}/ruby", "#{__dir__}/app/config.ru"], folder)
    File.write("#{folder}/server.rb", configuration)
    edit_settings(size: "2M")
    @master = spawn({ "RUBYLIB" => "#{folder}/ruby", "RACK_ENV" => "production" }, *command,
                    chdir: folder, pgroup: true, %i[out err] => "#{folder}/log")
    @workers = ask_every_worker("/read/page").keys
  end

  def edit_settings(**options) = File.write("#{folder}/options.json", JSON.dump(owner: "nobody", **options))

  def watcher = @watcher ||= Larder::Cache.new("pages", owner: "nobody", read_only: true)

  def check_sharing
    @written = ask("/write/page")["result"]
    assert_equal [@written] * WORKERS, ask_every_worker("/read/page").values
    assert_equal NOBODY.uid, File.stat(file_of("pages")).uid
    assert_equal 20, admitted(20)
  end

  def check_a_kill
    request = Thread.new { ask("/churn") }
    wait_until { watcher["churner"] }
    Process.kill(:KILL, victim = watcher["churner"])
    assert_nil request.value
    answers = ask_every_worker("/recovered", other_than: [victim])
    assert_equal [true] * WORKERS, answers.values
    @workers = answers.keys
  end

  def check_a_full_cache_through_a_reload
    visits = under_traffic do
      wait_for_evictions
      edit_settings(size: "1M", mode: "640")
      yield
      ask_every_worker("/read/page", other_than: @workers)
      wait_until { watcher.info.values_at(:size, :mode) == [1 << 20, 0o640] }
      wait_for_evictions
    end
    assert_equal visits.map(&:first).uniq, visits.map(&:first).sort
    assert_equal [watcher["visits"], [true]], [visits.last.first, visits.map(&:last).uniq]
    assert_equal @written, ask("/read/page")["result"]
    assert_equal 10, admitted(30)
  end

  def check_a_removal
    larder("rm", "pages")
    assert_equal [nil] * WORKERS, ask_every_worker("/read/page").values
    assert_equal 30, admitted(60)
    assert_equal [1 << 20, NOBODY.uid], watcher.info.values_at(:size, :uid)
  end

  def wait_for_evictions
    enough = watcher.stats[:evictions] + 500
    wait_until { watcher.stats[:evictions] >= enough }
  end

  # Returns the results of one visitor, who keeps the page and the throttle's count in use.
  def under_traffic
    results = []
    throttle = watcher.each_key("rack::attack").first
    user = Larder::Cache.new("pages", owner: "nobody")
    visitor = Thread.new do
      until Thread.current[:done]
        results << ask("/browse")&.fetch("result")
        user.get_many(["page", throttle]) && sleep(0.03)
      end
    end
    yield
    (visitor[:done] = true) && visitor.join
    results.compact
  end

  def admitted(requests)
    statuses = Array.new(5) { Thread.new { Array.new(requests / 5) { get("/limited").first } } }.flat_map(&:value)
    assert_empty statuses - [200, 429]
    statuses.count(200)
  end

  # Returns each worker's result by its process id.
  def ask_every_worker(path, other_than: [])
    results = {}
    wait_until do
      Array.new(2 * WORKERS) { Thread.new { ask(path) } }.filter_map(&:value).each do |answer|
        results[answer["worker"]] = answer["result"] unless other_than.include?(answer["worker"])
      end
      results.size == WORKERS || !sleep(0.05)
    end
    results
  end

  # Returns nil if the server is not there, or the worker has died.
  def ask(path)
    status, body = get(path)
    return unless status

    assert_equal 200, status
    JSON.parse(body).tap { assert_equal NOBODY.uid, _1["uid"] }
  end

  def get(path)
    response = UNIXSocket.open("#{folder}/socket") do |socket|
      socket.write("GET #{path} HTTP/1.0\r\nHost: localhost\r\n\r\n")
      socket.read
    end
    [response[%r{\AHTTP/\S+ (\d+)}, 1]&.to_i, response.partition("\r\n\r\n").last]
  rescue Errno::ENOENT, Errno::ECONNREFUSED, Errno::ECONNRESET, Errno::EPIPE
    flunk "the server has not started" if @workers.nil? && File.read("/proc/#{@master}/stat").include?(") Z ")
    [nil, nil]
  end
end

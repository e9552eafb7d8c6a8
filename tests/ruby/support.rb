# frozen_string_literal: true

require "etc"
require "fileutils"
require "larder"
require "minitest/autorun"
require "open3"
require "timeout"
require "tmpdir"

# Each test has a private LARDER_DIR, and a folder for other files. Other users can reach both.
class LarderTest < Minitest::Test
  ROOT = File.expand_path("../..", __dir__)
  BUILD = ENV.fetch("BUILD", "#{ROOT}/build")
  PATIENCE = 600 # Seconds. Only a hang should reach it, even on a loaded machine.
  NOBODY = Etc.getpwnam("nobody")

  attr_reader :folder

  def before_setup
    @children = []
    @folder = Dir.mktmpdir
    @caches = ENV["LARDER_DIR"] = Dir.mktmpdir(nil, "/dev/shm")
    File.chmod(0o1777, @folder, @caches)
    Larder.const_get(:Log).instance_variable_get(:@logged_at).clear
  end

  def after_teardown
    @children.dup.each { |child| kill(child) }
    Dir.children(@caches).grep(/\Alarder\./) { |file| Larder.remove(file.delete_prefix("larder.")) }
    FileUtils.rm_rf([@folder, @caches])
  end

  def cache = @cache ||= Larder::Cache.new("pages", size: "1M")

  def file_of(name) = "#{@caches}/larder.#{name}"

  def need_root
    return if Process.euid.zero?

    ENV["CI"] == "true" ? flunk("CI may skip no test, and this one needs root") : skip("needs root")
  end

  def become_nobody
    Process::GID.change_privilege(NOBODY.gid)
    Process::UID.change_privilege(NOBODY.uid)
  end

  # Returns what a command prints on both streams.
  def run_command(*command, env: {}, status: 0, **options)
    output, result = Open3.capture2e(env, *command, **options)
    assert_equal status, result.exitstatus, output
    output.strip
  end

  def larder(*words) = run_command("#{BUILD}/bin/larder", *words)

  def wait_until
    Timeout.timeout(PATIENCE) { sleep 0.005 until yield }
  end

  # Starts a thread, and returns once it has given up the GVL to wait.
  def waiting_thread(&block)
    thread = Thread.new(&block)
    thread.report_on_exception = false
    wait_until { thread.status != "run" }
    assert_equal "sleep", thread.status
    thread
  end

  Child = Struct.new(:pid, :output)

  # Runs the block in a forked child. Get its result with result_of.
  def child
    output, input = IO.pipe
    pid = fork do
      input.write(Marshal.dump(yield))
    rescue StandardError, Minitest::Assertion => e
      input.write(Marshal.dump(e))
    ensure
      exit!
    end
    input.close
    Child.new(pid, output).tap { @children << _1 }
  end

  def result_of(child)
    result = Marshal.load(Timeout.timeout(PATIENCE) { child.output.read })
    kill(child)
    result.is_a?(Exception) ? raise(result) : result
  end

  def in_child(&block) = result_of(child(&block))

  # Returns the results of several children that start together.
  def in_children(count)
    gate, opener = IO.pipe
    children = Array.new(count) { |number| child { gate.sysread(1) && yield(number) } }
    opener.write("." * count)
    children.map { result_of(_1) }
  end

  def kill(child)
    Process.kill(:KILL, child.pid)
    Process.wait(child.pid)
    child.output.close
    @children.delete(child)
  end

  # Gives an instance of a class that is gone once the block ends, as after a deploy.
  def with_doomed_object
    yield Object.const_set(:Doomed, Struct.new(:text)).new("x" * 2000)
  ensure
    Object.send(:remove_const, :Doomed)
  end

  def fill(cache)
    [4000, 100, 1].each do |length|
      (0..).each { |number| cache.set("filler:#{length}:#{number}", "x" * length) }
    rescue Larder::FullError
      next
    end
  end
end

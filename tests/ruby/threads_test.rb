# frozen_string_literal: true

require "support"

# The GVL, interrupts, fibers and the garbage collector.
class ThreadsTest < LarderTest
  # Runs fibers in turn. A sleep lasts until the others have had theirs.
  class Scheduler
    def initialize = @ready = []
    def fiber(&block) = Fiber.new(&block).tap(&:resume)
    def kernel_sleep(_seconds = nil) = (@ready << Fiber.current) && Fiber.yield
    def close = (@ready.shift.resume until @ready.empty?)
    def block(*) = raise(NotImplementedError)
    def unblock(*) = raise(NotImplementedError)
    def io_wait(*) = raise(NotImplementedError)
  end

  # Keeps losing to the test's increments, and so takes writer priority.
  SLOW_TRANSACTION = <<~PYTHON
    import larder, time
    def steps(t):
        t.incr("n")
        time.sleep(0.2)
    while True:
        larder.Cache("pages").transaction("n", steps)
  PYTHON

  def test_ordinary_calls_keep_the_gvl
    cache
    turns = 0
    other = Thread.new { loop { (turns += 1) && Thread.pass } }
    seen = Array.new(1000) do
      cache.set("k", [cache.get("k")&.size, cache.incr("n"), cache.try_lock("job") { 1 }])
      turns
    end
    other.kill.join
    assert_operator seen.uniq.size, :<, 100
  end

  def test_a_call_that_is_held_up_lets_other_threads_run
    cache.incr("n")
    python = spawn({ "PYTHONPATH" => "#{BUILD}/python" }, ENV.fetch("PYTHON"), "-B", "-c", SLOW_TRANSACTION)
    counter = Thread.new { loop { cache.incr("n") && Thread.pass } }
    wait_until { counter.status == "sleep" }
    counter.report_on_exception = false
    cache.close
    assert_raises(Larder::ClosedError) { counter.join }
    refute_includes File.read("/proc/self/maps"), file_of("pages")
  ensure
    Process.kill(:KILL, python)
    Process.wait(python)
  end

  def test_a_wait_ends_by_a_timeout_a_kill_a_signal_or_a_close
    cache.lock("job")
    assert_raises(Timeout::Error) { Timeout.timeout(0.01) { cache.lock("job") } }
    waiting_thread { cache.lock("job") }.kill.join
    assert_equal(:interrupted, in_child do
      trap(:USR1) { throw :signal, :interrupted }
      Thread.new { wait_until { Thread.main.status == "sleep" } || Process.kill(:USR1, Process.pid) }
      catch(:signal) { cache.lock("job") }
    end)
    waiter = waiting_thread { cache.lock("job") }
    cache.close
    assert_raises(Larder::ClosedError) { waiter.join }
    refute_includes File.read("/proc/self/maps"), file_of("pages")
  end

  def test_an_interrupt_at_any_step_leaves_no_lock_or_lease
    cache
    last = (1..).find do |step|
      finished = interrupted_at(step) { cache.lock("job", timeout: 0) { cache.fetch("k", timeout: 0) { [] } } }
      refute cache.locked?("job")
      Thread.new { cache.fetch("k", timeout: 0) { [] } }.join
      cache.delete("k") && finished
    end
    assert_operator last, :>, 20
  end

  def test_fibers_under_a_scheduler_wait_for_each_other
    results = []
    Thread.new do
      Fiber.set_scheduler(Scheduler.new)
      2.times { |n| Fiber.schedule { results << cache.fetch("k") { sleep(0.001) && "fetched by #{n}" } } }
      2.times { |n| Fiber.schedule { cache.lock("job") { (results << n) && sleep(0.001) && (results << n) } } }
    end.join
    assert_equal [[0, 0, 1, 1], ["fetched by 0"] * 2], results.partition { _1.is_a?(Integer) }
  end

  # A call that was unwound would keep the removed cache's memory mapped for good.
  def test_endless_recursion_overflows_outside_the_library
    compressing = Larder::Cache.new("pages", size: "1M", compress_above: 100)
    dive = -> { [1].each { compressing.set("k", "x" * 20_000) && dive.call } }
    done = Queue.new
    waiting_thread do
      3.times { assert_raises(SystemStackError, &dive) }
      done.pop
    end
    Larder.remove("pages")
    compressing.set("k", 1)
    refute_includes File.read("/proc/self/maps"), "#{file_of('pages')} (deleted)"
    done << true
  end

  def test_calls_survive_collection_and_compaction
    lock = cache.lock("job")
    result = cache.fetch("outer") do
      GC.compact
      GC.stress = true
      cache.set("long", "é" * 5000)
      cache.fetch("inner") { [cache.get("long").size] }
    ensure
      GC.stress = false
    end
    assert_equal [[5000], true], [result, lock.held?]
  end

  private

  # Ruby delivers an interrupt as a method or a block returns. Tells whether the block finished first.
  def interrupted_at(step, &block)
    trace = TracePoint.new(:return, :c_return, :b_return) { raise Interrupt if (step -= 1).zero? }
    trace.enable(target_thread: Thread.current, &block)
    true
  rescue Interrupt
    false
  end
end

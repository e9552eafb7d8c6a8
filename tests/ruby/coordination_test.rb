# frozen_string_literal: true

require "support"

class LocksTest < LarderTest
  def test_a_lock_has_one_holder_among_processes_and_threads
    cache.set("n", 0)
    fences = in_children(3) do
      Array.new(2) do
        Thread.new do
          Array.new(100) do
            cache.lock("job") do |lock|
              cache.set("n", cache.get("n").tap { Thread.pass } + 1)
              [cache.get("n"), lock.fence]
            end
          end
        end
      end.flat_map(&:value)
    end.flatten(1).sort
    assert_equal [*1..600], fences.map(&:first)
    assert_equal fences.map(&:last).sort.uniq, fences.map(&:last)
  end

  def test_a_lock_without_a_block
    lock = cache.lock(:job, ttl: 1000)
    assert cache.locked?("job")
    assert_nil cache.try_lock("job") { flunk }
    assert_raises(Larder::TimeoutError) { cache.lock("job", timeout: 0.01) { flunk } }
    refute(in_child { lock.held? })
    assert_predicate lock.renew(nil), :held?
    lock.release
    refute_predicate lock, :held?
    assert_raises(Larder::LockLostError) { lock.release }
    assert_equal :ran, cache.try_lock("job") { :ran }
  end

  def test_every_way_out_of_the_block_releases_the_lock
    assert_raises(IOError) { cache.lock("job") { raise IOError } }
    catch(:out) { cache.lock("job", timeout: 0) { throw :out } }
    cache.lock("job", timeout: 0, &:release)
    waiting_thread { cache.lock("job", timeout: 0) { sleep } }.kill.join
    refute cache.locked?("job")
  end

  def test_a_block_that_outlasts_its_lock_is_told_unless_it_raises
    outlast = -> { wait_until { !cache.locked?("job") } }
    assert_raises(Larder::LockLostError) { cache.lock("job", ttl: 0.01) { outlast.call } }
    assert_raises(IOError) { cache.lock("job", ttl: 0.01) { outlast.call || raise(IOError) } }
    assert_raises(Larder::LockLostError) { cache.lock("job") { Larder.remove("pages") } }
  end

  def test_a_killed_holder_passes_the_lock_on
    cache
    holder = child { cache.lock("job") { sleep } }
    wait_until { cache.locked?("job") }
    waiter = waiting_thread { cache.lock("job") { :got_it } }
    kill(holder)
    assert_equal :got_it, waiter.value
  end

  def test_a_lock_outlives_the_objects_that_took_it
    Larder::Cache.new("pages", size: "2M").lock("leader")
    3.times { GC.start }
    assert cache.locked?("leader")
  end

  def test_a_rate_limit_admits_exactly_its_limit
    admitted = in_children(3) { 100.times.count { cache.rate_limit("api", limit: 50, period: 3600).allowed? } }
    assert_equal 50, admitted.sum
    verdict = cache.rate_limit("api", limit: 50, period: 3600)
    assert_equal 0, verdict.remaining
    assert_in_delta 3600, verdict.retry_after, PATIENCE
    assert_equal 6, cache.rate_limit("other", limit: 10, period: 60, cost: 4).remaining
    assert_equal Float::INFINITY, cache.rate_limit("other", limit: 10, period: 60, cost: 11).retry_after
  end
end

class FetchTest < LarderTest
  # Returns a thread that is inside the key's block, and the queue that gives the block its ending.
  def computing(key = "k", **options)
    cache # Opening gives up the GVL too.
    ending = Queue.new
    [waiting_thread { cache.fetch(key, lease: PATIENCE, **options) { ending.pop.call } }, ending]
  end

  def test_one_caller_computes_for_all
    cache
    results = in_children(4) { cache.fetch("k", ttl: 1000) { |key| [key, cache.incr("runs"), sleep(0.05)].take(2) } }
    assert_equal [["k", 1]] * 4, results
    assert_operator cache.ttl("k"), :<=, 1000
  end

  def test_nil_is_a_result
    assert_nil cache.fetch("k") { nil }
    assert_nil cache.fetch("k") { flunk }
  end

  def test_a_slow_block_and_its_waiters
    cache.set("k", :old, ttl: 0.001)
    sleep 0.05 # A look at the expired value would remove it.
    holder, ending = computing(stale: PATIENCE)
    assert_equal :old, cache.fetch("k", stale: PATIENCE) { flunk }
    assert_raises(Larder::TimeoutError) { cache.fetch("k", timeout: 0.01) { flunk } }
    waiter = waiting_thread { cache.fetch("k") { flunk } }
    ending << -> { :new }
    assert_equal %i[new new], [holder.value, waiter.value]
  end

  def test_a_waiter_takes_over_when_the_lease_runs_out
    holder, = computing(lease: 0.01)
    assert_equal 2, cache.fetch("k") { 2 }
    holder.kill.join
  end

  def test_after_an_error_the_waiters_compute_side_by_side
    holder, ending = computing
    waiters = Array.new(2) do
      waiting_thread { cache.fetch("k") { cache.incr("inside") && wait_until { cache["inside"] == 2 } } }
    end
    ending << -> { raise IOError }
    assert_raises(IOError) { holder.join }
    waiters.each(&:join)
  end

  def test_every_way_out_of_the_block_frees_the_key
    computing.first.kill.join
    catch(:out) { cache.fetch("k", timeout: 0) { throw :out } }
    assert_raises(TypeError) { cache.fetch("k", timeout: 0) { -> {} } }
    assert_equal(1, in_child { cache.fetch("k", timeout: 0) { 1 } })
  end

  def test_a_waiter_takes_over_from_a_killed_process
    cache
    holder = child { cache.fetch("k", lease: Float::INFINITY) { cache.incr("inside") && sleep } }
    wait_until { cache["inside"] }
    waiter = waiting_thread { cache.fetch("k") { :mine } }
    kill(holder)
    assert_equal :mine, waiter.value
  end

  def test_a_result_that_is_too_big_is_returned_and_logged
    assert_output(nil, /not cached.*TooBigError/) { assert_equal 500_000, cache.fetch("k") { "x" * 500_000 }.size }
  end

  def test_a_delete_meanwhile_wins
    assert_equal :outdated, cache.fetch("k") { cache.delete("k") || :outdated }
    refute cache.exist?("k")
  end

  def test_a_block_may_fetch_its_own_key_even_from_an_enumerator
    inner = Enumerator.new { |values| values << cache.fetch("k", timeout: 0) { 1 } }
    assert_equal 2, cache.fetch("k") { inner.next + 1 }
  end
end

# frozen_string_literal: true

require "active_support/cache/larder_store"
require "active_support/core_ext/numeric/time"
require "active_support/core_ext/object/blank"
require "active_support/core_ext/string/output_safety"
require "minitest/mock"
require "support"

class StoreTestCase < LarderTest
  def lookup(name = "pages", **options) = ActiveSupport::Cache.lookup_store(:larder_store, name, size: "1M", **options)

  def store = @store ||= lookup

  def later(seconds, &block) = Time.stub(:now, Time.now + seconds, &block)

  # Returns the events of the block, during which the store takes none of its shortcuts.
  def observed(&block)
    events = []
    ActiveSupport::Notifications.subscribed(->(name, *, payload) { events << [name, payload] }, /\Acache_/, &block)
    events
  end
end

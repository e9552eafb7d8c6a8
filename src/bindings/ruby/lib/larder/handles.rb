# frozen_string_literal: true

require_relative "options"

module Larder
  # One handle per process for each cache and set of options. A program may make a Cache for each
  # request and drop it, so a handle stays open unless every one of its users closes it.
  module Handles
    # Counts the objects that use a handle. An anonymous cache goes once none refers to it.
    class Handle < Native::Handle
      attr_writer :users

      def users = @users ||= 0
    end

    CLOSED = Handle.new

    @open = {}
    @mutex = Mutex.new

    class << self
      # Takes the name and the options as Options gives them. nil makes a new anonymous cache.
      def attach(name, options)
        return retain(Handle.open(nil, options)) unless name

        @mutex.synchronize do
          retain(@open[[Options.file_of(name), options]] ||= Handle.open(name, options))
        end
      end

      def retain(handle)
        handle.users += 1
        handle
      end

      def detach(handle)
        @mutex.synchronize do
          next if (handle.users -= 1).positive?

          @open.delete(@open.key(handle))
          handle.close
        end
      end
    end
  end
end

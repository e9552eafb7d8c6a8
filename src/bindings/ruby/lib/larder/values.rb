# frozen_string_literal: true

require_relative "log"

module Larder
  # The values that are not plain strings or numbers, which the extension leaves as bytes.
  module Values
    UNREADABLE = Object.new.freeze

    class << self
      def dump(value, flags)
        flags == Native::MARSHAL ? Marshal.dump(value) : value
      end

      # Returns UNREADABLE for a value that no longer decodes, as after its class has moved.
      def load(stored, flags)
        flags == Native::MARSHAL ? decoding(UNREADABLE) { Marshal.load(stored) } : stored
      end

      # Returns the block's result, or +unreadable+ if it raises. An error that does not recur came
      # from outside, as Timeout's does, and is raised.
      def decoding(unreadable)
        yield
      rescue StandardError, ScriptError => e
        begin
          yield
        rescue StandardError, ScriptError
          Log.unreadable(e)
          return unreadable
        end
        raise e
      end
    end
  end
end

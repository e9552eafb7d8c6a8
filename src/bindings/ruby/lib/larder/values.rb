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
        flags == Native::MARSHAL ? Marshal.load(stored) : stored
      rescue StandardError, ScriptError => e
        Log.unreadable(e)
        UNREADABLE
      end
    end
  end
end

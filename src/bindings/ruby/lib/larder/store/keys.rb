# frozen_string_literal: true

require "digest/sha2"

module Larder
  module Store
    # Rails' keys and versions. Rails asks a name many questions, which a String needs none of.
    module Keys
      # Rails shortens longer keys itself, from 8.1 and unless it is told otherwise.
      def initialize(options)
        super
        @longest_key = [(@max_key_size if defined?(@max_key_size)) || KEY_MAX, KEY_MAX - 1].min
      end

      private

      def normalize_key(name, options = nil)
        namespace = options&.key?(:namespace) ? options[:namespace] : @options[:namespace]
        if Native.short_text?(name, @longest_key)
          return name unless namespace

          key = "#{namespace}:#{name}" if namespace.instance_of?(String)
          return key if Native.short_text?(key, @longest_key)
        end
        fit(super)
      end

      # Only shortened keys have the full length, so no other can be mistaken for one.
      def fit(key)
        return key.to_s if key.to_s.bytesize < KEY_MAX

        digest = ::Digest::SHA256.hexdigest(key)
        key.byteslice(0, KEY_MAX - digest.size) << digest
      end

      def normalize_version(name, options = nil)
        super unless name.instance_of?(String) && !(options && options[:version])
      end
    end
  end
end

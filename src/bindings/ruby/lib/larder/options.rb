# frozen_string_literal: true

module Larder
  # A cache's name and options as people type them, checked and put in the extension's form.
  module Options
    # The options that describe the cache, and not one process's access to it.
    SHARED = %i[size policy events_size compress_above disk disk_size owner mode].freeze
    CREATIONS = { true => Native::CREATE_IF_MISSING, false => Native::CREATE_NEVER,
                  on_write: Native::CREATE_ON_WRITE }.freeze
    CHOICES = { create: CREATIONS, read_only: { true => true, false => false } }.freeze
    OFF = (2**64) - 1

    class << self
      # A path becomes absolute, so that chdir does not move it.
      def cache_name(name)
        case name
        when String, Symbol then name.match?(%r{\A(?!.*://).*/}m) ? -File.absolute_path(name.to_s) : -name.to_s
        else
          raise InvalidError, "#{name.inspect} is no name for a cache; give a word such as \"pages\"" unless
            name.respond_to?(:to_path)

          -File.absolute_path(name)
        end
      end

      # Returns the path of a cache's file, given its cache_name.
      def file_of(name)
        name.include?("/") ? name : Native.file_of(name)
      end

      # An option that is nil declares nothing.
      def parse(options)
        by_name(options, [*SHARED, :create, :read_only]).compact.to_h do |option, value|
          [option, convert(option, value)]
        rescue InvalidError => e
          raise InvalidError, "#{option}: #{e.message}", cause: nil
        end
      end

      # Returns the options under their Symbols. From YAML, they may have Strings, in any letter case.
      def by_name(options, known)
        options.transform_keys do |option|
          known.find { |name| name.to_s.casecmp?(option.to_s) } or
            raise InvalidError, "larder has no option #{option.inspect}; use #{known.join(', ')}"
        end
      end

      private

      def convert(option, value)
        case option
        when :size then size(value)
        when :events_size, :compress_above, :disk_size then size_or_off(value)
        when :disk then path(value)
        when :policy then -value.to_s.strip.tr("_", "-")
        when :owner then -value.to_s.strip
        when :mode then permissions(value)
        else choice(value, CHOICES.fetch(option))
        end
      end

      # 1.5.gigabytes is a Float. To the library, a size of 0 would mean the default.
      def size(value)
        value = value.round if value.is_a?(Float) && value.finite?
        Native.parse_size(value.to_s).nonzero? or raise InvalidError, "0 is too small; give a size such as \"64M\""
      end

      def size_or_off(value)
        value.to_s.match?(/\A\s*(off|false|0)\s*\z/i) ? OFF : size(value)
      end

      def path(value)
        return "off" if value == false || (value.is_a?(String) && value.strip.casecmp?("off"))
        return -File.absolute_path(value) if value.respond_to?(:to_path) || (value.is_a?(String) && !value.empty?)

        raise InvalidError, "#{value.inspect} is not a path; name a file, or remove the tier with disk: false"
      end

      # Refuses what looks like octal typed as decimal: 440 is 0o670, which lets the group write.
      def permissions(mode)
        return Integer(mode.strip[-3..], 8) if mode.is_a?(String) && mode.match?(/\A\s*(0o?)?[0-7]{3}\s*\z/)
        return mode if mode.is_a?(Integer) && mode.between?(1, 0o777) && !mode.to_s.match?(/\A4[046]{2}\z/)

        raise InvalidError, "#{mode.inspect} is not a file's permissions; give them in octal, as 0o660"
      end

      def choice(value, choices)
        choices.fetch(value) do
          raise InvalidError, "#{value.inspect} is not valid; use #{choices.keys.map(&:inspect).join(' or ')}"
        end
      end
    end
  end
end

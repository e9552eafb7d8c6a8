# frozen_string_literal: true

# Writes the Makefile for `gem install`. The library is compiled into the extension, so that nothing
# needs installing first.

require "mkmf"

root = File.expand_path("../../../..", __dir__)
headers = { "urcu/uatomic.h" => "liburcu-dev", "bsd/sys/queue.h" => "libbsd-dev",
            "xxhash.h" => "libxxhash-dev", "lz4.h" => "liblz4-dev" }

abort "larder runs on Linux only: leave the gem out here, and use another cache store." unless
  RUBY_PLATFORM.include?("linux")
missing = headers.reject { |header, _| find_header(header) }
abort "larder needs #{missing.keys.join(', ')}. On Debian: apt-get install #{missing.values.join(' ')}" if missing.any?

sources = Dir.glob(["src/*/*.c", "src/admin/*/*.c", "src/bindings/ruby/ext/*.c"], base: root)
# Several folders have a file of the same name, so each object is named after its whole path.
objects = sources.to_h { |source| [source.tr("/", "-").sub(/c\z/, "o"), source] }

$objs = objects.keys
$INCFLAGS << " -I$(ROOT)/include -I$(ROOT)/src"
$CFLAGS << " -std=gnu11 -D_GNU_SOURCE -fvisibility=hidden -fno-plt -fno-semantic-interposition"
$warnflags = "" # Ruby's are for its own dialect of C.
$LIBS << " #{File.read("#{root}/src/rules.mk")[/^LIB_LIBS := (.*)/, 1]}"
$DLDFLAGS << " -Wl,--version-script=$(srcdir)/exports.map"

create_makefile("larder/native") do |configuration|
  configuration << "ROOT = $(srcdir)/../../../..\n"
end

File.open("Makefile", "a") do |makefile|
  objects.each do |object, source|
    makefile.puts "#{object}: $(ROOT)/#{source}", "\t$(Q) $(CC) $(INCFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<"
  end
end

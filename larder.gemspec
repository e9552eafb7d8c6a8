# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "larder"
  spec.version = File.read("#{__dir__}/include/larder.h")[/^#define LARDER_VERSION "(.*)"/, 1]
  spec.summary = "One cache for all the worker processes of a Linux machine, in shared memory"
  spec.description = "A cache with locks and rate limits, and a store for Rails, that needs no server."
  spec.authors = ["The larder authors"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"
  spec.metadata["rubygems_mfa_required"] = "true"

  # The library is compiled into the extension. RBS looks for signatures in sig, which is a link.
  spec.files = Dir.glob(%w[LICENSE docs/ruby.md sig/*.rbs include/**/*.h src/rules.mk src/*/*.[ch] src/admin/*/*.[ch]
                           src/bindings/ruby/ext/*.{c,h,map,rb} src/bindings/ruby/lib/**/*.rb], base: __dir__)
  spec.require_paths = ["src/bindings/ruby/lib"]
  spec.extensions = ["src/bindings/ruby/ext/extconf.rb"]
end

# frozen_string_literal: true

# Nothing is autoloaded, as a worker that has given up root may be unable to read these files.
require_relative "larder/errors"
require "larder/native"
require_relative "larder/cache"

# One cache for all the processes of a Linux machine, in shared memory.
module Larder
  # Removes a cache and gives its memory back. Whoever has it open goes on with an empty one.
  def self.remove(name)
    Native.remove(Options.cache_name(name))
  end

  private_constant :Native, :Handles, :Options, :Values, :Fetch, :Log
end

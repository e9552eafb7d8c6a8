# frozen_string_literal: true

require "support"

# Installing outside the checkout, with no copy of the library on the machine.
class InstallTest < LarderTest
  USE = <<~RUBY
    require "active_support"
    require "active_support/cache"
    store = ActiveSupport::Cache.lookup_store(:larder_store, "installed", size: "1M")
    puts store.increment("uses"), Larder::VERSION, $LOADED_FEATURES.grep(/larder.native/)
  RUBY
  # Optimising the library, or compiling it twice, would take most of the suite's time.
  FLAGS = "--with-cflags='-O0 -g0'"

  def environment
    { "RUBYLIB" => nil, "MAKEFLAGS" => nil, "HOME" => folder, "GIT_CONFIG_GLOBAL" => File::NULL,
      "PATH" => "/usr/lib/ccache:#{ENV.fetch('PATH')}", "CCACHE_DIR" => "#{BUILD}/tests/ruby-ccache",
      "CCACHE_NOCPP2" => "1" }
  end

  def run_outside(*command, env: {}, chdir: folder, **options)
    run_command(*command, env: environment.merge(env), chdir: chdir, **options)
  end

  def checkout
    @checkout ||= "#{folder}/checkout".tap do |copy|
      FileUtils.mkdir(copy)
      run_command("cp", "-a", *%w[include src docs sig LICENSE larder.gemspec], copy, chdir: ROOT)
    end
  end

  def assert_works(output, under:)
    uses, version, native = output.lines(chomp: true)
    assert_equal ["1", Larder::VERSION], [uses, version]
    assert_operator native, :start_with?, under
  end

  def test_gem_install
    run_outside("gem", "build", "--output", "#{folder}/larder.gem", chdir: checkout)
    FileUtils.rm_r(checkout)
    run_outside("sh", "-c", "gem install --local --no-document --install-dir gems larder.gem -- #{FLAGS}")
    assert_works run_outside("ruby", "-e", USE, env: { "GEM_HOME" => "#{folder}/gems" }), under: "#{folder}/gems/"
    assert_includes File.read("#{folder}/gems/gems/larder-#{Larder::VERSION}/sig/larder.rbs"), "class Cache"
  end

  def test_bundler_with_a_git_url
    identity = "-c user.name=test -c user.email=test@localhost"
    run_outside("sh", "-c", "git init -q && git add . && git #{identity} commit -qm Test", chdir: checkout)
    File.write("#{folder}/Gemfile", %(gem "activesupport"\ngem "larder", git: "file://#{checkout}"\n))
    bundle = { "GEM_HOME" => "#{folder}/gems", "BUNDLE_BUILD__LARDER" => FLAGS }
    run_outside("bundle", "install", env: bundle)
    FileUtils.rm_r(checkout)
    assert_works run_outside("bundle", "exec", "ruby", "-e", USE, env: bundle), under: "#{folder}/gems/"
  end

  def test_a_missing_header_is_named_with_its_package
    File.write("#{folder}/lz4.h", "#error not installed\n")
    output = run_outside("ruby", "#{ROOT}/src/bindings/ruby/ext/extconf.rb", env: { "CPATH" => folder }, status: 1)
    assert_includes output, "larder needs lz4.h. On Debian: apt-get install liblz4-dev\n"
  end

  def test_make_installs_where_ruby_looks
    run_outside("make", "--assume-old=ruby", "install-ruby", "BUILD=#{BUILD}", "DESTDIR=#{folder}", chdir: ROOT)
    load_path = run_outside("ruby", "-e", "puts $:").lines(chomp: true).map { folder + _1 }
    assert_works run_outside("ruby", "-I", load_path.join(":"), "-e", USE), under: "#{folder}/"
  end
end

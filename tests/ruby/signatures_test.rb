# frozen_string_literal: true

require "rbs"
require "store_support"

class SignaturesTest < LarderTest
  CLASSES = [Larder::Cache, Larder::Coordination, Larder::Lock, ActiveSupport::Cache::LarderStore].freeze

  def signatures
    @signatures ||= RBS::Environment.from_loader(
      RBS::EnvironmentLoader.new(core_root: nil).tap { _1.add(path: Pathname("#{ROOT}/sig")) }
    ).class_decls.transform_keys { _1.to_s.delete_prefix("::") }
  end

  def test_the_signatures_have_every_error_and_public_method
    errors = ObjectSpace.each_object(Larder::Error.singleton_class).map(&:name)
    assert_equal errors.sort, signatures.keys.grep(/Error\z/).sort
    CLASSES.each do |type|
      members = signatures.fetch(type.name).decls.flat_map { _1.decl.members }
      declared = members.select { _1.respond_to?(:kind) && _1.kind == :instance }.map(&:name) - [:initialize]
      defined = type.public_instance_methods(false)
      defined += Larder::Store::Counters.public_instance_methods if type <= Larder::Store::Counters
      assert_equal defined.sort, declared.sort
    end
  end

  # RBS checks each call's arguments and result while the other tests run.
  def test_real_calls_match_the_signatures
    targets = [Larder, Larder::Verdict, *CLASSES].join(",")
    files = %w[cache opening coordination store].map { "-r#{_1}_test" }
    command = ["ruby", "-rrbs/test/setup", "-I#{__dir__}", *files, "-e", "", "--", "--no-plugins", "-e", "/bad|random/"]
    assert_match(/^\d\d+ runs, .* 0 failures, 0 errors/, run_command(*command, env: checking(targets)))
    wrong = ["ruby", "-rrbs/test/setup", "-rlarder", "-e", "Larder::Cache.new(nil).get_many(7)"]
    assert_includes run_command(*wrong, env: checking(targets), status: 1), "ArgumentTypeError"
  end

  private

  def checking(targets)
    { "RBS_TEST_TARGET" => targets, "RBS_TEST_OPT" => "-I #{ROOT}/sig", "RBS_TEST_LOGLEVEL" => "error" }
  end
end

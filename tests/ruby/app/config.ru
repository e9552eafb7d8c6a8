# frozen_string_literal: true

# A Rails application, as servers_test.rb deploys it. Each answer has the worker's id.

require "action_controller/railtie"
require "json"
require "rack/attack"

class Site < Rails::Application
  config.load_defaults Rails::VERSION::STRING.to_f
  config.root = __dir__
  config.eager_load = true
  config.hosts.clear
  config.secret_key_base = "test"
  config.logger = Logger.new($stderr, level: :warn)
  config.log_level = :warn
  config.cache_store = :larder_store, "pages", JSON.parse(File.read("#{__dir__}/options.json"), symbolize_names: true)

  routes.append do
    %w[write read limited browse churn recovered].each { |action| get "/#{action}(/:key)", to: "site##{action}" }
  end
end

class SiteController < ActionController::API
  def write = answer(Rails.cache.write(params[:key], { "by" => Process.pid }) && Process.pid)

  def read = answer(Rails.cache.read(params[:key])&.fetch("by"))

  def limited = answer(true)

  # Caches more than fits, and tells whether each page was its own.
  def browse
    visits = Rails.cache.increment("visits")
    pages = Array.new(40) { "page:#{rand(2000)}" }
    answer([visits, pages.all? { |key| Rails.cache.fetch(key, compress: false) { key * 500 } == key * 500 }])
  end

  # Holds a lock, and writes until it is killed.
  def churn
    Rails.cache.larder.lock("churn") do
      loop do
        Rails.cache.write("blob", rand(10).to_s * 20_000, compress: false)
        Rails.cache.write("churner", Process.pid)
      end
    end
  end

  def recovered = answer(Rails.cache.larder.lock("churn") { Rails.cache.read("blob").squeeze.size == 1 })

  private

  def answer(result) = render(json: { worker: Process.pid, uid: Process.euid, result: result })
end

# The window is a century long, so that none ends during a test.
Rack::Attack.throttle("limited", limit: 30, period: 100 * 365 * 86_400) { _1.path if _1.path.start_with?("/limited") }

Rails.application.initialize!
run Rails.application

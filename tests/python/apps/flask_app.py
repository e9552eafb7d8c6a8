from actions import act, options
from flask import Flask
from flask_caching import Cache

application = Flask(__name__)
application.config["CACHE_TYPE"] = "larder.flask.LarderCache"
application.config["CACHE_OPTIONS"] = {"name": "pages", **options()}
cache = Cache(application)


@application.route("/<action>/<key>")
def view(action, key):
    return act(cache, cache.cache.inc, action, key)

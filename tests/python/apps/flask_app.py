from actions import act
from flask import Flask
from flask_caching import Cache

application = Flask(__name__)
application.config["CACHE_TYPE"] = "larder.flask.LarderCache"
cache = Cache(application)


@application.route("/<action>/<key>")
def view(action, key):
    return act(cache, cache.cache.inc, action, key)

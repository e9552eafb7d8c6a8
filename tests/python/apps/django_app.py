from actions import act, options
from django.conf import settings
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path

settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    CACHES={
        "default": {
            "BACKEND": "larder.django.LarderCache",
            "LOCATION": "pages",
            "OPTIONS": options(),
        }
    },
)


def count(key):
    cache.add(key, 0)
    return cache.incr(key)


def view(request, action, key):
    return JsonResponse(act(cache, count, action, key))


urlpatterns = [path("<action>/<key>", view)]
application = get_wsgi_application()

"""Django models as memoize's arguments, against a real database."""

import textwrap

from support import run_python

SITE = """
import asyncio, pickle, sys, types
import django, larder
from django.conf import settings

sys.modules["shop"] = types.ModuleType("shop")
sys.modules["shop"].__path__ = [larder.__path__[0]]
settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": {
    "ENGINE": "django.db.backends.sqlite3", "NAME": "file:site?mode=memory&cache=shared"}})
django.setup()
from django.core.files.base import ContentFile
from django.db import connection, models
from django.db.models import Prefetch, Value
from django.utils.functional import SimpleLazyObject, cached_property

class User(models.Model):
    name = models.TextField()
    photo = models.FileField(default="a.png")
    class Meta: app_label = "shop"

class Team(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    members = models.ManyToManyField(User)
    class Meta: app_label = "shop"

    @cached_property
    def everyone(self): return list(self.members.all())

with connection.schema_editor() as editor:
    editor.create_model(User), editor.create_model(Team)
ada, bob = User.objects.create(name="ada"), User.objects.create(name="bob")
Team.objects.create(owner=ada).members.add(ada, bob)

def team(*prefetch, **attributes):
    found = Team.objects.prefetch_related(*prefetch).get()
    for name, value in attributes.items():
        setattr(found, name, value)
    return found

def only(user): return User.objects.filter(pk=user.pk)

cache = larder.Cache("models", size="1M")
count = cache.memoize(ttl=600, name="count")(lambda model: cache.incr("calls"))
"""


def on_site(code):
    return run_python(SITE + textwrap.dedent(code))


def test_loaded_relations_and_bookkeeping_do_not_count():
    assert on_site("""
        touched = team()
        touched.owner.photo.name
        teams = [team(), touched, team("members", "owner"), SimpleLazyObject(team)]
        teams += [Team.objects.select_related().get(), pickle.loads(pickle.dumps(team()))]
        teams += [Team(id=1, owner_id=1)]
        print(*{count(each) for each in teams})
    """) == "1"


def test_whatever_a_caller_puts_on_a_model_counts():
    assert on_site("""
        def owner_sees(user):
            found = team()
            found.owner.viewer = user
            return found

        def in_database(user):
            found = team()
            found._state.db = user.name
            return found

        ways = {
            "column": lambda user: team(owner_id=user.pk + 10),
            "database": in_database,
            "annotation": lambda user: Team.objects.annotate(n=Value(user.pk)).get(),
            "underscore": lambda user: Team.objects.annotate(_n=Value(user.pk)).get(),
            "model": lambda user: team(viewer=user),
            "none or empty": lambda user: team(viewer=None if user is ada else []),
            "lazy object": lambda user: SimpleLazyObject(lambda: team(lazy=user.pk)),
            "to_attr": lambda user: team(Prefetch("members", only(user), "mine")),
            "cached_property": lambda user: team(Prefetch("members", only(user), "everyone")),
            "filtered": lambda user: team(Prefetch("members", only(user))),
            "filtered key": lambda user: team(Prefetch("owner", only(user))),
            "ordered": lambda user: team(
                Prefetch("members", User.objects.order_by("id" if user is ada else "-id"))),
            "annotated rows": lambda user: team(
                Prefetch("members", User.objects.annotate(n=Value(user.pk)))),
            "on a relation": owner_sees,
            "unsaved relation": lambda user: Team(owner=User(name=user.name)),
            "upload": lambda user: User(photo=ContentFile(user.name, "a.png")),
        }
        for name, make in ways.items():
            cache.clear()
            if [count(make(user)) for user in (ada, bob, ada, bob)] != [1, 2, 1, 2]:
                print(name)
        print("checked")
    """) == "checked"


def test_forget_covers_a_row_with_any_extras():
    assert on_site("""
        def calls():
            return [count(each) for each in (team(), team(viewer=ada), team(viewer=bob), ada)]

        print(calls())
        for given in team(), team(backend="password"):
            print(count.forget(given), calls())
    """).splitlines() == ["[1, 2, 3, 4]", "True [5, 6, 7, 4]", "True [8, 9, 10, 4]"]


def test_an_async_function_takes_and_returns_a_lazy_queryset():
    assert on_site("""
        @cache.memoize()
        async def others(users):
            cache.incr("calls")
            return User.objects.exclude(pk=users[0].pk)

        for _ in range(2):
            print(*(user.name for user in asyncio.run(others(only(ada)))), cache.get("calls"))
    """).splitlines() == ["bob 1", "bob 1"]

# The Python package's tests. PYTEST_FLAGS='-k fetch' chooses among them.

PACKAGES.test-python = $(PACKAGES.python) python3-django python3-flask-caching python3-redis \
	python3-setuptools python3-gevent gunicorn python3-pip python3-venv python3-wheel git \
	python3-numpy
PACKAGES.test-python-basics = $(PACKAGES.python)

SUITES += test-python
CHECKS += test-python-basics

.PHONY: test-python
test-python: python $(LIB_SHARED)
	LARDER_LIBRARY=$(abspath $(LIB_SHARED)) $(RUN_PYTHON) -m pytest -q -p no:cacheprovider \
		tests/python $(PYTEST_FLAGS)

.PHONY: test-python-basics
test-python-basics: python $(LIB_SHARED)
	LARDER_LIBRARY=$(abspath $(LIB_SHARED)) $(PYTEST) \
		$(addprefix tests/python/test_,opening.py operations.py values.py)

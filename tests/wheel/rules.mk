# The wheel of `make wheel`, installed outside the checkout.

PACKAGES.test-wheel = $(PACKAGES.wheel) python3-pip python3-venv

SUITES += test-wheel

.PHONY: test-wheel
test-wheel: wheel
	$(PYTEST) tests/wheel

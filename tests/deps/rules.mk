# Which packages `make deps` asks for, and what it does about services, with stand-ins for apt,
# dpkg and systemctl.

SUITES += test-deps

.PHONY: test-deps
test-deps:
	$(PYTEST) tests/deps

# The project as a whole: its layers, what it installs, what it builds on, and the README.

PACKAGES.test-project = $(PACKAGES.python) $(PACKAGES.php) g++ git strace systemd
SUITES += test-project
LINTS += lint-layers

.PHONY: test-project lint-layers
test-project: all python php
	$(PYTEST) tests/project

lint-layers:
	tests/project/layers.sh

# The project as a whole: its layers, what it installs, and the README.

PACKAGES += bats
SUITES += test-project
LINTS += lint-layers

.PHONY: test-project lint-layers
test-project: all python
	BUILD=$(abspath $(BUILD)) bats tests/project

lint-layers:
	tests/project/layers.sh

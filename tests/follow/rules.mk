# The near cache: the library's link with no server, then `larder follow` with real ones.
#   make test-follow-servers [REDIS_SERVER=valkey-server] [PYTEST_FLAGS='-k cluster']

PACKAGES.test-follow-servers = $(PACKAGES.python) redis-server python3-redis python3-hiredis \
	python3-django systemd

$(eval $(call check_program,follow))
SUITES += test-follow test-follow-servers
SANITIZED += test-follow

REDIS_SERVER ?= redis-server
NEAR_EXAMPLE := $(BUILD)/examples/near

$(NEAR_EXAMPLE): private PKGS = hiredis
$(NEAR_EXAMPLE): $(call objects,docs/examples/near.c) $(LIB_STATIC)
	@mkdir -p $(@D)
	$(LINK)

.PHONY: test-follow-servers
test-follow-servers: python $(BUILD)/bin/larder $(NEAR_EXAMPLE)
	REDIS_SERVER=$(REDIS_SERVER) $(PYTEST) tests/follow

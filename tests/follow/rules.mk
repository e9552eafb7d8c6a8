# The near cache: the library's link with no server, then `larder follow` with real ones.

$(eval $(call check_program,follow))
SUITES += test-follow
SANITIZED += test-follow

# The event ring and its subscribers.

$(eval $(call check_program,events))
SUITES += test-events
CHECKS += test-events
SANITIZED += test-events

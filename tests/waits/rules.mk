# Locks, and what wakes a waiter.

$(eval $(call check_program,waits,,-Isrc))
SUITES += test-waits
CHECKS += test-waits
SANITIZED += test-waits

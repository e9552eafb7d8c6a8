# Hashes, lists, sets and sorted sets, through the public calls.

$(eval $(call check_program,collections))
SUITES += test-collections
SANITIZED += test-collections-nodes
CHECKS += test-collections-nodes

# The cases that work on nodes the most. The others race processes or fill caches, which is slow.
.PHONY: test-collections-nodes
test-collections-nodes: $(BUILD)/tests/collections
	for case in damage calls hash_model list_model zset_model; do CK_RUN_CASE=$$case $< || exit; done

# Appended to phpize's Makefile. Only the project's own knows whether the library is up to date.
$(LARDER_BUILD)/lib/liblarder.a: larder-always
	$(MAKE) -C $(LARDER_ROOT) BUILD=$(LARDER_BUILD) CC='$(CC)' CFLAGS='$(CFLAGS_CLEAN)' \
		CPPFLAGS='$(CPPFLAGS)' $@

.PHONY: larder-always

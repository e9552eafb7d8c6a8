# make deb          Debian packages of the library, the tool and the bindings, in $(BUILD)/deb
# make deb-source   only the source package, which `make deb` unpacks and builds with Debian's flags

# What debian/rules builds and installs, beside `all`.
DEB_BINDINGS := python php ruby lua
DEB_BUILD_DEPENDS = dh-php dh-python $(call packages,all $(DEB_BINDINGS))
PACKAGES.deb-source = dpkg-dev xz-utils
PACKAGES.deb = $(PACKAGES.deb-source) $(DEB_BUILD_DEPENDS) build-essential debhelper

DEB := $(BUILD)/deb
DEB_TREE := $(DEB)/larder-$(VERSION)
DEB_CONTENTS := Makefile README.md LICENSE pyproject.toml composer.json larder.gemspec \
	sig include src tools tests docs
DEB_MAINTAINER = $(shell sed -n 's/^Maintainer: //p' tools/deb/debian/control)
# Debian's own programs and flags, whatever this shell and this make have set.
DEB_RUN = env -i PATH=/usr/bin:/usr/sbin:/bin DEB_BUILD_OPTIONS="$$DEB_BUILD_OPTIONS"
# The tests name a folder of objects here, to save compiling everything again.
DEB_OBJECTS :=

comma := ,

.PHONY: deb deb-source
deb-source:
	rm -rf $(DEB)
	mkdir -p $(DEB_TREE)
	tar -c --exclude=__pycache__ --exclude='*.egg-info' $(DEB_CONTENTS) | tar -x -C $(DEB_TREE)
	cp -R tools/deb/debian $(DEB_TREE)
	cp LICENSE $(DEB_TREE)/debian/copyright
	sed -i -e 's/@BINDINGS@/$(DEB_BINDINGS)/' \
		-e 's/@PACKAGES@/$(addsuffix $(comma),$(sort $(filter-out gcc libc6-dev,$(DEB_BUILD_DEPENDS))))/' \
		$(DEB_TREE)/debian/control $(DEB_TREE)/debian/rules
	printf 'larder (%s) unstable; urgency=medium\n\n  * Built by make deb.\n\n -- %s  %s\n' \
		'$(VERSION)' '$(DEB_MAINTAINER)' "$$(date -R)" >$(DEB_TREE)/debian/changelog
	cd $(DEB) && $(DEB_RUN) dpkg-source -q -z1 --build $(notdir $(DEB_TREE))
	rm -rf $(DEB_TREE)

deb: deb-source
	cd $(DEB) && $(DEB_RUN) dpkg-source -q --extract larder_$(VERSION).dsc
	$(if $(DEB_OBJECTS),mkdir $(DEB_TREE)/build && cp -R $(DEB_OBJECTS) $(DEB_TREE)/build/obj)
	cd $(DEB_TREE) && $(DEB_RUN) dpkg-buildpackage -b --no-sign --no-pre-clean >../build.log 2>&1 || \
		{ cat ../build.log; exit 1; }
	rm -rf $(DEB_TREE)
	$(call say,Built the packages in $(DEB))

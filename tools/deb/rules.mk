# make deb   Debian packages of the library, the tool and both bindings, in $(BUILD)/deb.
# debhelper splits up what the install targets leave in a staging folder.

PACKAGES.deb = $(PACKAGES.python) $(PACKAGES.php) build-essential debhelper dh-php dh-python

DEB := $(BUILD)/deb
DEB_SOURCE := $(DEB)/source
DEB_MAINTAINER = $(shell sed -n 's/^Maintainer: //p' tools/deb/debian/control)

.PHONY: deb
deb: all python php
	rm -rf $(DEB)
	$(MAKE) --no-print-directory install install-python install-php \
		DESTDIR=$(abspath $(DEB_SOURCE))/staged PREFIX=/usr \
		LIBDIR=/usr/lib/$(shell dpkg-architecture -qDEB_HOST_MULTIARCH) \
		PYTHON_SITE=/usr/lib/python3/dist-packages
	cp -R tools/deb/debian docs $(DEB_SOURCE)
	cp LICENSE $(DEB_SOURCE)/debian/copyright
	printf 'larder (%s) unstable; urgency=medium\n\n  * Built by make deb.\n\n -- %s  %s\n' \
		'$(VERSION)' '$(DEB_MAINTAINER)' "$$(date -R)" >$(DEB_SOURCE)/debian/changelog
	cd $(DEB_SOURCE) && PATH=/usr/bin:/usr/sbin:/bin MAKEFLAGS= dpkg-buildpackage -b --no-sign \
		--no-pre-clean >../build.log 2>&1 || { cat ../build.log; exit 1; }
	rm -rf $(DEB_SOURCE)

mod apcu.so
mod debian/apcu.ini

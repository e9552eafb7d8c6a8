mod build/apcu.so
mod debian/apcu.ini
